//! The kinds that call a tool, an agent or the model.

use futures::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::services::{AGENTS, MODEL, TOOLS};
use super::{Action, Done, Kind, Prompt, Repeat, Setup, Stop, record};
use crate::{Fault, Object, Schema, json};

pub fn kinds() -> Vec<Kind> {
    vec![
        Kind {
            capabilities: &[TOOLS],
            repeat: Repeat::Unsafe,
            output_schema: record(json!({"result": {}}), &["result"]),
            ..Kind::new(
                "dsh.tool@1",
                "Calls a tool with its inputs as the arguments. Requires tool: the name.",
                tool,
            )
        },
        Kind {
            capabilities: &[MODEL],
            output_schema: llm_output(None),
            ..Kind::new(
                "dsh.llm@1",
                "One call of the model, without tools. Its inputs follow the prompt as JSON.",
                llm,
            )
        },
        Kind {
            capabilities: &[AGENTS],
            repeat: Repeat::Unsafe,
            output_schema: agent_output(None),
            ..Kind::new(
                "dsh.agent@1",
                "Hands a task to a subagent. Its inputs follow the prompt as JSON.",
                agent,
            )
        },
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tool {
    name: String,
}

fn tool(Tool { name }: Tool, setup: &mut Setup) -> Option<Action> {
    setup.need("tool", &name);
    setup.input_schema = find_tool(&name, "/name", setup)?;
    Some(Action::call(name, |name, arguments, services| {
        async move { Ok(Value::from_iter([("result", services.tool(&name, arguments).await?)]).into()) }.boxed_local()
    }))
}

fn find_tool(name: &str, pointer: &str, setup: &mut Setup) -> Option<Schema> {
    setup.tools.push(name.into());
    if name.starts_with("workflow_") {
        return setup.refuse(
            pointer,
            "UNKNOWN_TOOL",
            "A node cannot call the workflow_* tools. Use core.subworkflow@1.",
        );
    }
    let unknown =
        || format!("There is no tool {name} here. workflow_nodes_list has those that there are.");
    setup.world.tool(name).or_else(|| setup.refuse(pointer, "UNKNOWN_TOOL", unknown()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Llm {
    #[schemars(length(min = 1))]
    prompt: String,
    system: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    #[schemars(range(min = 1))]
    max_tokens: Option<u32>,
    /// The reply must be JSON of this schema, and becomes `structured`.
    output_schema: Option<Object>,
}

fn llm_output(reply: Option<&Schema>) -> Schema {
    record(json!({"text": {"type": "string"}, "structured": structured(reply)}), &["text"])
}

fn llm(mut config: Llm, setup: &mut Setup) -> Option<Action> {
    let reply = reply_schema(config.output_schema.take(), setup)?;
    setup.output_schema = llm_output(reply.as_ref());
    Some(Action::call((config, reply), |configured, inputs, services| {
        Box::pin(async move {
            let (Llm { prompt, system, provider, model, max_tokens, .. }, reply) = &*configured;
            let [system, provider, model] = [system, provider, model].map(Clone::clone);
            let text = full_prompt(prompt, &inputs, reply.as_ref());
            let text = services
                .model(Prompt { text, system, provider, model, max_tokens: *max_tokens })
                .await?;
            with_structured(json!({"text": text}), &text, reply.as_ref())
        })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Agent {
    #[schemars(length(min = 1))]
    prompt: String,
    label: Option<String>,
    /// The reply must be JSON of this schema, and becomes `structured`.
    output_schema: Option<Object>,
    max_depth: Option<u32>,
}

fn agent_output(reply: Option<&Schema>) -> Schema {
    let properties = json!({"runId": {"type": "string"}, "content": {"type": "array"}, "structured": structured(reply)});
    record(properties, &["runId", "content"])
}

fn agent(mut config: Agent, setup: &mut Setup) -> Option<Action> {
    let reply = reply_schema(config.output_schema.take(), setup)?;
    setup.output_schema = agent_output(reply.as_ref());
    let tool = find_tool(&setup.world.agent_tool(), "", setup)?;
    if config.max_depth.is_some() && tool.json()["properties"].get("maxDepth").is_none() {
        let message = "This host's agent tool takes no maxDepth. The host's own limit holds.";
        setup.found.push(setup.place.inside("/maxDepth").warning("NODE_CONFIG_INVALID", message));
    }
    Some(Action::call((config, reply), |configured, inputs, services| {
        Box::pin(async move {
            let (Agent { prompt, label, max_depth, .. }, reply) = &*configured;
            let (label, prompt) = (
                label.as_deref().unwrap_or("A workflow's step"),
                full_prompt(prompt, &inputs, reply.as_ref()),
            );
            let (run_id, content) = services.agent(label, prompt, *max_depth).await?;
            let texts = content.iter().filter(|block| block["type"] == "text");
            let text: String = texts.filter_map(|block| block["text"].as_str()).collect();
            with_structured(json!({"runId": run_id, "content": content}), &text, reply.as_ref())
        })
    }))
}

fn reply_schema(written: Option<Object>, setup: &mut Setup) -> Option<Option<Schema>> {
    let schema = written.map(|it| Schema::new(it.into()));
    match schema.as_ref().and_then(Schema::defect) {
        Some(defect) => setup.refuse("/outputSchema", "WORKFLOW_SCHEMA_INVALID", defect),
        None => Some(schema),
    }
}

/// With an id of its own, a schema's references still work inside another.
fn structured(reply: Option<&Schema>) -> Value {
    let mut schema = reply.map_or(json!({}), |it| it.json().clone());
    if reply.is_some() && schema.get("$id").is_none() {
        schema["$id"] = "urn:flow:reply".into();
    }
    schema
}

fn full_prompt(prompt: &str, inputs: &Value, reply: Option<&Schema>) -> String {
    let inputs =
        json::parts(inputs).next().map(|_| format!("\n\nInputs:\n{}", json::canonical(inputs)));
    let shape = reply.map(|it| {
        format!("\n\nReply with nothing but JSON of this schema:\n{}", json::canonical(it.json()))
    });
    [prompt.into()].into_iter().chain(inputs).chain(shape).collect()
}

/// The output's schema then checks the reply.
fn with_structured(mut output: Value, text: &str, reply: Option<&Schema>) -> Result<Done, Stop> {
    if reply.is_some() {
        let fenced = text.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```"));
        let json = fenced
            .map_or(text, |inside| inside.trim_start_matches(|it: char| it.is_ascii_alphabetic()));
        output["structured"] = serde_json::from_str(json).map_err(|error| {
            let message =
                format!("The reply is not JSON: {error}. A retry policy would ask again.");
            Fault::new("NODE_OUTPUT_EXPECTATION_FAILED", message)
        })?;
    }
    Ok(output.into())
}
