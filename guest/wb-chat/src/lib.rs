//! The plugin that chats with CodeBuddy. It has two transports: [`headless`] runs the CLI once for
//! each message, and [`app`] drives the open WorkBuddy app. Either's reply is one of the [`turns`].

mod app;
mod headless;
mod mask;
mod paths;
mod routes;
mod settings;
mod stored;
mod tools;
mod turns;
mod views;

use std::cell::RefCell;
use std::rc::Rc;

use dsh_wasm_sdk::{Definition, Directory, Error, Finding, Plugin, Result, Services};

use crate::app::App;
use crate::headless::Engine;
use crate::settings::Settings;
use crate::stored::Stores;
use crate::turns::Turns;

struct Chat {
    settings: RefCell<Rc<Settings>>,
    engine: Engine,
    stores: Stores,
    app: Rc<App>,
    turns: Rc<Turns>,
}

impl Chat {
    /// Everything but `info` begins here.
    fn settings(&self) -> Result<Rc<Settings>> {
        let settings = Some(self.settings.borrow().clone()).filter(|it| it.enabled);
        settings.ok_or_else(|| {
            Error::unavailable("The chat is switched off. Set wb-chat.enabled to true.")
        })
    }
}

impl Plugin for Chat {
    type Settings = Settings;

    fn define() -> Definition<Self> {
        let summary =
            "Chat with CodeBuddy or WorkBuddy. Only a permission profile limits that engine";
        let definition = Definition::new("wb-chat", env!("CARGO_PKG_VERSION"), summary)
            .origin("cdpPort", None)
            .directory(stored::ORIGINALS, false)
            .directory(stored::COPIES, true)
            .secret(headless::KEY_SETTING)
            .services(Services::PROGRAMS | Services::APPROVAL)
            .tools_while("exposeTools");
        routes::add(tools::add(definition)).route_prefix("/dsh-wb")
    }

    async fn start(settings: Settings, directories: Vec<Directory>) -> Result<Self> {
        Ok(Self {
            stores: Stores::new(&settings, &directories),
            settings: Rc::new(settings).into(),
            engine: Engine::default(),
            app: Rc::default(),
            turns: Rc::default(),
        })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        self.settings.replace(settings.into());
        if self.settings().is_err() {
            self.stop().await;
        }
        Ok(())
    }

    /// One transport is enough.
    async fn check(&self) -> Vec<Finding> {
        let settings = self.settings.borrow().clone();
        let found = [
            Engine::find(&settings).map(|it| format!("the CLI is {}", it.path)),
            self.app
                .with(settings.clone())
                .status()
                .await
                .map(|it| format!("the app answers on port {}", it.port)),
        ];
        let ok = found.iter().any(Result::is_ok);
        let shown = found.into_iter().filter(|it| it.is_ok() == ok);
        let mut findings: Vec<_> = shown
            .map(|it| Finding { ok, message: it.unwrap_or_else(|error| error.to_string()) })
            .collect();
        let wrong = headless::profiles::find(&settings, &settings.default_profile).err();
        findings.extend(wrong.map(|error| Finding {
            ok: false,
            message: format!("wb-chat.defaultProfile: {error}"),
        }));
        findings
    }

    async fn stop(&self) {
        self.turns.end_all().await;
    }
}

/// Both transports refuse the same messages.
fn check_message(text: &str, max_chars: usize) -> Result<()> {
    match text.trim().chars().count() {
        0 => Err(Error::invalid("The message is empty.")),
        chars if chars > max_chars => Err(Error::invalid(format!(
            "The message has {chars} characters, and may have {max_chars}. Put the rest into a file, and name that."
        ))),
        _ => Ok(()),
    }
}

dsh_wasm_sdk::export!(Chat);
