//! Writes a caller's values into a prompt.

use indexmap::IndexMap;
use serde_json::Value;

use crate::prompt::integer;
use crate::{Class, Definitions, Input, Node, Object, Problem, Prompt, nearest};

/// Input values by node id.
pub type Overrides = IndexMap<String, Object>;

/// Merges `overrides` over the nodes' inputs, and turns text into the type that each input has.
///
/// The server ignores an input that it does not know, so a misspelt one is a problem here.
pub fn apply(prompt: &mut Prompt, overrides: Overrides, definitions: &Definitions) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, values) in overrides {
        let Some(node) = prompt.nodes.get_mut(&id) else {
            let nodes = prompt.nodes.iter().map(|(id, node)| format!("{id} ({})", node.class_type));
            let message = format!("there is no such node. The nodes are {}", nearest(&id, nodes));
            problems.push(Problem { node: id, class_type: None, input: None, message });
            continue;
        };
        let added: Vec<_> =
            values.keys().filter(|name| !node.inputs.contains_key(*name)).cloned().collect();
        values.into_iter().for_each(|(name, value)| node.set(name, value));
        if let Some(class) = definitions.get(&node.class_type) {
            problems.extend(added.iter().filter_map(|name| unknown_input(&id, node, class, name)));
        }
    }
    for node in prompt.nodes.values_mut() {
        let Some(class) = definitions.get(&node.class_type) else { continue };
        for (name, input) in class.inputs_for(&node.inputs) {
            if let Some(value) = node.inputs.get_mut(&name)
                && let Some(typed) = typed(value, input)
            {
                *value = typed;
            }
        }
    }
    problems
}

fn unknown_input(id: &str, node: &Node, class: &Class, name: &str) -> Option<Problem> {
    let inputs = class.inputs_for(&node.inputs);
    // An input that grows, such as `images`, takes `images.image0` and so on.
    let known = inputs.iter().any(|(known, input)| match name.strip_prefix(known.as_str()) {
        Some(rest) => {
            rest.is_empty() || rest.starts_with('.') && input.config.contains_key("template")
        }
        None => false,
    });
    let names = || nearest(name, inputs.iter().map(|(name, _)| name));
    (!known).then(|| {
        Problem::new(id, node, name, format!("there is no such input. The inputs are {}", names()))
    })
}

/// What text stands for in an input of another type. The server would read `"false"` as true.
fn typed(value: &Value, input: &Input) -> Option<Value> {
    let text = value.as_str()?.trim();
    match input.kind.as_str() {
        "INT" => integer(value),
        "FLOAT" => text.parse().ok().map(Value::Number),
        "BOOLEAN" => match text.to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Some(true.into()),
            "false" | "0" | "no" | "off" => Some(false.into()),
            _ => None,
        },
        _ => {
            let options = input.options.as_ref().filter(|options| !options.contains(value))?;
            let parsed: Value = serde_json::from_str(text).ok()?;
            options.contains(&parsed).then_some(parsed)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(overrides: Value) -> (Value, Vec<String>) {
        let class = Class::from_value(json!({"input": {"required": {
            "seed": ["INT"], "on": ["BOOLEAN"], "text": ["STRING"], "rate": [[8, 16]],
            "images": ["COMFY_AUTOGROW_V3", {"template": {}}],
        }}}));
        let mut prompt =
            Prompt::from_value(json!({"1": {"class_type": "A", "inputs": {}}})).unwrap();
        let problems = apply(
            &mut prompt,
            serde_json::from_value(overrides).unwrap(),
            &[("A".into(), class.into())].into(),
        );
        (prompt.nodes["1"].inputs.clone().into(), problems.iter().map(Problem::to_string).collect())
    }

    #[test]
    fn text_takes_the_type_of_its_input() {
        let given = json!({"seed": u64::MAX.to_string(), "on": "False", "text": "1.10", "rate": "16", "images.image0": ["2", 0]});
        let expected = json!({"seed": u64::MAX, "on": false, "text": "1.10", "rate": 16, "images.image0": ["2", 0]});
        assert_eq!(run(json!({"1": given})), (expected, vec![]));
    }

    #[test]
    fn unknown_nodes_and_inputs_are_all_reported() {
        let expected = [
            "node 1 (A), input sed: there is no such input. The inputs are seed, on, text, rate, images",
            "node 2: there is no such node. The nodes are 1 (A)",
        ];
        assert_eq!(run(json!({"1": {"sed": 1}, "2": {}})).1, expected);
    }
}
