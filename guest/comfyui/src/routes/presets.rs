//! The routes of preset packages.

use std::collections::BTreeSet;
use std::rc::Rc;

use dsh_wasm_sdk::http::{Request, Response, header};
use dsh_wasm_sdk::{Error, Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_BODY_BYTES, ok, parse};
use crate::Comfy;
use crate::language::Language;
use crate::presets::MAX_BYTES;
use crate::presets::export::{Export, FailedExport};
use crate::presets::import::{self, Contents, ImportResult};

#[derive(Serialize, JsonSchema)]
pub struct LastExport {
    last: Option<Export>,
    /// The last download that could not be made. A page cannot read a download's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<FailedExport>,
}

#[derive(Serialize, JsonSchema)]
pub struct Package {
    analysis: Contents,
}

#[derive(Serialize, JsonSchema)]
pub struct Imported {
    imported: usize,
    results: Vec<ImportResult>,
}

/// Each `ids` of a query or a form.
fn repeated_ids(encoded: &[u8]) -> Vec<String> {
    let pairs: Vec<(String, String)> = serde_urlencoded::from_bytes(encoded).unwrap_or_default();
    pairs.into_iter().filter(|(key, _)| key == "ids").map(|(_, id)| id).collect()
}

async fn attachment(comfy: &Comfy, ids: &[String], filename: Option<&str>) -> Result<Response> {
    let (export, zip) = comfy.export(ids, filename).await?;
    let mut response = routes::answer("application/zip", Rc::new(zip));
    let disposition = format!("attachment; filename=\"{}\"", export.filename);
    response.headers_mut().insert(header::CONTENT_DISPOSITION, disposition.parse()?);
    Ok(response)
}

pub async fn export(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        ids: Vec<String>,
    }
    let bytes = routes::bytes(request, MAX_BODY_BYTES).await?;
    let ids =
        if bytes.contains(&b'{') { parse::<Asked>(&bytes)?.ids } else { repeated_ids(&bytes) };
    attachment(comfy, &ids, None).await
}

pub async fn download(comfy: &Comfy, request: Request) -> Result<Response> {
    let name = request.uri().path().trim_start_matches("/workflows/export/");
    let middle =
        name.strip_prefix("dsh-comfyui-presets-").and_then(|rest| rest.strip_suffix(".zip"));
    if !middle.is_some_and(|it| {
        !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
    }) {
        return Err(Error::invalid(
            "The name must be dsh-comfyui-presets-<letters, digits and dashes>.zip.",
        ));
    }
    let ids = repeated_ids(request.uri().query().unwrap_or_default().as_bytes());
    attachment(comfy, &ids, Some(name)).await.inspect_err(|error| {
        comfy
            .failed_export
            .replace(Some(FailedExport { filename: name.into(), error: error.to_string() }));
    })
}

pub async fn last(comfy: &Comfy, _: Request) -> Result<Response> {
    routes::json(&LastExport {
        last: comfy.last_export.borrow().clone(),
        failed: comfy.failed_export.borrow().clone(),
    })
}

pub async fn analyse(_: &Comfy, request: Request) -> Result<Response> {
    ok(Package { analysis: import::analyse(routes::blob(request, MAX_BYTES).await?).await? })
}

pub async fn apply(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        select: String,
    }
    let (language, Query { select }) = (Language::of(&request), routes::query(&request)?);
    let selected: BTreeSet<usize> = select
        .split(',')
        .map(|index| index.trim().parse())
        .collect::<Result<_, _>>()
        .map_err(|_| Error::invalid("Choose what to import, as select=0,2."))?;
    let results = comfy
        .import(routes::blob(request, MAX_BYTES).await?, &Vec::from_iter(selected), language)
        .await?;
    ok(Imported { imported: results.iter().filter(|result| result.ok).count(), results })
}
