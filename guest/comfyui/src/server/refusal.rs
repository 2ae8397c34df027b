//! ComfyUI's answer to a prompt, and its complaints in our words.

use comfyui_graph::{Definitions, Input, Object, Problem, Prompt, nearest};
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

    /// One line for each fault. `definitions` supplies the options that the server leaves out.
    pub fn complaints(&self, prompt: &Prompt, definitions: Option<&Definitions>) -> Vec<String> {
        let mut lines = Vec::new();
        for (id, node) in self.nodes() {
            for error in list(&node["errors"]) {
                let input = error["extra_info"]["input_name"].as_str();
                let declared = prompt.nodes.get(id).and_then(|node| {
                    let inputs = definitions?.get(&node.class_type)?.inputs_for(&node.inputs);
                    Some(inputs.into_iter().find(|(name, _)| Some(name.as_str()) == input)?.1)
                });
                let (class_type, input) =
                    (node["class_type"].as_str().map(Into::into), input.map(Into::into));
                lines.push(
                    Problem {
                        node: id.clone(),
                        class_type,
                        input,
                        message: explain(error, declared),
                    }
                    .to_string(),
                );
            }
        }
        // The server names only the first class that it lacks.
        if let Some(definitions) = definitions.filter(|_| self.error["type"] == "missing_node_type")
        {
            let missing =
                prompt.nodes.iter().filter(|(_, node)| !definitions.contains_key(&node.class_type));
            lines.extend(missing.map(|(id, node)| {
                format!("node {id}: the server has no class {}. Check the name, or install its node pack", node.class_type)
            }));
        }
        if self.error["type"] == "prompt_no_outputs" {
            lines.push("it has no output node. Add one, such as SaveImage".into());
        }
        if lines.is_empty() && self.is_refusal() {
            lines.push(self.error.as_str().map_or_else(|| explain(&self.error, None), shorten));
        }
        lines
    }

    fn nodes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.node_errors.as_object().into_iter().flat_map(Object::iter)
    }
}

fn explain(error: &Value, input: Option<&Input>) -> String {
    let text = |key| error[key].as_str().unwrap_or_default();
    let received = &error["extra_info"]["received_value"];
    let quoted = || shorten(&received.to_string());
    let options =
        |input: &Input| nearest(received.as_str().unwrap_or_default(), input.option_names());
    match (text("type"), input) {
        ("value_not_in_list", Some(input)) => {
            format!("{} is not one of the allowed options: {}", quoted(), options(input))
        }
        ("required_input_missing", Some(input)) if input.options.is_some() => {
            format!("it is missing. Choose one of {}", options(input))
        }
        ("required_input_missing", Some(input)) => {
            format!("it is missing. Give it a value or link of type {}", input.kind)
        }
        ("value_smaller_than_min" | "value_bigger_than_max", Some(input)) => {
            let bound = |key| input.config.get(key).map_or("any".into(), Value::to_string);
            format!(
                "{} is outside the allowed range, {} to {}",
                quoted(),
                bound("min"),
                bound("max")
            )
        }
        ("invalid_input_type", Some(input)) => {
            format!("{} is not of type {}", quoted(), input.kind)
        }
        _ if text("details").is_empty() => shorten(text("message")),
        _ => shorten(&format!("{} ({})", text("message"), text("details"))),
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
