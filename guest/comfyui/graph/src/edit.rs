//! Writes a caller's values into a prompt.

use indexmap::IndexMap;
use serde_json::Value;

use crate::canvas::widgets;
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
        let names: Vec<_> = values.keys().cloned().collect();
        values.into_iter().for_each(|(name, value)| node.set(name, value));
        if let Some(class) = definitions.get(&node.class_type).filter(|class| !class.replaced) {
            problems.extend(added.iter().filter_map(|name| unknown_input(&id, node, class, name)));
            follow_dynamic_combos(node, class, &names);
        }
    }
    mend_separators(prompt, definitions);
    mend_types(prompt, definitions);
    problems
}

/// Turns text into the type that each input has.
pub fn mend_types(prompt: &mut Prompt, definitions: &Definitions) {
    for node in prompt.nodes.values_mut() {
        let Some(class) = definitions.get(&node.class_type) else { continue };
        for (name, input) in class.inputs_for(&node.inputs) {
            if let Some(value) = node.inputs.get_mut(name.as_ref())
                && let Some(typed) = typed(value, input)
            {
                *value = typed;
            }
        }
    }
}

/// A new key brings other inputs. Those that the caller did not give take their defaults, unless they
/// have a value that still fits.
pub(crate) fn follow_dynamic_combos(node: &mut Node, class: &Class, given: &[String]) {
    let is_under = |name: &str| {
        given.iter().any(|combo| {
            name.strip_prefix(combo.as_str()).is_some_and(|rest| rest.starts_with('.'))
        })
    };
    // A default can be the key of a further combo.
    while let Some((name, default)) =
        class.inputs_for(&node.inputs).into_iter().find_map(|(name, input)| {
            let fits = |value: &Value| {
                value.is_array()
                    || input.options.as_ref().is_none_or(|options| options.contains(value))
            };
            let unset = is_under(&name)
                && !given.iter().any(|it| *it == name)
                && !node.inputs.get(name.as_ref()).is_some_and(fits);
            let default = widgets::default(input).filter(|it| {
                unset
                    && fits(it)
                    && (input.options.is_some() || input.config.contains_key("default"))
            })?;
            Some((name, default))
        })
    {
        node.inputs.insert(name.into(), default);
    }
    let inputs = class.inputs_for(&node.inputs);
    node.inputs.retain(|name, value| {
        !is_under(name) || value.is_array() || inputs.iter().any(|(known, _)| known == name)
    });
}

/// Where exactly one option differs from a value only in `\` against `/`, that option is meant.
pub fn mend_separators(prompt: &mut Prompt, definitions: &Definitions) {
    for node in prompt.nodes.values_mut() {
        let is_path = |value: &Value| {
            value.as_str().is_some_and(|text| text.len() < 1000 && text.contains(['/', '\\']))
        };
        let Some(class) =
            definitions.get(&node.class_type).filter(|_| node.inputs.values().any(is_path))
        else {
            continue;
        };
        for (name, input) in class.inputs_for(&node.inputs) {
            if let Some(Value::String(text)) = node.inputs.get_mut(name.as_ref())
                && let Some(option) =
                    respelt(text, input.options.iter().flatten().filter_map(Value::as_str))
            {
                *text = option.into();
            }
        }
    }
}

pub(crate) fn respelt<'o>(text: &str, options: impl Iterator<Item = &'o str>) -> Option<&'o str> {
    let same = |(a, b): (u8, u8)| a == b || matches!((a, b), (b'/', b'\\') | (b'\\', b'/'));
    let mut alike = options
        .filter(|option| option.len() == text.len() && option.bytes().zip(text.bytes()).all(same));
    alike.next().filter(|_| alike.next().is_none())
}

fn unknown_input(id: &str, node: &Node, class: &Class, name: &str) -> Option<Problem> {
    let inputs = class.inputs_for(&node.inputs);
    // An input that grows, such as `images`, takes `images.image0` and so on.
    let known = inputs.iter().any(|(known, input)| match name.strip_prefix(known.as_ref()) {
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
        "INT" => whole_number(text),
        "FLOAT" => text.parse().ok().map(Value::Number),
        "BOOLEAN" => boolean(text),
        _ => {
            let options = input.options.as_ref().filter(|options| !options.contains(value))?;
            let parsed: Value = serde_json::from_str(text).ok()?;
            options.contains(&parsed).then_some(parsed)
        }
    }
}

/// All 64 bits of an integer, or a decimal rounded.
pub(crate) fn whole_number(text: &str) -> Option<Value> {
    let rounded = || text.parse::<f64>().ok().filter(|it| it.abs() < 1e15).map(f64::round);
    integer(&text.into()).or_else(|| Some((rounded()? as i64).into()))
}

pub(crate) fn boolean(text: &str) -> Option<Value> {
    match text.to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true.into()),
        "false" | "0" | "no" | "off" => Some(false.into()),
        _ => None,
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
            &[("A".into(), class.into())].into_iter().collect(),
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
