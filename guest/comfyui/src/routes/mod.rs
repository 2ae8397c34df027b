//! The routes under `/comfyui`.

mod assets;
mod canvases;
mod convert;
mod events;
mod inputs;
mod jobs;
mod media;
mod packs;
mod presets;
mod workflows;

use std::time::Instant;

pub use canvases::listing as canvas_listing;
pub use convert::Conversion;
use dsh_wasm_sdk::http::{Method, Request, Response};
use dsh_wasm_sdk::{Definition, Error, Result, routes};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Comfy;

/// Above the largest API prompt and the largest file of a pack.
const MAX_BODY_BYTES: usize = 16 << 20;

pub fn add(definition: Definition<Comfy>) -> Definition<Comfy> {
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    definition
        .route(GET, "/ping", ping)
        .route(POST, "/test", test)
        .route(GET, "/events", events::stream)
        .route(POST, "/convert", convert::convert)
        .route(GET, "/workflows", workflows::list)
        .route(POST, "/workflows", workflows::save)
        .route(POST, "/workflows/recognize", workflows::recognise)
        .route(POST, "/workflows/input-options", workflows::input_options)
        .route(POST, "/workflows/refresh-params", workflows::refresh)
        .route(POST, "/workflows/run", workflows::run)
        .route(POST, "/workflows/delete", workflows::delete)
        .route(GET, "/workflows/versions", workflows::versions)
        .route(POST, "/workflows/restore", workflows::restore)
        .route(GET, "/workflows/skill", packs::read)
        .route(POST, "/workflows/skill", packs::change)
        .route(POST, "/workflows/skill/import", packs::import)
        .route(GET, "/workflows/skill/raw", packs::raw)
        .route(POST, "/workflows/skill/reveal", packs::reveal)
        .route(POST, "/workflows/export", presets::export)
        .route(GET, "/workflows/export/last", presets::last)
        .route(GET, "/workflows/export/*", presets::download)
        .route(POST, "/workflows/import/analyze", presets::analyse)
        .route(POST, "/workflows/import/apply", presets::apply)
        .route(GET, "/comfy-workflows", canvases::list)
        .route(GET, "/comfy-workflows/analyze", canvases::analyse)
        .route(POST, "/comfy-workflows/extract", canvases::extract)
        .route(GET, "/loadarea", inputs::load_area)
        .route(POST, "/current-image", inputs::change_slots)
        .route(POST, "/upload", inputs::upload)
        .route(POST, "/media-size", inputs::record_size)
        .route(POST, "/media-lookup", inputs::look_up)
        .route(POST, "/media-hash", inputs::record_hash)
        .route(GET, "/media", media::media)
        .route(GET, "/thumbnail", media::thumbnail)
        .route(GET, "/assets", assets::list)
        .route(POST, "/assets/delete", assets::delete)
        .route(GET, "/queue", jobs::queue)
        .route(GET, "/jobs", jobs::list)
        .route(GET, "/jobs/media", jobs::media)
        .route(POST, "/jobs/actions", jobs::act)
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T> {
    parse(&routes::bytes(request, MAX_BODY_BYTES).await?)
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    comfyui_graph::json::parse(bytes)
        .map_err(|error| Error::invalid(format!("The request is not valid: {error}.")))
}

/// `{ok: true}` with these fields.
fn ok(mut fields: Value) -> Result<Response> {
    fields["ok"] = true.into();
    routes::json(&fields)
}

/// Like [`ok`], and a failure that is not the request's fault is an answer too.
fn soft(outcome: Result<Value>) -> Result<Response> {
    match outcome {
        Err(error) if error.status().is_server_error() => {
            routes::json(&json!({"ok": false, "error": error.to_string()}))
        }
        outcome => ok(outcome?),
    }
}

async fn ping(_: &Comfy, _: Request) -> Result<Response> {
    ok(json!({}))
}

/// Tries the connection. A failure is an answer too.
async fn test(comfy: &Comfy, _: Request) -> Result<Response> {
    let started = Instant::now();
    let version = comfy.server().version().await;
    let latency_ms = started.elapsed().as_millis() as u64;
    match version {
        Ok(version) => ok(json!({
            "version": version, "latencyMs": latency_ms, "proposedOutputDir": comfy.propose_output_dir().await,
        })),
        Err(error) => {
            routes::json(&json!({"ok": false, "error": error.to_string(), "latencyMs": latency_ms}))
        }
    }
}
