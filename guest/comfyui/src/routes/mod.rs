//! The routes under `/comfyui`.

mod assets;
mod canvases;
#[cfg(test)]
mod client_types;
mod convert;
mod editing;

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
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Comfy;

/// Above the largest API prompt and the largest file of a pack.
const MAX_BODY_BYTES: usize = 16 << 20;

pub fn add(definition: Definition<Comfy>) -> Definition<Comfy> {
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    definition
        .route(GET, "/ping", ping)
        .route(POST, "/test", test)
        .route(GET, "/events", events)
        .route(POST, "/convert", convert::convert)
        .route(GET, "/workflows", workflows::list)
        .route(POST, "/workflows", workflows::save)
        .route(POST, "/workflows/recognize", editing::recognise)
        .route(POST, "/workflows/input-options", editing::input_options)
        .route(GET, "/workflows/summaries", editing::summaries)
        .route(GET, "/workflows/item", editing::item)
        .route(POST, "/workflows/check", editing::check)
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
        .route(POST, "/workflows/import/file", canvases::bring)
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

/// `ok`, with the fields of a value or with an `error`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "{T}Outcome")]
pub enum Outcome<T> {
    Done {
        #[schemars(extend("const" = true))]
        ok: bool,
        #[serde(flatten)]
        value: T,
    },
    Failed {
        #[schemars(extend("const" = false))]
        ok: bool,
        error: String,
    },
}

impl<T> From<Result<T>> for Outcome<T> {
    fn from(result: Result<T>) -> Self {
        match result {
            Ok(value) => Self::Done { ok: true, value },
            Err(error) => Self::Failed { ok: false, error: error.to_string() },
        }
    }
}

fn ok<T: Serialize>(value: T) -> Result<Response> {
    soft(Ok(value))
}

/// A failure that is not the request's fault is an answer too.
fn soft<T: Serialize>(result: Result<T>) -> Result<Response> {
    match result {
        Err(error) if !error.status().is_server_error() => Err(error),
        result => routes::json(&Outcome::from(result)),
    }
}

async fn events(comfy: &Comfy, request: Request) -> Result<Response> {
    comfy.tracker().warm_up();
    comfy.data.events.stream(&request)
}

async fn ping(_: &Comfy, _: Request) -> Result<Response> {
    ok(json!({}))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tested {
    ok: bool,
    address: String,
    latency_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    proposed_output_dir: Option<String>,
}

/// Tries the connection. A failure is an answer too.
async fn test(comfy: &Comfy, _: Request) -> Result<Response> {
    let (server, started) = (comfy.server(), Instant::now());
    let version = server.version().await;
    routes::json(&Tested {
        ok: version.is_ok(),
        address: server.address.clone(),
        latency_ms: started.elapsed().as_millis() as u64,
        proposed_output_dir: if version.is_ok() { comfy.propose_output_dir().await } else { None },
        error: version.as_ref().err().map(ToString::to_string),
        version: version.ok(),
    })
}
