//! The library's routes.

use std::rc::Rc;

use comfyui_graph::{Object, Parameter, Prompt};
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, routes};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{MAX_BODY_BYTES, body, ok, parse};
use crate::Comfy;
use crate::language::Language;
use crate::library::parameters::Exposed;
use crate::library::{Details, Entry};
use crate::runs::Values;
use crate::server::Freshness;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    id: String,
    parameters: Option<Object>,
    allow_paid: Option<bool>,
    delete_skill: Option<bool>,
    version: Option<usize>,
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
    struct Saved {
        id: Option<String>,
        #[serde(flatten)]
        details: Details,
    }
    let Saved { id, mut details } = parse(&routes::bytes(request, MAX_BODY_BYTES).await?)?;
    details.workflow.get_or_insert_default();
    details.parameters.get_or_insert_default();
    ok(json!({"workflow": comfy.library.save(id.as_deref().filter(|id| !id.is_empty()), details)?}))
}

pub async fn recognise(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        workflow: Value,
        #[serde(default)]
        parameters: Vec<Value>,
        #[serde(default)]
        expose: Vec<Exposed>,
    }
    let language = Language::of(&request);
    let Asked { workflow, parameters, expose } = body(request).await?;
    let prompt = Prompt::from_value(workflow).map_err(Error::invalid)?;
    let own = parameters.iter().filter_map(Parameter::read).collect();
    ok(json!({"parameters": comfy.recognise(&prompt, own, &expose, language).await?}))
}

pub async fn input_options(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Asked {
        class_type: String,
        input_key: String,
        parent_value: Option<Value>,
    }
    let Asked { class_type, input_key, parent_value } = body(request).await?;
    let definitions = comfy
        .server()
        .definitions(&[&class_type], Freshness::Fresh)
        .await
        .map_err(Error::upstream)?;
    let inputs = definitions.get(&class_type).map(|class| class.all_inputs()).unwrap_or_default();
    let Some((_, input)) = inputs.into_iter().find(|(name, _)| *name == input_key) else {
        return ok(json!({"options": []}));
    };
    let mut answer = json!({"options": input.options.as_deref().unwrap_or_default()});
    if let Some(child) = parent_value.and_then(|key| input.child(&key)) {
        answer["child"] = json!({
            "childInputKey": format!("{input_key}.{}", child.name), "options": child.options, "default": child.default_value(),
        });
    }
    if let Some(kind) = input.upload() {
        answer["upload"] = kind.into();
    }
    if let Some(kind) = input.number_kind() {
        let range = ["min", "max", "step"]
            .into_iter()
            .filter_map(|key| Some((key, input.config.get(key)?.clone())));
        answer["number"] = [("kind", kind.into())].into_iter().chain(range).collect();
    }
    ok(answer)
}

pub async fn refresh(comfy: &Comfy, request: Request) -> Result<Response> {
    let (parameters, changed) = comfy.refresh(&body::<Named>(request).await?.id).await?;
    ok(json!({"parameters": parameters, "changed": changed}))
}

pub async fn run(comfy: &Comfy, request: Request) -> Result<Response> {
    let Named { id, parameters, allow_paid, .. } = body(request).await?;
    let values = Values {
        parameters: parameters.unwrap_or_default(),
        allow_paid: allow_paid == Some(true),
        ..Values::default()
    };
    ok(super::jobs::start(comfy, comfy.library.draft(&*comfy.library.find(&id)?, "panel", values)?)
        .await?)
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
    ok(json!({"versions": id.map_or_else(|| library.deleted(), |id| library.versions(&id))?}))
}

pub async fn restore(comfy: &Comfy, request: Request) -> Result<Response> {
    let Named { id, version, .. } = body(request).await?;
    ok(json!({"workflow": comfy.library.restore(&id, version)?}))
}
