//! The tools for templates.

use dsh_wasm_sdk::{Call, Effects, Error, Output, Result, Tool};
use flow_engine::{Object, diff};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{answer, said, tool};
use crate::Flow;
use crate::catalogue::Catalogue;
use crate::library::{Expected, Saved, read};

pub fn tools() -> Vec<Tool<Flow>> {
    let reading = [
        tool(
            "workflow_nodes_list",
            "List the kinds of node, and the tools that nodes can call",
            nodes,
        ),
        tool("workflow_list", "List saved workflows, or read a published revision", list),
        tool("workflow_draft_read", "Read a draft", async |flow, it: Read, _| {
            answer(&flow.library.draft(&it.id)?, it.offset.unwrap_or(0))
        }),
        tool(
            "workflow_validate",
            "Find all problems of a template",
            async |flow, it: Given, call| {
                answer(&catalogue(flow, call).await?.validate(it.template.get())?, 0)
            },
        ),
        tool("workflow_draft_validate", "Find all problems of a draft", validate),
        tool("workflow_diff", "Compare a draft with a template", async |flow, it: Compare, _| {
            answer(
                &diff::between(&flow.library.draft(&it.id)?.template, &read(it.candidate.get())?),
                0,
            )
        }),
    ];
    let writing = [
        tool("workflow_draft_create", "Save a new draft", async |flow, it: Given, _| saved(flow.library.save(read(it.template.get())?, None, None)?))
            .description("Save a new draft of a workflow. It may be invalid. Load the skill workflow-builder first: it has the format."),
        tool("workflow_draft_update", "Replace a draft, unless it has changed since you read it", update),
        tool("workflow_draft_import", "Save a draft from JSON or YAML text", import),
        tool("workflow_publish", "Publish a valid draft as a revision that never changes", publish).effects(Effects::IDEMPOTENT),
    ];
    reading.into_iter().map(|tool| tool.effects(Effects::READ_ONLY)).chain(writing).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nodes {
    /// Text in a tool's name or description.
    query: Option<String>,
    /// Of tools, 40 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    query: Option<String>,
    id: Option<String>,
    revision: Option<u32>,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    id: String,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Given {
    #[schemars(with = "Object")]
    template: Box<RawValue>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Compare {
    id: String,
    #[schemars(with = "Object")]
    candidate: Box<RawValue>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Update {
    id: String,
    expected_revision: u32,
    /// The draft's contentHash.
    expected_hash: Option<String>,
    #[schemars(with = "Object")]
    template: Box<RawValue>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Import {
    template_json: Option<String>,
    /// In place of templateJson: a file in the workspace.
    file: Option<String>,
    /// To replace a draft.
    expected_revision: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Publish {
    id: String,
    expected_revision: u32,
    expected_hash: Option<String>,
}

async fn catalogue<'a>(flow: &'a Flow, call: &Call) -> Result<Catalogue<'a>> {
    Catalogue::of(&flow.library, &call.principal().await?).await
}

/// The model has the template already.
fn saved(draft: Saved) -> Result<Output> {
    said(&json!(draft.stamp).to_string(), 0, &draft)
}

async fn nodes(flow: &Flow, Nodes { query, limit }: Nodes, call: &Call) -> Result<Output> {
    let (catalogue, mut limit) = (catalogue(flow, call).await?, limit.unwrap_or(40));
    loop {
        let listing = json!(catalogue.list(query.as_deref(), limit));
        if limit <= 1 || listing.to_string().len() <= super::MAX_TEXT_BYTES {
            return answer(&listing, 0);
        }
        limit = listing["tools"].as_array().map_or(0, |tools| tools.len() * 3 / 4);
    }
}

async fn list(flow: &Flow, List { query, id, revision, offset }: List, _: &Call) -> Result<Output> {
    let found = match (id, revision) {
        (Some(id), Some(revision)) => json!(flow.library.revision(&id, revision)?),
        (Some(id), None) => json!({"workflows": [flow.library.entry(&id)?]}),
        (None, None) => json!({"workflows": flow.library.list(query.as_deref())?}),
        (None, Some(_)) => return Err(Error::invalid("revision needs id.")),
    };
    answer(&found, offset.unwrap_or(0))
}

async fn validate(flow: &Flow, Named { id }: Named, call: &Call) -> Result<Output> {
    let (catalogue, draft) = (catalogue(flow, call).await?, flow.library.draft(&id)?);
    answer(
        &json!({"revision": draft.stamp.revision, "diagnostics": catalogue.compile(&draft.template).diagnostics}),
        0,
    )
}

async fn update(flow: &Flow, update: Update, _: &Call) -> Result<Output> {
    let expected =
        Expected { revision: update.expected_revision, hash: update.expected_hash.as_deref() };
    saved(flow.library.save(read(update.template.get())?, Some(&update.id), Some(expected))?)
}

async fn import(flow: &Flow, import: Import, call: &Call) -> Result<Output> {
    let text = match (import.template_json, import.file) {
        (Some(text), None) => text,
        (None, Some(path)) => {
            let bytes =
                call.read_file(&path, flow_engine::document::MAX_BYTES as u64).await?.to_vec();
            String::from_utf8(bytes)
                .map_err(|_| Error::invalid(format!("{path} is not UTF-8. Save it as that.")))?
        }
        _ => return Err(Error::invalid("Give either templateJson or file.")),
    };
    saved(flow.library.save(
        read(&text)?,
        None,
        import.expected_revision.map(|revision| Expected { revision, hash: None }),
    )?)
}

async fn publish(flow: &Flow, publish: Publish, call: &Call) -> Result<Output> {
    let expected =
        Expected { revision: publish.expected_revision, hash: publish.expected_hash.as_deref() };
    answer(&flow.library.publish(&publish.id, expected, &catalogue(flow, call).await?)?, 0)
}
