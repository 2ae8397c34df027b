//! `comfyui_workflow`.

use std::rc::Rc;

use comfyui_graph::{Extraction, Object};
use dsh_wasm_sdk::{Audience, Call, Effects, Error, Output, Result, Tool, bail};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::wait::{self, Options};
use super::{RUN_TIME_LIMIT, listing, page, preview, skill};
use crate::Comfy;
use crate::language::Language;
use crate::library::capture::{Extract, base_name};
use crate::library::{Details, Entry, entry};
use crate::runs::{Values, bullets};
use crate::workflow::Given;

const VERSIONS_PAGE: usize = 50;

const DESCRIPTION: &str = "The user's library of ready workflows; start here. list: workflows with their \
parameters, ComfyUI's canvases and the load area. run: by id. skill: read its guidance first, if it has any. \
save: add one of template, canvas, file, workflow (as in comfyui_run), or with id rename or change one; parameters become \
defaults. extract: save a canvas's flows. refresh: update options. restore: undo the last change or a delete, or go back to one of its versions. get: its long JSON.";

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Run,
    Skill,
    Save,
    Extract,
    Refresh,
    Delete,
    Versions,
    Restore,
    Get,
}

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Sync,
    Async,
    All,
    Split,
    Main,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: Action,
    /// A workflow's id or name.
    id: Option<String>,
    /// list: words to find.
    query: Option<String>,
    offset: Option<usize>,
    /// As in comfyui_run.
    parameters: Option<Object>,
    count: Option<usize>,
    allow_paid: Option<bool>,
    dry_run: Option<bool>,
    /// run: sync, async. extract: all, split, main.
    mode: Option<Mode>,
    #[schemars(range(min = 5000, max = 3_600_000))]
    timeout_ms: Option<u64>,
    name: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
    template: Option<String>,
    canvas: Option<String>,
    file: Option<String>,
    #[schemars(with = "Option<Object>")]
    workflow: Option<Box<RawValue>>,
    flow: Option<usize>,
    version: Option<usize>,
}

pub fn tool() -> Tool<Comfy> {
    Tool::new("comfyui_workflow", "Use the library", workflow)
        .description(DESCRIPTION)
        .effects(Effects::OPEN_WORLD)
        .time_limit(RUN_TIME_LIMIT)
}

async fn workflow(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments {
        action,
        id,
        name,
        description,
        tags,
        template,
        canvas,
        file,
        workflow,
        flow,
        mode,
        ..
    } = arguments;
    let (given, offset) =
        (Given { template, canvas, file, workflow }, arguments.offset.unwrap_or_default());
    let values = Values {
        parameters: arguments.parameters.unwrap_or_default(),
        allow_paid: arguments.allow_paid == Some(true),
        ..Values::default()
    };
    let (library, named) = (&comfy.library, id.as_deref().or(name.as_deref()));
    let wanted =
        named.ok_or_else(|| Error::new("This action needs an id, which the action list gives."));
    match action {
        Action::List => {
            listing::list(comfy, arguments.query.as_deref().or(named).unwrap_or_default(), offset)
                .await
        }
        Action::Run => {
            let mode = match mode {
                None | Some(Mode::Sync) => wait::Mode::Sync,
                Some(Mode::Async) => wait::Mode::Async,
                Some(_) => bail!("The mode of a run is sync or async."),
            };
            let entry = library.find(wanted?)?;
            let draft = library.draft(&entry, "workflow-tool", values)?;
            if arguments.dry_run == Some(true) {
                return preview::dry_run(comfy, draft, call).await;
            }
            comfy.packs.check_gate(&entry, call)?;
            let options = Options {
                mode: Some(mode),
                timeout_ms: arguments.timeout_ms,
                count: arguments.count,
            };
            wait::launch(comfy, draft, options, call).await?.wrapped(|result| {
                let key = if result["kind"] == "background" { "background" } else { "result" };
                json!({"action": "run", "id": entry.id, "workflowName": entry.name, key: result})
            })
        }
        Action::Skill => skill::disclose(comfy, &*library.find(wanted?)?, call),
        Action::Save => {
            let old = id.map(|id| library.find(&id)).transpose()?;
            save(
                comfy,
                old,
                given,
                Values { flow, ..values },
                Details { name, description, tags, ..Details::default() },
                call,
            )
            .await
        }
        Action::Extract => extract(comfy, given, mode, call).await,
        Action::Refresh => {
            let entry = library.find(wanted?)?;
            let (parameters, changed) = comfy.refresh(&entry.id).await?;
            let names = if changed.is_empty() { "none".into() } else { changed.join(", ") };
            Output::text(format!("{} has {} parameters. Changed: {names}.", entry.name, parameters.len())).structured(
                &json!({"action": "refresh", "id": entry.id, "name": entry.name, "parameterCount": parameters.len(), "changed": changed}),
            )
        }
        Action::Delete => {
            let entry = library.find(wanted?)?;
            library.remove(&entry)?;
            Output::text(format!(
                "Deleted {}. The action restore with id {} brings it back.",
                entry.name, entry.id
            ))
            .structured(&json!({"action": "delete", "id": entry.id, "name": entry.name}))
        }
        Action::Versions => {
            let versions =
                named.map_or_else(|| library.deleted(), |wanted| library.versions(wanted))?;
            let (shown, more) = page(&versions, offset, VERSIONS_PAGE);
            let heading = format!(
                "{} {}.",
                versions.len(),
                if named.is_some() { "earlier versions" } else { "deleted workflows" }
            );
            let lines = shown.iter().map(|it| {
                format!(
                    "- version {} of {} (id {}), {} {}",
                    it.version, it.name, it.id, it.reason, it.until
                )
            });
            Output::text(
                [heading].into_iter().chain(lines).chain(more).collect::<Vec<_>>().join("\n"),
            )
            .structured(&json!({"action": "versions", "total": versions.len(), "versions": shown}))
        }
        Action::Restore => {
            stored(comfy, "restore", &[library.restore(wanted?, arguments.version)?], &[])
        }
        Action::Get => get(&*library.find(wanted?)?, offset, call),
    }
}

