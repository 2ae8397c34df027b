//! Finds the faults that the server's own validation lets through.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Definitions, Node, Prompt, nearest};

/// One thing that is wrong with one node.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Problem {
    pub node: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    pub message: String,
}

impl Problem {
    pub fn new(id: &str, node: &Node, input: &str, message: String) -> Self {
        Self {
            node: id.into(),
            class_type: Some(node.class_type.clone()),
            input: Some(input.into()),
            message,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "node {}", self.node)?;
        if let Some(class_type) = &self.class_type {
            write!(formatter, " ({class_type})")?;
        }
        if let Some(input) = &self.input {
            write!(formatter, ", input {input}")?;
        }
        write!(formatter, ": {}", self.message)
    }
}

/// A dynamic combo with a wrong key fails only when its node runs, after the work before it has
/// been done, and any text counts as true for a boolean.
pub fn check(prompt: &Prompt, definitions: &Definitions) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, node) in prompt.used(definitions) {
        let Some(class) = definitions.get(&node.class_type) else { continue };
        for (name, input) in class.inputs_for(&node.inputs) {
            let keys = |wanted| nearest(wanted, input.option_names());
            let message = match node.inputs.get(&name) {
                None if input.is_dynamic_combo() && input.required => {
                    format!("it is missing. Choose one of {}", keys(""))
                }
                Some(key) if input.is_dynamic_combo() && input.branch(key).is_none() => {
                    format!(
                        "{key} is not one of the allowed options: {}",
                        keys(key.as_str().unwrap_or_default())
                    )
                }
                Some(Value::String(text)) if input.kind == "BOOLEAN" && !text.is_empty() => {
                    format!("{text:?} is neither true nor false")
                }
                _ => continue,
            };
            problems.push(Problem::new(id, node, &name, message));
        }
    }
    problems
}
