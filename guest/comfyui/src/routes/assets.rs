//! The gallery's routes.

use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Result, routes};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{body, ok};
use crate::Comfy;
use crate::assets::Asset;

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Page {
        offset: Option<usize>,
        limit: Option<usize>,
    }
    #[derive(Serialize)]
    struct Listing<'a> {
        ok: bool,
        assets: Vec<Asset>,
        total: usize,
        problems: &'a [String],
    }
    let (Page { offset, limit }, most) = (routes::query(&request)?, comfy.settings().max_assets);
    comfy.tracker().catch_up_index().await;
    let (assets, total) = comfy.assets.find(
        &routes::query(&request)?,
        offset.unwrap_or(0),
        limit.unwrap_or(most).min(most),
    )?;
    let assets = assets.into_iter().map(Asset::linked).collect();
    routes::json(&Listing { ok: true, assets, total, problems: &comfy.unimported })
}

pub async fn delete(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Asked {
        prompt_id: String,
    }
    ok(json!(comfy.delete_asset(&body::<Asked>(request).await?.prompt_id).await?))
}
