//! The ways in which a workflow reaches us, and what converting one takes from the outside world.

use comfyui_graph::embedded::{self, Embedded};
use comfyui_graph::{Chance, LocalTime, nearest};
use dsh_wasm_sdk::{Call, Offload, Result, bail};

use crate::runs::Workflow;
use crate::server::Server;
use crate::templates::Template;

pub const MAX_JSON_BYTES: usize = 80 << 20;
/// A video with a workflow inside.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// Offloaded, so that a video never enters the plugin's own memory.
pub const EXTRACT: Offload<(), Embedded> =
    Offload::new("extract-workflow", |(), file| Ok((embedded::extract(&file), Vec::new())));

pub struct Dice;

impl Chance for Dice {
    fn below(&mut self, bound: u64) -> u64 {
        dsh_wasm_sdk::random() % bound.max(1)
    }
}

pub fn now() -> LocalTime {
    let dsh_wasm_sdk::LocalTime { year, month, day, hour, minute, second } =
        dsh_wasm_sdk::local_time();
    LocalTime { year, month, day, hour, minute, second }
}

pub fn from_json(bytes: Vec<u8>, origin: &str) -> Result<Workflow> {
    if bytes.len() > MAX_JSON_BYTES {
        bail!(
            "{origin} is larger than {} MiB. Remove pictures and long texts that are pasted into it.",
            MAX_JSON_BYTES >> 20
        );
    }
    match comfyui_graph::json::text(bytes) {
        Ok(text) => Ok(Workflow::Json(text)),
        Err(_) => bail!(
            "{origin} is neither JSON in UTF-8 nor a PNG, WebP, MP4, WebM, FLAC, MP3 or Opus file. Save it as one of them."
        ),
    }
}

pub async fn from_file(path: &str, call: &Call) -> Result<Workflow> {
    let file = call.read_file(path, MAX_FILE_BYTES).await?;
    if embedded::is_media(&file.read(0, embedded::SIGNATURE_BYTES as u64)) {
        return Ok(Workflow::Recorded(EXTRACT.run(&(), file).await?.0));
    }
    from_json(file.read(0, MAX_JSON_BYTES as u64 + 1), path)
}

/// A canvas that the user saved in ComfyUI. `.json` may be left out.
pub async fn from_saved(name: &str, server: &Server) -> Result<Workflow> {
    let (names, wanted) = (server.saved_canvases().await?, name.trim().replace('\\', "/"));
    let wanted = wanted.strip_prefix("workflows/").unwrap_or(&wanted);
    let is_named = |path: &str| {
        path == wanted || path.rsplit_once('.').is_some_and(|(stem, _)| stem == wanted)
    };
    let mut found: Vec<_> = names.iter().filter(|path| is_named(path)).collect();
    if found.is_empty() {
        found.extend(names.iter().filter(|path| path.rsplit('/').next().is_some_and(is_named)));
    }
    match found[..] {
        [path] => from_json(server.saved_canvas(path, MAX_JSON_BYTES).await?, path),
        [] => bail!("ComfyUI has no saved canvas {name}. It has {}.", nearest(name, &names)),
        _ => {
            bail!("Several saved canvases are called {name}. Name one of {}.", nearest(name, found))
        }
    }
}

/// One of ours, or one of the server's official templates.
pub async fn from_template(name: &str, server: &Server) -> Result<Workflow> {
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
