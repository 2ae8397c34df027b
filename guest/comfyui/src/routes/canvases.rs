//! The routes of the canvases that are saved in ComfyUI.

use std::collections::HashMap;

use comfyui_graph::Extraction;
use dsh_wasm_sdk::http::{Request, Response, StatusCode};
use dsh_wasm_sdk::{Error, Result, routes};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{body, ok, soft};
use crate::language::Language;
use crate::library::capture::Extract;
use crate::runs::{Draft, Values};
use crate::server::SavedCanvas;
use crate::{Comfy, workflow};

#[derive(Deserialize)]
struct Query {
    file: Option<String>,
}

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub canvas: SavedCanvas,
    extracted: bool,
    /// `{libraryId, name}` of each workflow that was made from it.
    pub derived: Vec<Value>,
}

pub async fn listing(comfy: &Comfy) -> Result<Vec<Listed>> {
    let (canvases, mut derived) =
        (comfy.server().saved_canvases().await?, HashMap::<_, Vec<_>>::new());
    for entry in comfy.library.search("").unwrap_or_default() {
        if let Some(file) = &entry.comfyui_file {
            derived
                .entry(file.clone())
                .or_default()
                .push(json!({"libraryId": entry.id, "name": entry.name}));
        }
    }
    let listed = canvases.into_iter().map(|canvas| {
        let derived = derived.remove(&canvas.name).unwrap_or_default();
        Listed { canvas, extracted: !derived.is_empty(), derived }
    });
    Ok(listed.collect())
}

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    let Some(file) = routes::query::<Query>(&request)?.file else {
        return soft(listing(comfy).await.map(|canvases| json!({ "workflows": canvases })));
    };
    let reading = async {
        let (workflow, file) = workflow::from_saved(&file, &comfy.server()).await?;
        let crate::runs::Workflow::Json(text) = workflow else { return Ok(json!({})) };
        Result::<_>::Ok(json!({"file": file, "workflow": serde_json::from_str::<Value>(&text)?}))
    };
    soft(reading.await.map_err(Error::upstream))
}

pub async fn analyse(comfy: &Comfy, request: Request) -> Result<Response> {
    let file = routes::query::<Query>(&request)?
        .file
        .ok_or_else(|| Error::invalid("Give the canvas as file."))?;
    let analysing = async {
        let (workflow, file) = workflow::from_saved(&file, &comfy.server()).await?;
        Result::<_>::Ok(json!({"file": file, "analysis": analysis(comfy.analyse(&workflow).await)}))
    };
    soft(analysing.await.map_err(Error::upstream))
}

pub async fn extract(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        file: String,
        mode: Extraction,
    }
    let language = Language::of(&request);
    let Asked { file, mode } = body(request).await?;
    let (workflow, file) = workflow::from_saved(&file, &comfy.server()).await?;
    let found = comfy.analyse(&workflow).await;
    let found = found
        .map_err(|error| Error::with_status(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    let draft = Draft {
        name: file.clone(),
        source: "panel",
        workflow: workflow.into(),
        origin: file.clone(),
        values: Values::default(),
    };
    let (saved, warnings) =
        comfy.extract(&Extract { draft, comfyui_file: Some(file), language }, &found, mode).await?;
    ok(json!({"saved": saved, "analysis": analysis(Ok(found)), "warnings": warnings}))
}

fn analysis(outcome: Result<comfyui_graph::Analysis>) -> Value {
    let mut answer =
        outcome.as_ref().map_or_else(|error| json!({"error": error.to_string()}), |it| json!(it));
    answer["ok"] = outcome.is_ok().into();
    answer
}
