//! The plugin for durable workflows. Tools and routes are thin adapters over [`Flow`].

mod catalogue;
mod examples;
mod library;
mod records;
mod refusal;
mod routes;
mod runner;
mod runs;
mod settings;
mod tools;
mod views;

use std::rc::Rc;

use dsh_wasm_sdk::store::Store;
use dsh_wasm_sdk::{Definition, Directory, Finding, Plugin, Result, Services, files};

use crate::library::Library;
use crate::runner::Runner;
use crate::settings::Settings;

const STORE: &str = "flow.redb";
const FORMAT: u32 = 1;

struct Flow {
    library: Rc<Library>,
    runner: Rc<Runner>,
}

impl Plugin for Flow {
    type Settings = Settings;

    fn define() -> Definition<Self> {
        let definition = Definition::new(
            "flow",
            env!("CARGO_PKG_VERSION"),
            "Saved workflows of tools that survive a crash",
        )
        .skill(
            "workflow-builder",
            "How to build, check, publish and run a saved workflow with the workflow_* tools",
            include_str!("../skill.md"),
        )
        .services(Services::TOOLS | Services::MODEL | Services::APPROVAL);
        routes::add(tools::add(definition))
    }

    async fn start(settings: Settings, directories: Vec<Directory>) -> Result<Self> {
        let shown = files::join(directories.first().map_or("", |own| &own.host_path), STORE);
        let library =
            Rc::new(Library::new(Store::new(files::data(STORE), shown, FORMAT), settings));
        Ok(Self { runner: Runner::start(library.clone()).await, library })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        self.library.change_settings(settings);
        self.runner.wake();
        Ok(())
    }

    async fn check(&self) -> Vec<Finding> {
        let stored = self.library.list(None).map(|it| format!("{} workflows are saved", it.len()));
        let stored =
            Finding { ok: stored.is_ok(), message: stored.unwrap_or_else(|it| it.to_string()) };
        let problems =
            self.runner.problems().into_iter().map(|message| Finding { ok: false, message });
        [stored].into_iter().chain(problems).collect()
    }

    async fn stop(&self) {
        self.runner.stop().await;
        self.library.store.close();
    }
}

dsh_wasm_sdk::export!(Flow);
