//! The plugin for Jupyter notebooks. Tools and routes are thin adapters over the same [`actions`].

mod actions;
mod ai;
mod events;
mod ipynb;
mod kernel;
mod paths;
mod records;
mod routes;
mod session;
mod settings;
mod tab;
mod tools;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::store::Store;
use dsh_wasm_sdk::{
    Definition, Directory, Error, Finding, Plugin, Principal, Result, Services, files, stamp,
};
use futures::future::join_all;

use crate::session::Session;
use crate::settings::Settings;

const STORE: &str = "notebook.redb";
const FORMAT: u32 = 1;
const INSTRUCTIONS: &str = "Make and change Jupyter notebooks with the nb_* tools, never with a script: the user sees the same \
    live notebook. Add many cells in one nb_add_cell call, and nb_save when you are done.";

/// What all conversations share.
struct Shared {
    store: Store,
    /// The plugin's own folder, as programs know it.
    folder: String,
    settings: RefCell<Rc<Settings>>,
    /// Each kernel holds a clone.
    kernels: Rc<()>,
    started_at: u64,
}

impl Shared {
    fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone()
    }
}

struct Notebooks {
    shared: Rc<Shared>,
    sessions: RefCell<HashMap<String, Rc<Session>>>,
}

impl Notebooks {
    fn session(&self, owner: Principal) -> Result<Rc<Session>> {
        if !self.shared.settings().enabled {
            return Err(refusal(
                503,
                "DISABLED",
                "Notebooks are switched off. Set notebook.enabled to true.",
            ));
        }
        let sid = owner.conversation.clone().unwrap_or("default".into());
        if let Some(session) = self.sessions.borrow().get(&sid) {
            session.follow(owner);
            return Ok(session.clone());
        }
        let session = Rc::new(Session::restore(self.shared.clone(), sid.clone(), owner)?);
        self.sessions.borrow_mut().insert(sid, session.clone());
        Ok(session)
    }

    async fn end_sessions(&self) {
        join_all(self.sessions.take().values().map(|session| session.end())).await;
    }
}

impl Plugin for Notebooks {
    type Settings = Settings;

    fn define() -> Definition<Self> {
        let definition = Definition::new(
            "notebook",
            env!("CARGO_PKG_VERSION"),
            "One live Jupyter notebook for you and the agent",
        )
        .instructions(INSTRUCTIONS)
        .services(Services::PROGRAMS | Services::WORKSPACE | Services::MODEL | Services::APPROVAL);
        routes::add(tools::add(definition)).route_prefix("/nb2")
    }

    async fn start(settings: Settings, directories: Vec<Directory>) -> Result<Self> {
        let folder = directories.first().map(|own| own.host_path.clone()).unwrap_or_default();
        let store = Store::new(files::data(STORE), files::join(&folder, STORE), FORMAT);
        let shared = Shared {
            store,
            folder,
            settings: Rc::new(settings).into(),
            kernels: Rc::new(()),
            started_at: stamp::now_ms(),
        };
        Ok(Self { shared: shared.into(), sessions: Default::default() })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        self.shared.settings.replace(settings.into());
        if !self.shared.settings().enabled {
            self.end_sessions().await;
        }
        Ok(())
    }

    async fn conversation_ended(&self, conversation: &str) {
        let session = self.sessions.borrow_mut().remove(conversation);
        join_all(session.iter().map(|session| session.end())).await;
    }

    async fn check(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(
            self.shared
                .store
                .ensure_open()
                .err()
                .map(|it| Finding { ok: false, message: it.to_string() }),
        );
        for mut candidate in
            kernel::choice::all(None, self.shared.settings().python.trim(), &[], &[])
                .into_iter()
                .filter(|it| it.is_plain())
        {
            candidate.probe(&self.shared.folder).await;
            if candidate.has_ipykernel == Some(true) {
                findings.push(Finding {
                    ok: true,
                    message: format!("{} has ipykernel", candidate.python),
                });
                return findings;
            }
        }
        findings.push(Finding {
            ok: false,
            message: format!("no Python outside a workspace has ipykernel. {}", tab::FIX),
        });
        findings
    }

    async fn stop(&self) {
        self.end_sessions().await;
        self.shared.store.close();
    }
}

fn refusal(status: u16, code: &'static str, message: impl Into<String>) -> Error {
    Error::with_status(StatusCode::from_u16(status).expect("it is a status"), message).coded(code)
}

/// How tools and routes say that they failed.
fn failure(error: &Error) -> serde_json::Value {
    serde_json::json!({"ok": false, "error": error.to_string(), "code": error.code()})
}

dsh_wasm_sdk::export!(Notebooks);
