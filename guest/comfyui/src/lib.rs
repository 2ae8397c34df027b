//! The plugin that drives ComfyUI. Tools and routes are thin adapters over [`Comfy`].

#![cfg_attr(feature = "fuzz", no_main)]

mod assets;
mod data;
mod events;
#[cfg(feature = "fuzz")]
mod fuzz;
mod inputs;
mod language;
mod legacy;
mod library;
mod media;
mod packs;
mod picture;
mod presets;
mod routes;
mod runs;
mod server;
mod settings;
mod sheet;

mod templates;
mod thumbnails;
mod tools;
mod workflow;

use std::cell::RefCell;
use std::rc::Rc;

use dsh_wasm_sdk::{Credential, Definition, Directory, Finding, Plugin, Result};

use crate::assets::Assets;
use crate::data::Data;

use crate::library::Library;
use crate::packs::Packs;
use crate::presets::export::{Export, FailedExport};
use crate::runs::{Records, Tracker};
use crate::server::Server;
use crate::settings::Settings;

const INSTRUCTIONS: &str = "The comfyui_* tools make and process images, video and audio on the user's ComfyUI. \
    Show the user the links or paths that a run returns.";

struct Comfy {
    data: Rc<Data>,
    library: Library,
    packs: Packs,
    records: Records,
    assets: Assets,
    /// ComfyUI's output folder, where the user has granted it.
    output: Option<Directory>,
    /// What is wrong with those files of the original plugin that could not be imported.
    unimported: Vec<String>,
    last_export: RefCell<Option<Export>>,
    failed_export: RefCell<Option<FailedExport>>,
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
        let definition = Definition::new(
            "comfyui",
            env!("CARGO_PKG_VERSION"),
            "Make images, video and audio with ComfyUI",
        )
        .instructions(INSTRUCTIONS)
        .skill(
            "dsh-comfyui-workflows",
            "How to run and keep ComfyUI workflows: the library, canvases, skill packs, the load area, local folders and voices",
            include_str!("../skill.md"),
        )
        .origin("baseUrl", Some(key))
        .secret("comfyOrgKeyEnv")
        .data_directory("dataDir")
        .movable_folder("skillsDir", packs::FOLDER, "skillsRoot")
        .directory("outputDir", true)
        .reveals_folders()
        .tool(tools::run::tool())
        .tool(tools::workflow::tool())
        .tool(tools::job::tool())
        .tool(tools::media::tool())
        .tool(tools::skill::tool())
        .tool(tools::object_info::tool())
        .offload(workflow::EXTRACT)
        .offload(picture::SCALE)
        .offload(sheet::DRAW)
        .offload(inputs::form::BUILD)
        .offload(presets::export::ZIP)
        .offload(presets::unpack::UNPACK)
        .offload(tools::catalogue::SEARCH);
        routes::add(definition)
    }

    async fn start(settings: Settings, directories: Vec<Directory>) -> Result<Self> {
        let folder = |path: &str| directories.iter().find(|folder| folder.path == path);
        let own = folder("/data").map_or("", |folder| &folder.host_path);
        let data = Rc::new(Data::new(own));
        let (records, assets) = (Records::new(data.clone()), Assets::new(data.clone()));
        Ok(Self {
            library: Library::new(data.clone()),
            packs: Packs::new(
                data.clone(),
                folder("/granted/skillsDir"),
                settings.skills_dir.trim(),
            ),
            output: folder("/granted/outputDir").cloned(),
            unimported: legacy::import(&data, &assets, &records),
            last_export: None.into(),
            failed_export: None.into(),
            tracker: Tracker::start(Server::new(settings), data.clone()).into(),
            records,
            assets,
            data,
        })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        if settings.address() == self.settings().address() {
            self.server().change_settings(settings);
        } else {
            self.tracker().close();
            self.tracker.replace(Tracker::start(Server::new(settings), self.data.clone()));
        }
        Ok(())
    }

    async fn conversation_ended(&self, conversation: &str) {
        self.packs.forget(conversation);
    }

    async fn check(&self) -> Vec<Finding> {
        let server = self.server();
        let version =
            server.version().await.map(|it| format!("ComfyUI {it} answers at {}", server.address));
        let mut findings = vec![Finding {
            ok: version.is_ok(),
            message: version.unwrap_or_else(|it| it.to_string()),
        }];
        let unreadable = [self.slots().err(), self.records.recent().err()]
            .into_iter()
            .flatten()
            .map(|it| it.to_string());
        let problems =
            self.library.problem().into_iter().chain(unreadable).chain(self.unimported.clone());
        findings.extend(problems.map(|message| Finding { ok: false, message }));
        if findings[0].ok
            && let Some(folder) = self.propose_output_dir().await
        {
            let message = format!(
                "deleting an asset keeps its files; to delete them too, set comfyui.outputDir to {folder}"
            );
            findings.push(Finding { ok: true, message });
        }
        findings
    }

    async fn stop(&self) {
        self.tracker().file_ended().await;
        self.tracker().close();
        self.data.store.close();
    }
}

dsh_wasm_sdk::export!(Comfy);
