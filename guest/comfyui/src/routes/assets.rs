//! The gallery's routes.

use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Result, routes};
use serde::{Deserialize, Serialize};

use super::{body, ok};
use crate::Comfy;
use crate::assets::Asset;

#[derive(Serialize, schemars::JsonSchema)]
pub struct AssetPage {
    assets: Vec<Asset>,
    total: usize,
    /// The most that one answer has.
    limit: usize,
    problems: Vec<String>,
}

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Page {
        prompt_id: Option<String>,
        offset: Option<usize>,
        limit: Option<usize>,
    }
    let (Page { prompt_id, offset, limit }, most) =
        (routes::query(&request)?, comfy.settings().max_assets);
    comfy.tracker().catch_up_index().await;
    let (assets, total) = match prompt_id {
        Some(id) => comfy.assets.get(&id)?.map_or((Vec::new(), 0), |asset| (vec![asset], 1)),
        None => comfy.assets.find(
            &routes::query(&request)?,
            offset.unwrap_or(0),
            limit.unwrap_or(most).min(most),
        )?,
    };
    let assets = assets.into_iter().map(Asset::linked).collect();
    ok(AssetPage { assets, total, limit: most, problems: comfy.unimported.clone() })
}

pub async fn delete(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Asked {
        prompt_id: String,
    }
    ok(comfy.delete_asset(&body::<Asked>(request).await?.prompt_id).await?)
}
