//! The `workflow_*` tools. Each answers JSON, as text for the model and as a value for programs.

mod runs;
mod templates;
mod wait;

use dsh_wasm_sdk::{Call, Definition, Output, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Flow;
use crate::refusal::Answer;

/// DSH cuts a longer text.
const MAX_TEXT_BYTES: usize = 40_000;

pub fn add(definition: Definition<Flow>) -> Definition<Flow> {
    templates::tools().into_iter().chain(runs::tools()).fold(definition, Definition::tool)
}

fn tool<A: DeserializeOwned + JsonSchema>(
    name: &str,
    title: &str,
    handler: impl AsyncFn(&Flow, A, &Call) -> Answer<Output> + Copy + 'static,
) -> Tool<Flow> {
    Tool::new(name, title, async move |flow: &Flow, arguments: A, call: &Call| {
        let refused = |refusal| answer(&json!({ "error": refusal }), 0).map(|it| it.failed(true));
        handler(flow, arguments, call)
            .await
            .or_else(refused)
            .map_err(|it| dsh_wasm_sdk::Error::new(it.message))
    })
}

/// The text starts at `offset`, in bytes.
fn answer(value: &impl Serialize, offset: usize) -> Answer<Output> {
    said(&json!(value).to_string(), offset, value)
}

fn said(text: &str, offset: usize, value: &impl Serialize) -> Answer<Output> {
    let (start, end) = (
        text.floor_char_boundary(offset),
        text.floor_char_boundary(offset.saturating_add(MAX_TEXT_BYTES)),
    );
    let rest = (end < text.len()).then(|| {
        format!("\nCut at byte {end} of {}. workflow_run_get, workflow_draft_read and workflow_list take that as offset.", text.len())
    });
    Ok(Output::text(format!("{}{}", &text[start..end], rest.unwrap_or_default()))
        .structured(value)?)
}
