//! The routes under `/comfyui`.

mod convert;
mod media;

use std::time::Instant;

pub use convert::{Conversion, convert};
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Result, routes};
pub use media::{failure as media_failure, media};
use serde_json::json;

use crate::Comfy;

pub async fn ping(_: &Comfy, _: Request) -> Result<Response> {
    routes::json(&json!({"ok": true}))
}

/// Tries the connection. A failure is an answer too.
pub async fn test(comfy: &Comfy, _: Request) -> Result<Response> {
    let started = Instant::now();
    let version = comfy.server().version().await;
    let latency_ms = started.elapsed().as_millis() as u64;
    routes::json(&match version {
        Ok(version) => json!({"ok": true, "version": version, "latencyMs": latency_ms}),
        Err(error) => json!({"ok": false, "error": error.to_string(), "latencyMs": latency_ms}),
    })
}
