//! What `comfyui_run` answers when it is told to queue nothing.

use comfyui_graph::{Flow, Parameter, Purpose};
use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Audience, Call, Error, Output, Result, bail};
use serde_json::{Value, json};

use crate::Comfy;
use crate::routes::Conversion;
use crate::runs::{Draft, MAX_LISTED, Prepared, Tracker, bullets};
use crate::server::Freshness;

const MAX_PARAMETERS: usize = 60;
/// A longer list is left out. `comfyui_object_info` pages through it.
const MAX_OPTIONS: usize = 24;
const MAX_DEFAULT_BYTES: usize = 240;
const MAX_PROMPT_BYTES_FOR_MODEL: usize = 60_000;
/// A dry run adds this key to a parameter whose value would not be its default.
const IN_THIS_RUN: &str = "inThisRun";

/// Of a batch it shows the first run.
pub async fn dry_run(comfy: &Comfy, draft: Draft, call: &Call) -> Result<Output> {
    let (_, mut draft) = super::batch::expand(draft, None)?.swap_remove(0);
    let prepared = comfy.prepare(&mut draft, Freshness::Fresh, Some(call)).await?;
    let (mut problems, plan) = (prepared.problems(), prepared.plan);
    let others = comfyui_graph::other_inputs(&plan.parameters, &plan.prompt).take(MAX_PARAMETERS);
    let others = others.map(|(node, input)| {
        format!("{node}.{input} = {}", cut(&plan.prompt.nodes[node].inputs[input].to_string(), 40))
    });
    let others: Vec<_> = others.collect();
    let parameters = plan.parameters.into_iter().take(MAX_PARAMETERS).map(|mut it| {
        let is_drawn = it.random && !draft.values.parameters.contains_key(&it.name);
        let used =
            plan.prompt.nodes.get(&it.node_id).and_then(|node| node.inputs.get(&it.input_key));
        let used = used.filter(|used| !is_drawn && !used.is_array() && **used != it.default);
        it.rest.extend(used.map(|used| (IN_THIS_RUN.into(), used.clone())));
        shortened(it)
    });
    let parameters: Vec<_> = parameters.collect();
    let flows =
        plan.analysis.map(|it| it.components).filter(|flows| flows.len() > 1).unwrap_or_default();

    let mut lines = vec!["Nothing was queued. Parameters:".to_owned()];
    lines.extend(parameters.iter().map(|it| format!("- {}", describe(it))));
    lines.extend(
        (!others.is_empty())
            .then(|| format!("Other inputs that can be passed: {}", others.join(", "))),
    );
    if !flows.is_empty() {
        lines.push(bullets(
            "All these flows run, unless flow names one:",
            &flows.iter().map(describe_flow).collect::<Vec<_>>(),
        ));
    }
    lines.push(if problems.is_empty() {
        "No problem was found.".into()
    } else {
        bullets("Problems:", &problems)
    });
    lines.extend(prepared.notes.iter().cloned());

    let flows = flows
        .iter()
        .take(MAX_LISTED)
        .map(|it| json!({"index": it.index, "size": it.size, "groups": it.groups}));
    let ok = problems.is_empty();
    problems.truncate(MAX_LISTED);
    let result = json!({"kind": "dry-run", "ok": ok, "parameters": parameters, "otherInputs": others, "problems": problems, "notes": prepared.notes, "flows": flows.collect::<Vec<_>>()});
    Output::text(lines.join("\n")).structured(&result)
}

/// The text is the prompt alone, so that it can be sent to a file. Seeds stay as they were saved.
pub async fn convert(tracker: &Tracker, mut draft: Draft, call: &Call) -> Result<Output> {
    draft.values.purpose = Purpose::Convert;
    let Prepared { mut plan, definitions, .. } = tracker.prepare(&draft, Freshness::Fresh).await?;
    if !plan.mistakes.is_empty() {
        return Err(Error::new(bullets("Mend these and convert again:", &plan.mistakes)));
    }
    let problems = plan.packs.name_in(comfyui_graph::check(&plan.prompt, &definitions));
    // A file has no other place for them.
    for warning in &plan.warnings {
        let nodes = &mut plan.prompt.nodes;
        if let Some((_, node)) =
            nodes.get_index_mut(nodes.get_index_of(&warning.node).unwrap_or_default())
        {
            let listed = node.rest.entry("_warnings".into()).or_insert(json!([])).as_array_mut();
            listed.into_iter().for_each(|listed| listed.push(warning.to_string().into()));
        }
    }
    let result = Conversion {
        ok: true,
        prompt: plan.prompt,
        warnings: plan.warnings,
        problems,
        extraction: None,
    };
    let text = serde_json::to_string_pretty(&result.prompt)?;
    if call.audience() == Audience::Model && text.len() > MAX_PROMPT_BYTES_FOR_MODEL {
        bail!(
            "The prompt has {} bytes, too many for a conversation. Use dry_run, and set inputs by name.",
            text.len()
        );
    }
    Output::text(text).structured(&result)
}

pub fn shortened(mut parameter: Parameter) -> Parameter {
    parameter.id.clear();
    for value in [&mut parameter.default].into_iter().chain(parameter.rest.get_mut(IN_THIS_RUN)) {
        if let Value::String(text) = value
            && text.len() > MAX_DEFAULT_BYTES
        {
            *text = format!("{}…", &text[..text.floor_char_boundary(MAX_DEFAULT_BYTES)]);
        }
    }
    let is_listed = parameter.upload.is_none();
    if let Some(options) = parameter.options.take_if(|it| !is_listed || it.len() > MAX_OPTIONS) {
        parameter.rest.insert("optionsTotal".into(), options.len().into());
    }
    parameter
}

pub fn describe(parameter: &Parameter) -> String {
    let Parameter { name, default, node_id, input_key, .. } = parameter;
    let loader = parameter.upload.as_ref().map(|kind| format!("{kind} file"));
    let mut facts = vec![
        parameter.number_kind.clone().or(loader).unwrap_or_else(|| parameter.kind.clone()),
        format!("{node_id}.{input_key}"),
    ];
    facts.extend(parameter.random.then(|| "random unless given".into()));
    facts.extend(
        parameter.options.clone().map(|options| format!("one of {}", Value::from(options))),
    );
    facts.extend(parameter.rest.get("description").and_then(Value::as_str).map(|it| cut(it, 200)));
    let used = parameter.rest.get(IN_THIS_RUN);
    facts.extend(used.map(|_| format!("by default {default}")));
    format!("{name} = {} ({})", used.unwrap_or(default), facts.join(", "))
}

pub fn describe_flow(flow: &Flow) -> String {
    let about = if flow.groups.is_empty() { &flow.node_types } else { &flow.groups };
    format!("flow {}: {} nodes ({})", flow.index, flow.size, about[..about.len().min(4)].join(", "))
}
