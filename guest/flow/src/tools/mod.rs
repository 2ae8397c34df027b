//! The `workflow_*` tools. Each answers JSON, as text for the model and as a value for programs.

mod runs;
mod templates;
mod wait;

use dsh_wasm_sdk::{Call, Definition, Output, Result, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Flow, refusal};

/// DSH cuts a longer text.
const MAX_TEXT_BYTES: usize = 40_000;

pub fn add(definition: Definition<Flow>) -> Definition<Flow> {
    templates::tools().into_iter().chain(runs::tools()).fold(definition, Definition::tool)
}

fn tool<A: DeserializeOwned + JsonSchema>(
    name: &str,
    title: &str,
    handler: impl AsyncFn(&Flow, A, &Call) -> Result<Output> + Copy + 'static,
) -> Tool<Flow> {
    Tool::new(name, title, async move |flow: &Flow, arguments: A, call: &Call| {
        let refused = |error| answer(&refusal::answer(&error), 0).map(|it| it.failed(true));
        handler(flow, arguments, call).await.or_else(refused)
    })
}

/// The text starts at `offset`, in bytes.
fn answer(value: &impl Serialize, offset: usize) -> Result<Output> {
    said(&json!(value).to_string(), offset, value)
}

fn said(text: &str, offset: usize, value: &impl Serialize) -> Result<Output> {
    let (start, end) = (
        text.floor_char_boundary(offset),
        text.floor_char_boundary(offset.saturating_add(MAX_TEXT_BYTES)),
    );
    let rest = (end < text.len()).then(|| {
        format!("\nCut at byte {end} of {}. workflow_run_get, workflow_draft_read and workflow_list take that as offset.", text.len())
    });
    Output::text(format!("{}{}", &text[start..end], rest.unwrap_or_default())).structured(value)
}
