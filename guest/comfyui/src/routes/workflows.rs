//! The library's routes.

use std::rc::Rc;

use comfyui_graph::Object;
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{body, ok};
use crate::Comfy;
use crate::library::versions::Version;
use crate::library::{Details, Entry};
use crate::runs::Values;

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    workflow: Rc<Entry>,
}

#[derive(Serialize, JsonSchema)]
pub struct Versions {
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    pub id: String,
    parameters: Option<Object>,
    allow_paid: Option<bool>,
    delete_skill: Option<bool>,
    version: Option<usize>,
}

impl Named {
    pub fn values(&self) -> Values {
        let parameters = self.parameters.clone().unwrap_or_default();
        Values { parameters, allow_paid: self.allow_paid == Some(true), ..Values::default() }
    }
}

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        query: Option<String>,
        offset: Option<usize>,
        limit: Option<usize>,
    }
    #[derive(Serialize)]
    struct Listing {
        workflows: Vec<Rc<Entry>>,
        total: usize,
        problems: Vec<String>,
    }
    let Query { query, offset, limit } = routes::query(&request)?;
    let found = comfy.library.search(&query.unwrap_or_default())?;
    let total = found.len();
    let workflows =
        found.into_iter().skip(offset.unwrap_or(0)).take(limit.unwrap_or(total)).collect();
    routes::json(&Listing {
        workflows,
        total,
        problems: comfy.library.problem().into_iter().collect(),
    })
}

pub async fn save(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        id: Option<String>,
        #[serde(flatten)]
        details: Details,
    }
    let Asked { id, mut details } = body(request).await?;
    details.workflow.get_or_insert_default();
    details.parameters.get_or_insert_default();
    ok(Saved { workflow: comfy.library.save(id.as_deref().filter(|id| !id.is_empty()), details)? })
}

pub async fn refresh(comfy: &Comfy, request: Request) -> Result<Response> {
    let (parameters, changed) = comfy.refresh(&body::<Named>(request).await?.id).await?;
    ok(json!({"parameters": parameters, "changed": changed}))
}

pub async fn run(comfy: &Comfy, request: Request) -> Result<Response> {
    let named: Named = body(request).await?;
    let draft = comfy.library.draft(&*comfy.library.find(&named.id)?, "panel", named.values())?;
    ok(super::jobs::start(comfy, draft).await?)
}

pub async fn delete(comfy: &Comfy, request: Request) -> Result<Response> {
    let Named { id, delete_skill, .. } = body(request).await?;
    if let Some(entry) = comfy.library.get(&id)? {
        let pack = if delete_skill == Some(true) { comfy.packs.any_of(&entry)? } else { None };
        comfy.library.remove(&entry)?;
        pack.iter().try_for_each(|pack| pack.destroy())?;
    }
    ok(json!({}))
}

/// Without an `id`, the deleted workflows.
pub async fn versions(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        id: Option<String>,
    }
    let (library, Query { id }) = (&comfy.library, routes::query(&request)?);
    ok(Versions { versions: id.map_or_else(|| library.deleted(), |id| library.versions(&id))? })
}

pub async fn restore(comfy: &Comfy, request: Request) -> Result<Response> {
    let Named { id, version, .. } = body(request).await?;
    ok(Saved { workflow: comfy.library.restore(&id, version)? })
}
