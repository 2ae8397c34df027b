//! The ways in which a workflow reaches us, and what converting one takes from the outside world.

use comfyui_graph::embedded::{self, Embedded};
use comfyui_graph::{Chance, LocalTime, nearest};
use dsh_wasm_sdk::{Blob, Call, Error, Offload, Result, bail};
use serde_json::value::RawValue;

use crate::runs::{Draft, Values, Workflow};
use crate::server::Server;
use crate::templates::Template;

pub const MAX_JSON_BYTES: usize = 80 << 20;
/// A video with a workflow inside.
pub const MAX_FILE_BYTES: usize = 512 << 20;

/// Offloaded, so that a video never enters the plugin's own memory.
pub const EXTRACT: Offload<(), Embedded> =
    Offload::new("extract-workflow", |(), file| Ok((embedded::extract(&file), Vec::new())));

/// Equal dice throw equal numbers.
#[derive(Clone)]
pub struct Dice(fastrand::Rng);

impl Default for Dice {
    fn default() -> Self {
        Self(fastrand::Rng::with_seed(dsh_wasm_sdk::random()))
    }
}

impl Chance for Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0.u64(..bound.max(1))
    }
}

/// The four ways in which a tool is given a workflow.
pub struct Given {
    pub template: Option<String>,
    pub canvas: Option<String>,
    pub file: Option<String>,
    pub workflow: Option<Box<RawValue>>,
}

impl Given {
    pub fn is_none(&self) -> bool {
        [&self.template, &self.canvas, &self.file].iter().all(|it| it.is_none())
            && self.workflow.is_none()
    }

    /// With the path of the canvas, if it is one of those saved in ComfyUI.
    pub async fn read(
        self,
        values: Values,
        server: &Server,
        call: &Call,
    ) -> Result<(Draft, Option<String>)> {
        const CUSTOM: &str = "custom workflow";
        let mut saved = None;
        let (workflow, name, origin) = match (self.template, self.canvas, self.file, self.workflow)
        {
            (Some(name), None, None, None) => {
                (from_template(name.trim(), server).await?, name.clone(), name)
            }
            (None, Some(name), None, None) => {
                let (text, path) = saved_text(&name, server).await?;
                saved = Some(path);
                (Workflow::Json(text), name.clone(), name)
            }
            (None, None, Some(path), None) => {
                let file = call.read_file(&path, MAX_FILE_BYTES as u64).await?;
                (from_blob(file, &path).await?, CUSTOM.into(), path)
            }
            (None, None, None, Some(json)) => {
                let bytes = Box::<str>::from(json).into_boxed_bytes().into();
                (from_json(bytes, "workflow")?, CUSTOM.into(), "workflow".into())
            }
            _ => bail!("Give exactly one of template, canvas, file and workflow."),
        };
        let name = format!("comfyui {name}");
        Ok((Draft { name, source: "tool", workflow: workflow.into(), origin, values }, saved))
    }
}

pub fn now() -> LocalTime {
    let dsh_wasm_sdk::LocalTime { year, month, day, hour, minute, second } =
        dsh_wasm_sdk::local_time();
    LocalTime { year, month, day, hour, minute, second }
}

fn from_json(bytes: Vec<u8>, origin: &str) -> Result<Workflow> {
    json_text(bytes, origin).map(Workflow::Json)
}

fn json_text(bytes: Vec<u8>, origin: &str) -> Result<String> {
    if bytes.len() > MAX_JSON_BYTES {
        bail!(
            "{origin} is larger than {} MiB. Remove pictures and long texts that are pasted into it.",
            MAX_JSON_BYTES >> 20
        );
    }
    match comfyui_graph::json::text(bytes) {
        Ok(text) => Ok(text),
        Err(_) => bail!(
            "{origin} is neither JSON in UTF-8 nor a PNG, WebP, MP4, WebM, FLAC, MP3 or Opus file. Save it as one of them."
        ),
    }
}

pub async fn from_blob(file: Blob, path: &str) -> Result<Workflow> {
    if embedded::is_media(&file.read(0, embedded::SIGNATURE_BYTES as u64)) {
        return Ok(Workflow::Recorded(EXTRACT.run(&(), file).await?.0));
    }
    from_json(file.read(0, MAX_JSON_BYTES as u64 + 1), path)
}

/// A canvas that the user saved in ComfyUI. `.json` may be left out, so its path is given too.
pub async fn saved_text(name: &str, server: &Server) -> Result<(String, String)> {
    let (names, wanted) = (server.saved_names().await?, name.trim().replace('\\', "/"));
    let wanted = wanted.strip_prefix("workflows/").unwrap_or(&wanted);
    let is_named = |path: &str| {
        path == wanted || path.rsplit_once('.').is_some_and(|(stem, _)| stem == wanted)
    };
    let mut found: Vec<_> = names.iter().filter(|path| is_named(path)).collect();
    if found.is_empty() {
        found.extend(names.iter().filter(|path| path.rsplit('/').next().is_some_and(is_named)));
    }
    match found[..] {
        [path] => {
            Ok((json_text(server.saved_canvas(path, MAX_JSON_BYTES).await?, path)?, path.clone()))
        }
        [] => Err(Error::not_found(format!(
            "ComfyUI has no saved canvas {name}. It has {}.",
            nearest(name, &names)
        ))),
        _ => {
            bail!("Several saved canvases are called {name}. Name one of {}.", nearest(name, found))
        }
    }
}

/// One of ours, or one of the server's official templates.
async fn from_template(name: &str, server: &Server) -> Result<Workflow> {
    if let Some(template) = Template::named(name) {
        return Ok(Workflow::Template(template, template.prompt(dsh_wasm_sdk::random() as u32)));
    }
    match server.template(name, MAX_JSON_BYTES).await {
        Err(error) if error.is_not_found() => {
            let official = server.templates().await?.into_iter().map(|template| template.name);
            let names = nearest(
                name,
                Template::ALL.map(|it| it.name().to_owned()).into_iter().chain(official),
            );
            bail!(
                "There is no template {name}. Search with comfyui_object_info, or take one of {names}."
            )
        }
        bytes => from_json(bytes?, name),
    }
}
