//! ComfyUI's answer to a prompt, and its complaints in our words.

use comfyui_graph::{Object, Problem};
use serde::Deserialize;
use serde_json::Value;

const MAX_DETAIL_BYTES: usize = 300;

#[derive(Deserialize)]
pub struct Verdict {
    /// An old server ignores our id and makes its own.
    pub prompt_id: Option<String>,
    #[serde(default)]
    error: Value,
    /// Filled even for an accepted prompt, when only some of its outputs are dropped.
    #[serde(default)]
    node_errors: Value,
}

impl Verdict {
    pub fn is_refusal(&self) -> bool {
        !self.error.is_null()
    }

    pub fn has_complaints(&self) -> bool {
        self.is_refusal() || self.nodes().next().is_some()
    }

    /// The ids of the output nodes that will not run.
    pub fn dropped_outputs(&self) -> Vec<&str> {
        let outputs = self.nodes().flat_map(|(_, node)| list(&node["dependent_outputs"]));
        let mut outputs: Vec<_> = outputs.filter_map(Value::as_str).collect();
        outputs.sort_unstable();
        outputs.dedup();
        outputs
    }

    /// The server decides which inputs are wrong, and `ours` words them with what is allowed. Where
    /// it stopped before looking at inputs, as at the first class that it lacks, `ours` is the list.
    pub fn complaints(&self, ours: Vec<Problem>) -> Vec<Problem> {
        let errors = self
            .nodes()
            .flat_map(|(id, node)| list(&node["errors"]).map(move |error| (id, node, error)));
        let theirs = errors.map(|(id, node, error)| {
            let input = error["extra_info"]["input_name"].as_str().map(Into::into);
            let known = ours.iter().find(|it| it.node == *id && it.input == input).cloned();
            known.unwrap_or_else(|| Problem {
                node: id.clone(),
                class_type: node["class_type"].as_str().map(Into::into),
                input,
                message: explain(error),
            })
        });
        let theirs: Vec<_> = theirs.collect();
        let general = Problem { message: explain(&self.error), ..Problem::default() };
        [theirs, ours].into_iter().find(|problems| !problems.is_empty()).unwrap_or(vec![general])
    }

    fn nodes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.node_errors.as_object().into_iter().flat_map(Object::iter)
    }
}

fn explain(error: &Value) -> String {
    let message = error.as_str().or(error["message"].as_str()).unwrap_or_default();
    match error["details"].as_str().unwrap_or_default() {
        "" => shorten(message),
        details => shorten(&format!("{message} ({details})")),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn shorten(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.floor_char_boundary(MAX_DETAIL_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    }
}
