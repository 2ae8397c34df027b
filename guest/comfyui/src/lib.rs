//! The plugin that drives ComfyUI. Tools and routes are thin adapters over [`Comfy`].

mod media;
mod picture;
mod routes;
mod runs;
mod server;
mod settings;
mod templates;
mod tools;
mod workflow;

use std::cell::RefCell;
use std::rc::Rc;

use dsh_wasm_sdk::http::Method;
use dsh_wasm_sdk::{Credential, Definition, Directory, Finding, Plugin, Result};

use crate::runs::{Records, Tracker};
use crate::server::Server;
use crate::settings::Settings;

const INSTRUCTIONS: &str = "The comfyui_* tools make and process images, video and audio on the user's ComfyUI. \
    Show the user the links or paths that a run returns.";

struct Comfy {
    records: Rc<Records>,
    /// Replaced when the address changes, with everything that was learnt about the old server.
    tracker: RefCell<Rc<Tracker>>,
}

impl Comfy {
    fn tracker(&self) -> Rc<Tracker> {
        self.tracker.borrow().clone()
    }

    fn server(&self) -> Rc<Server> {
        self.tracker.borrow().server.clone()
    }

    fn settings(&self) -> Rc<Settings> {
        self.server().settings()
    }
}

impl Plugin for Comfy {
    type Settings = Settings;

    fn define() -> Definition<Self> {
        let key = Credential {
            name: "apiKey".into(),
            variable_setting: "apiKeyEnv".into(),
            scheme_setting: "apiKeyScheme".into(),
        };
        Definition::new(
            "comfyui",
            env!("CARGO_PKG_VERSION"),
            "Make images, video and audio with ComfyUI",
        )
        .instructions(INSTRUCTIONS)
        .skill(
            "dsh-comfyui-workflows",
            "How to run ComfyUI workflows, follow long jobs and mend refused ones",
            include_str!("../skill.md"),
        )
        .origin("baseUrl", Some(key))
        .secret("comfyOrgKeyEnv")
        .data_directory("dataDir")
        .tool(tools::run::tool())
        .tool(tools::job::tool())
        .tool(tools::object_info::tool())
        .route(Method::GET, "/ping", routes::ping)
        .route(Method::POST, "/test", routes::test)
        .route(Method::GET, "/media", routes::media)
        .route(Method::POST, "/convert", routes::convert)
        .offload(workflow::EXTRACT)
        .offload(picture::SCALE)
        .offload(tools::catalogue::SEARCH)
    }

    async fn start(settings: Settings, directories: Vec<Directory>) -> Result<Self> {
        let records = Rc::new(Records::open(&directories)?);
        let tracker = Tracker::start(Server::new(settings), records.clone())?;
        Ok(Self { records, tracker: tracker.into() })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        if settings.address() == self.settings().address() {
            self.server().change_settings(settings);
        } else {
            self.tracker().close();
            self.tracker.replace(Tracker::start(Server::new(settings), self.records.clone())?);
        }
        Ok(())
    }

    async fn check(&self) -> Vec<Finding> {
        let server = self.server();
        vec![match server.version().await {
            Ok(version) => Finding {
                ok: true,
                message: format!("ComfyUI {version} answers at {}", server.address),
            },
            Err(error) => Finding { ok: false, message: error.to_string() },
        }]
    }

    async fn stop(&self) {
        self.tracker().close();
    }
}

dsh_wasm_sdk::export!(Comfy);
