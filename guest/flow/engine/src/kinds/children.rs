//! The kinds that run a published workflow: once, for each item, or until it is done.
//!
//! They store nothing. After a crash they ask for the same children again, and get what is there.

use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::services::WORKFLOWS;
use super::{Action, Child, Done, Kind, Repeat, Setup, record};
use crate::binding::Key;
use crate::{Fault, Plan, json, schema};

pub fn kinds() -> Vec<Kind> {
    let results = json!({"results": {"type": "array", "items": {"type": "object"}}});
    let kinds = [
        Kind {
            output_schema: record(
                json!({"runId": {"type": "string"}, "outputs": {"type": "object"}}),
                &["runId", "outputs"],
            ),
            ..Kind::new(
                "core.subworkflow@1",
                "Runs a published workflow on its inputs. Requires workflow: id@revision.",
                once,
            )
        },
        Kind {
            input_schema: record(json!({"items": {"type": "array"}, "shared": {}}), &["items"]),
            output_schema: record(results, &["results"]),
            ..Kind::new(
                "core.foreach@1",
                "Runs one on {item, index, shared} for each item. A result is {index, runId, outputs}. Requires workflow: id@revision.",
                each,
            )
        },
        Kind {
            ports: &["success", "exhausted"],
            input_schema: record(json!({"state": {}}), &["state"]),
            output_schema: record(
                json!({"state": {}, "iterations": {"type": "integer"}}),
                &["state", "iterations"],
            ),
            ..Kind::new(
                "core.loop@1",
                "Runs one on {state, index} until its {state, done} says done. Requires workflow: id@revision.",
                repeat,
            )
        },
    ];
    let capabilities = &["workflowTemplates.getPublished", WORKFLOWS];
    kinds.into_iter().map(|kind| Kind { capabilities, repeat: Repeat::Reattach, ..kind }).collect()
}

/// `given` are the inputs that a container hands to each child.
fn find(
    id: &str,
    revision: u32,
    given: Option<&[&str]>,
    setup: &mut Setup,
) -> Option<std::rc::Rc<Plan>> {
    setup.need("workflow", &format!("{id}@{revision}"));
    let Some(plan) = setup.world.published(id, revision) else {
        // A revision can name only those that were published before it, so no longer cycle exists.
        return match id == setup.template_id {
            true => setup.refuse(
                "/revision",
                "SUBWORKFLOW_CYCLE",
                "A workflow cannot run itself. Use core.loop@1 with another one.",
            ),
            false => setup.refuse(
                "/templateId",
                "SUBWORKFLOW_NOT_FOUND",
                format!("{id} has no published revision {revision}. Publish it first."),
            ),
        };
    };
    setup.children.push(plan.clone());
    let required = json::parts(&plan.input_schema.json()["required"]).filter_map(Value::as_str);
    for name in required.filter(|name| given.is_some_and(|given| !given.contains(name))) {
        let message = format!(
            "{id} needs the input {name}, and gets only {}.",
            given.unwrap_or_default().join(", ")
        );
        setup.refuse::<()>("/templateId", "REQUIRED_BINDING_MISSING", message);
    }
    Some(plan)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Once {
    template_id: String,
    revision: u32,
}

fn once(config: Once, setup: &mut Setup) -> Option<Action> {
    let child = find(&config.template_id, config.revision, None, setup)?;
    setup.input_schema = child.input_schema.clone();
    setup.output_schema = record(
        json!({"runId": {"type": "string"}, "outputs": child.outline()}),
        &["runId", "outputs"],
    );
    Some(Action::call(config, |config, inputs, services| {
        Box::pin(async move {
            let Once { template_id, revision } = &*config;
            let (run_id, outputs) = services
                .child(Child { template_id, revision: *revision, index: 0, inputs })
                .await?;
            Ok(json!({"runId": run_id, "outputs": outputs}).into())
        })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Each {
    template_id: String,
    revision: u32,
    /// 4 by default.
    #[schemars(range(min = 1, max = 64))]
    max_concurrency: Option<usize>,
    /// 100 by default.
    #[schemars(range(min = 1, max = 10_000))]
    max_items: Option<usize>,
}

fn each(config: Each, setup: &mut Setup) -> Option<Action> {
    find(&config.template_id, config.revision, Some(&["item", "index", "shared"]), setup)?;
    Some(Action::call(config, |config, inputs, services| {
        Box::pin(async move {
            let Each { template_id, revision, max_concurrency, max_items } = &*config;
            let unfit = || {
                Fault::new(
                    "NODE_INPUT_INVALID",
                    format!("items must be an array, not {}.", json::type_of(&inputs["items"])),
                )
            };
            let (items, limit) =
                (inputs["items"].as_array().ok_or_else(unfit)?, max_items.unwrap_or(100));
            if items.len() > limit {
                let message = format!(
                    "There are {} items, and maxItems is {limit}. Raise it, or pass fewer.",
                    items.len()
                );
                return Err(Fault::new("FOREACH_ITEM_LIMIT", message).into());
            }
            let children = stream::iter(items).enumerate().map(async |(index, item)| {
                let mut given = json!({"item": item, "index": index});
                if let Some(shared) = inputs.get("shared") {
                    given["shared"] = shared.clone();
                }
                (
                    index,
                    services
                        .child(Child { template_id, revision: *revision, index, inputs: given })
                        .await,
                )
            });
            let mut finished = children.buffer_unordered(max_concurrency.unwrap_or(4)).enumerate();
            let mut results = vec![Value::Null; items.len()];
            while let Some((count, (index, child))) = finished.next().await {
                let (run_id, outputs) = child?;
                results[index] = json!({"index": index, "runId": run_id, "outputs": outputs});
                services.progress(count + 1, Some(items.len()));
            }
            Ok(Value::from_iter([("results", results)]).into())
        })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Loop {
    template_id: String,
    revision: u32,
    #[schemars(range(min = 1, max = 1000))]
    max_iterations: usize,
}

fn repeat(config: Loop, setup: &mut Setup) -> Option<Action> {
    let outputs =
        find(&config.template_id, config.revision, Some(&["state", "index"]), setup)?.outline();
    if ["state", "done"]
        .iter()
        .any(|name| schema::part(&outputs, &Key::Name((*name).into())).is_none())
    {
        return setup.refuse(
            "/templateId",
            "NODE_CONFIG_INVALID",
            "A loop's workflow must have the outputs state and done.",
        );
    }
    Some(Action::call(config, |config, mut inputs, services| {
        Box::pin(async move {
            let Loop { template_id, revision, max_iterations } = &*config;
            let (mut state, mut iterations, mut is_done) = (inputs["state"].take(), 0, false);
            while !is_done && iterations < *max_iterations {
                let inputs = json!({"state": state, "index": iterations});
                let (_, mut outputs) = services
                    .child(Child { template_id, revision: *revision, index: iterations, inputs })
                    .await?;
                (state, is_done) = (outputs["state"].take(), json::is_truthy(&outputs["done"]));
                iterations += 1;
                services.progress(iterations, None);
            }
            let port = if is_done { "success" } else { "exhausted" };
            Ok(Done { port, output: json!({"state": state, "iterations": iterations}) })
        })
    }))
}
