//! The routes of canvases: those that are saved in ComfyUI, and a file that the user brings.

use std::collections::HashMap;
use std::rc::Rc;

use comfyui_graph::{Analysis, Drawing, Extraction};
use dsh_wasm_sdk::http::{Request, Response, StatusCode};
use dsh_wasm_sdk::{Error, Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Outcome, body, ok, soft};
use crate::language::Language;
use crate::library::capture::{Extract, base_name};
use crate::library::{Details, Entry};
use crate::runs::{Draft, Values, Workflow};
use crate::server::SavedCanvas;
use crate::{Comfy, workflow};

#[derive(Deserialize)]
struct Query {
    file: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Canvases {
    workflows: Vec<ListedCanvas>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedCanvas {
    #[serde(flatten)]
    pub canvas: SavedCanvas,
    extracted: bool,
    /// The workflows that were made from it.
    pub derived: Vec<Derived>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Derived {
    pub library_id: String,
    name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct RawCanvas {
    file: String,
    workflow: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct Analysed {
    file: String,
    analysis: Outcome<Analysis>,
    drawing: Option<Drawing>,
}

#[derive(Serialize, JsonSchema)]
pub struct Extracted {
    saved: Vec<Rc<Entry>>,
    analysis: Outcome<Analysis>,
    warnings: Vec<String>,
}

/// What became of a file that the user brought.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Brought {
    /// It waits for a mode.
    Canvas(Analysed),
    /// It is for the editor.
    Prompt {
        name: String,
        workflow: Value,
    },
    Saved {
        saved: Vec<Rc<Entry>>,
        warnings: Vec<String>,
    },
}

pub async fn listing(comfy: &Comfy) -> Result<Vec<ListedCanvas>> {
    let (canvases, mut derived) =
        (comfy.server().saved_canvases().await?, HashMap::<_, Vec<_>>::new());
    for entry in comfy.library.search("").unwrap_or_default() {
        if let Some(file) = &entry.comfyui_file {
            derived
                .entry(file.clone())
                .or_default()
                .push(Derived { library_id: entry.id.clone(), name: entry.name.clone() });
        }
    }
    let listed = canvases.into_iter().map(|canvas| {
        let derived = derived.remove(&canvas.name).unwrap_or_default();
        ListedCanvas { canvas, extracted: !derived.is_empty(), derived }
    });
    Ok(listed.collect())
}

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    let Some(file) = routes::query::<Query>(&request)?.file else {
        return soft(listing(comfy).await.map(|workflows| Canvases { workflows }));
    };
    let reading = async {
        let (text, file) = workflow::saved_text(&file, &comfy.server()).await?;
        Result::<_>::Ok(RawCanvas { file, workflow: serde_json::from_str(&text)? })
    };
    soft(reading.await.map_err(Error::upstream))
}

async fn analysed(comfy: &Comfy, file: String, workflow: &Workflow) -> Analysed {
    match comfy.analyse(workflow).await {
        Ok((analysis, drawing)) => {
            Analysed { file, analysis: Ok(analysis).into(), drawing: Some(drawing) }
        }
        Err(error) => Analysed { file, analysis: Err(error).into(), drawing: None },
    }
}

pub async fn analyse(comfy: &Comfy, request: Request) -> Result<Response> {
    let file = routes::query::<Query>(&request)?
        .file
        .ok_or_else(|| Error::invalid("Give the canvas as file."))?;
    match workflow::saved_text(&file, &comfy.server()).await {
        Ok((text, file)) => ok(analysed(comfy, file, &Workflow::Json(text)).await),
        Err(error) => soft::<()>(Err(Error::upstream(error))),
    }
}

fn draft(file: &str, workflow: Workflow) -> Draft {
    Draft {
        name: file.into(),
        source: "panel",
        workflow: workflow.into(),
        origin: file.into(),
        values: Values::default(),
    }
}

async fn extracted(comfy: &Comfy, canvas: Extract, mode: Extraction) -> Result<Extracted> {
    let found = comfy.analyse(&canvas.draft.workflow).await;
    let (found, _) = found
        .map_err(|error| Error::with_status(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    let (saved, warnings) = comfy.extract(&canvas, &found, mode).await?;
    Ok(Extracted { saved, analysis: Ok(found).into(), warnings })
}

pub async fn extract(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        file: String,
        mode: Extraction,
    }
    let language = Language::of(&request);
    let Asked { file, mode } = body(request).await?;
    let (text, file) = workflow::saved_text(&file, &comfy.server()).await?;
    let canvas =
        Extract { draft: draft(&file, Workflow::Json(text)), comfyui_file: Some(file), language };
    ok(extracted(comfy, canvas, mode).await?)
}

/// A canvas is analysed and, with a `mode`, extracted. What a picture recorded is saved at once.
pub async fn bring(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        name: String,
        mode: Option<Extraction>,
    }
    let (language, Query { name, mode }) = (Language::of(&request), routes::query(&request)?);
    let file = routes::blob(request, workflow::MAX_FILE_BYTES).await?;
    let draft = draft(
        &name,
        workflow::from_blob(file, &name).await.map_err(|it| Error::invalid(it.to_string()))?,
    );
    let source =
        draft.workflow.source().map_err(|error| Error::invalid(format!("{name}: {error}")))?;
    ok(match (&*draft.workflow, source.canvas_text().is_some(), mode) {
        (Workflow::Json(text), false, _) => {
            Brought::Prompt { name: base_name(&name), workflow: serde_json::from_str(text)? }
        }
        (Workflow::Json(_), true, None) => {
            Brought::Canvas(analysed(comfy, name, &draft.workflow).await)
        }
        (Workflow::Json(_), true, Some(mode)) => {
            let canvas = Extract { draft: draft.clone(), comfyui_file: None, language };
            let Extracted { saved, warnings, .. } = extracted(comfy, canvas, mode).await?;
            Brought::Saved { saved, warnings }
        }
        _ => {
            let (details, warnings) = comfy.capture(draft.clone(), language, None).await?;
            let details =
                Details { name: Some(base_name(&name)), source: Some("user".into()), ..details };
            Brought::Saved { saved: vec![comfy.library.save(None, details)?], warnings }
        }
    })
}
