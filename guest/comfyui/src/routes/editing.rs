//! What the page's library, editor and run form ask, so that none of the plugin's rules is in the page.

use std::collections::HashMap;

use comfyui_graph::{Object, Parameter, Problem, Prompt};
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::workflows::Named;
use super::{body, ok};
use crate::Comfy;
use crate::language::Language;
use crate::library::parameters::Exposed;
use crate::library::{Entry, entry};
use crate::server::Freshness;

/// Those that the editor offers. They come first among the tags.
const USUAL_TAGS: [&str; 7] =
    ["图生图", "文生图", "文生视频", "图生视频", "参考生视频", "文生音频", "参考生音频"];

#[derive(Serialize, JsonSchema)]
pub struct Summaries {
    /// Newest first.
    workflows: Vec<Summary>,
    /// Of the whole library, each with its count.
    tags: Vec<(String, usize)>,
    problems: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    id: String,
    name: String,
    description: String,
    tags: Vec<String>,
    updated_at: String,
    parameter_count: usize,
    has_skill: bool,
    require_skill: bool,
}

impl From<&Entry> for Summary {
    fn from(entry: &Entry) -> Self {
        Self {
            id: entry.id.clone(),
            name: entry.name.clone(),
            description: entry.description.clone(),
            tags: entry.tags.clone(),
            updated_at: entry.updated_at.clone(),
            parameter_count: entry.parameter_count,
            has_skill: entry.skill_dir.is_some(),
            require_skill: entry.require_skill,
        }
    }
}

pub async fn summaries(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        query: Option<String>,
        tag: Option<String>,
    }
    let (Query { query, tag }, all) = (routes::query(&request)?, comfy.library.search("")?);
    let mut counts: HashMap<&str, usize> = USUAL_TAGS.into_iter().map(|tag| (tag, 0)).collect();
    all.iter().flat_map(|entry| &entry.tags).for_each(|tag| *counts.entry(tag).or_default() += 1);
    let mut tags: Vec<_> = counts.into_iter().map(|(tag, count)| (tag.to_owned(), count)).collect();
    tags.sort_by_cached_key(|(tag, count)| {
        (
            USUAL_TAGS.iter().position(|it| it == tag).unwrap_or(usize::MAX),
            usize::MAX - count,
            tag.clone(),
        )
    });
    let mut found = comfy.library.newest(&query.unwrap_or_default())?;
    found.retain(|entry| tag.as_ref().is_none_or(|tag| tag.is_empty() || entry.tags.contains(tag)));
    let workflows = found.iter().map(|entry| entry.as_ref().into()).collect();
    ok(Summaries { workflows, tags, problems: comfy.library.problem().into_iter().collect() })
}

#[derive(Serialize, JsonSchema)]
pub struct Item {
    #[serde(flatten)]
    summary: Summary,
    parameters: Vec<Parameter>,
    workflow: Value,
}

pub async fn item(comfy: &Comfy, request: Request) -> Result<Response> {
    let entry = comfy.library.find(&routes::query::<Named>(&request)?.id)?;
    let mut fields = entry.fields()?;
    let parameters = entry::parameters(&fields).iter().filter_map(Parameter::salvage).collect();
    ok(Item {
        summary: entry.as_ref().into(),
        parameters,
        workflow: fields.remove("workflow").unwrap_or_default(),
    })
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    /// By the name of their parameter, and the others under `""`.
    problems: HashMap<String, Vec<String>>,
    notes: Vec<String>,
    /// It has nodes that cost money.
    paid: bool,
    /// The value that each parameter would have.
    values: Object,
}

/// What a run with these values would meet.
pub async fn check(comfy: &Comfy, request: Request) -> Result<Response> {
    let named: Named = body(request).await?;
    let mut draft =
        comfy.library.draft(&*comfy.library.find(&named.id)?, "panel", named.values())?;
    let prepared = comfy.prepare(&mut draft, Freshness::Cached, None).await?;
    let plan = &prepared.plan;
    // A problem starts with its parameter's name, or with its node and input.
    let starts = plan.parameters.iter().flat_map(|parameter| {
        let node = plan.prompt.nodes.get(&parameter.node_id);
        let place = node.map(|node| {
            Problem::new(&parameter.node_id, node, &parameter.input_key, String::new()).to_string()
        });
        [format!("{}: ", parameter.name)]
            .into_iter()
            .chain(place)
            .map(|start| (start, parameter.name.as_str()))
    });
    let (starts, mut problems): (Vec<_>, HashMap<_, Vec<_>>) = (starts.collect(), HashMap::new());
    for problem in prepared.problems() {
        let own =
            starts.iter().find_map(|(start, name)| Some((*name, problem.strip_prefix(start)?)));
        let (name, message) = own.unwrap_or(("", &problem));
        problems.entry(name.into()).or_default().push(message.into());
    }
    ok(Checked { problems, paid: prepared.is_paid, values: plan.values(), notes: prepared.notes })
}

#[derive(Serialize, JsonSchema)]
pub struct Recognised {
    parameters: Vec<Parameter>,
    /// Those that could become parameters too.
    inputs: Vec<OtherInput>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OtherInput {
    node_id: String,
    title: String,
    input_key: String,
}

pub async fn recognise(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        workflow: Value,
        #[serde(default)]
        parameters: Vec<Value>,
        expose: Option<Vec<Exposed>>,
    }
    let language = Language::of(&request);
    let Asked { workflow, parameters, expose } = body(request).await?;
    let prompt = Prompt::from_value(workflow).map_err(Error::invalid)?;
    let own = parameters.iter().filter_map(Parameter::salvage).collect();
    let parameters = comfy.recognise(&prompt, own, expose.as_deref(), language).await?;
    let inputs = comfyui_graph::other_inputs(&parameters, &prompt).map(|(id, input)| {
        let node = &prompt.nodes[id];
        OtherInput {
            node_id: id.into(),
            title: node.title().unwrap_or(&node.class_type).into(),
            input_key: input.into(),
        }
    });
    ok(Recognised { inputs: inputs.collect(), parameters })
}

#[derive(Default, Serialize, JsonSchema)]
pub struct InputOptions {
    options: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    child: Option<ChildOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload: Option<&'static str>,
    /// `kind`, `min`, `max` and `step`.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<Object>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ChildOptions {
    child_input_key: String,
    options: Vec<Value>,
    default: Option<Value>,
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
        return ok(InputOptions::default());
    };
    let range = ["min", "max", "step"]
        .into_iter()
        .filter_map(|key| Some((key.into(), input.config.get(key)?.clone())));
    ok(InputOptions {
        options: input.options.clone().unwrap_or_default(),
        child: parent_value.and_then(|key| input.child(&key)).map(|child| ChildOptions {
            child_input_key: format!("{input_key}.{}", child.name),
            options: child.options.clone().unwrap_or_default(),
            default: child.default_value(),
        }),
        upload: input.upload(),
        number: input
            .number_kind()
            .map(|kind| [("kind".into(), kind.into())].into_iter().chain(range).collect()),
    })
}