/// With `old` and nothing `given`, only its details and defaults change.
async fn save(
    comfy: &Comfy,
    old: Option<Rc<Entry>>,
    given: Given,
    values: Values,
    mut details: Details,
    call: &Call,
) -> Result<Output> {
    let draft = match &old {
        Some(_) if given.is_none() && values.parameters.is_empty() => None,
        Some(old) if given.is_none() => Some(comfy.library.draft(old, "workflow-tool", values)?),
        _ => {
            let (draft, saved) = given.read(values, &comfy.server(), call).await?;
            details.source = Some(if saved.is_some() { "comfyui" } else { "user" }.into());
            details.comfyui_file = saved;
            if old.is_none() {
                details.name.get_or_insert_with(|| base_name(&draft.origin));
            }
            Some(draft)
        }
    };
    let mut warnings = Vec::new();
    if let Some(draft) = draft {
        let captured;
        (captured, warnings) = comfy.capture(draft, Language::English, Some(call)).await?;
        (details.workflow, details.parameters, details.canvas_hash) =
            (captured.workflow, captured.parameters, captured.canvas_hash);
    }
    let (id, name) =
        (old.as_ref().map(|old| old.id.as_str()), details.name.as_deref().map(str::trim));
    let is_namesake = |other: &&Rc<Entry>| {
        Some(other.name.as_str()) == name && old.as_ref().is_none_or(|old| old.name != other.name)
    };
    if let Some(other) = comfy.library.search("")?.iter().find(is_namesake) {
        bail!(
            "Nothing was saved: the library has a workflow {}. Choose another name, or pass id {} to replace it.",
            other.name,
            other.id
        );
    }
    stored(comfy, "save", &[comfy.library.save(id, details)?], &warnings)
}

async fn extract(comfy: &Comfy, given: Given, mode: Option<Mode>, call: &Call) -> Result<Output> {
    let (draft, comfyui_file) = given.read(Values::default(), &comfy.server(), call).await?;
    let (analysis, _) = comfy.analyse(&draft.workflow).await?;
    let mode = match mode {
        Some(Mode::Split) => Extraction::Split,
        Some(Mode::Main) => Extraction::Main,
        Some(Mode::All) => Extraction::All,
        None if analysis.components.len() < 2 => Extraction::All,
        _ => {
            let flows: Vec<_> = analysis.components.iter().map(preview::describe_flow).collect();
            let heading = "Nothing was saved. Ask the user for a mode: all (one workflow), split (one for each flow) or main (flow 1 alone). The flows:";
            return Err(Error::new(bullets(heading, &flows)));
        }
    };
    let canvas = Extract { draft, comfyui_file, language: Language::English };
    let (saved, warnings) = comfy.extract(&canvas, &analysis, mode).await?;
    stored(comfy, "extract", &saved, &warnings)
}

/// The answer of an action that wrote these workflows.
fn stored(
    comfy: &Comfy,
    action: &str,
    entries: &[Rc<Entry>],
    warnings: &[String],
) -> Result<Output> {
    let (described, more) = listing::describe(comfy, entries, 0);
    let mut lines =
        vec![if action == "restore" { "It is back as it was:" } else { "Saved:" }.to_owned()];
    lines.extend(described.iter().map(|(text, _)| text.clone()));
    lines.extend(more.map(|_| "The action list gives the others.".into()));
    lines.extend((!warnings.is_empty()).then(|| bullets("Before it runs, check these:", warnings)));
    let saved: Vec<_> = described.into_iter().map(|(_, value)| value).collect();
    let warnings = &warnings[..warnings.len().min(crate::runs::MAX_LISTED)];
    let result = json!({"action": action, "id": entries[0].id, "name": entries[0].name, "saved": saved, "warnings": warnings});
    Output::text(lines.join("\n")).structured(&result)
}

/// A model gets a long one in parts, as text alone.
fn get(entry: &Entry, offset: usize, call: &Call) -> Result<Output> {
    let fields = entry.fields()?;
    let mut result = json!({
        "action": "get", "id": entry.id, "name": entry.name, "description": entry.description,
        "parameters": entry::parameters(&fields), "workflow": fields.get("workflow"),
    });
    if call.audience() == Audience::Person {
        return Output::text(format!("{result:#}")).structured(&result);
    }
    let (text, more) = super::part(&result.to_string(), offset);
    if more.is_some() || offset > 0 {
        (result["parameters"], result["workflow"], result["part"]) =
            (Value::Null, Value::Null, text.as_str().into());
        result["hint"] = json!(more);
    }
    Output::text([text].into_iter().chain(more).collect::<Vec<_>>().join("\n")).structured(&result)
}
