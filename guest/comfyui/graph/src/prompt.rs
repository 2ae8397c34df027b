//! The API prompt: the form of a workflow that ComfyUI's server runs.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Definitions, Input, Object};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Prompt {
    pub nodes: IndexMap<String, Node>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Node {
    pub class_type: String,
    pub inputs: Object,
    #[serde(rename = "_meta", default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Meta>,
    /// Whatever else a node came with.
    #[serde(flatten)]
    pub rest: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Meta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(flatten)]
    pub rest: BTreeMap<String, Value>,
}

/// A seed that a run uses, at the place where it can be set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Seed {
    pub node: String,
    pub input: String,
    pub value: Value,
}

const SHAPE: &str = r#"{"<node id>": {"class_type": "…", "inputs": {…}}}"#;

impl Prompt {
    /// Reads a prompt, or the body of a `POST /prompt` around one.
    pub fn from_value(mut value: Value) -> Result<Self, String> {
        if value["prompt"].is_object() && !value["prompt"]["class_type"].is_string() {
            value = value["prompt"].take();
        }
        let nodes = match value {
            Value::Object(nodes) if !nodes.is_empty() => nodes,
            _ => return Err(format!("The workflow has no nodes. Expected {SHAPE}.")),
        };
        let nodes = nodes.into_iter().map(|(id, node)| match Node::from_value(node) {
            Ok(node) => Ok((id, node)),
            Err(lack) => {
                Err(format!("Node {id:?} of the workflow has no {lack}. Expected {SHAPE}."))
            }
        });
        Ok(Self { nodes: nodes.collect::<Result<_, _>>()? })
    }

    /// Each class once, in order of appearance.
    pub fn classes(&self) -> Vec<&str> {
        let mut seen = FxHashSet::default();
        self.nodes
            .values()
            .map(|node| node.class_type.as_str())
            .filter(|it| seen.insert(*it))
            .collect()
    }

    /// The declaration of one of a node's inputs.
    pub fn input<'d>(
        &self,
        definitions: &'d Definitions,
        id: &str,
        name: &str,
    ) -> Option<&'d Input> {
        let node = self.nodes.get(id)?;
        let inputs = definitions.get(&node.class_type)?.inputs_for(&node.inputs);
        inputs.into_iter().find(|(known, _)| known == name).map(|(_, input)| input)
    }

    /// Whether the two differ only in their values.
    pub fn is_wired_like(&self, other: &Self) -> bool {
        let links_within = |a: &Node, b: &Node| {
            a.inputs.iter().all(|(name, it)| !it.is_array() || b.inputs.get(name) == Some(it))
        };
        self.nodes.len() == other.nodes.len()
            && self.nodes.iter().all(|(id, a)| {
                other.nodes.get(id).is_some_and(|b| {
                    a.class_type == b.class_type && links_within(a, b) && links_within(b, a)
                })
            })
    }

    /// The ids of the nodes whose results the server keeps.
    pub fn outputs(&self, definitions: &Definitions) -> Vec<&str> {
        let is_output =
            |node: &Node| definitions.get(&node.class_type).is_some_and(|it| it.output_node);
        self.nodes.iter().filter(|(_, node)| is_output(node)).map(|(id, _)| id.as_str()).collect()
    }

    /// The nodes that feed an output. The server neither checks nor runs the others.
    pub fn used(&self, definitions: &Definitions) -> impl Iterator<Item = (&str, &Node)> {
        let (mut used, mut unvisited) = (FxHashSet::default(), self.outputs(definitions));
        while let Some(id) = unvisited.pop() {
            if let Some(node) = self.nodes.get(id).filter(|_| used.insert(id)) {
                unvisited.extend(node.inputs.values().filter_map(link_source));
            }
        }
        self.nodes
            .iter()
            .map(|(id, node)| (id.as_str(), node))
            .filter(move |(id, _)| used.contains(id))
    }

    /// The node and input that hold the value of an input, past primitives and switches.
    pub fn literal<'p>(&'p self, id: &str, input: &str) -> Option<(&'p str, &'p str)> {
        self.literal_within(id, input, &mut 64)
    }

    /// `steps` ends a walk through links that run in a circle.
    fn literal_within(&self, id: &str, input: &str, steps: &mut u32) -> Option<(&str, &str)> {
        *steps = steps.checked_sub(1)?;
        let (id, node) = self.nodes.get_key_value(id)?;
        let (input, value) = node.inputs.get_key_value(input)?;
        let Some(source) = link_source(value) else { return Some((id, input)) };
        let inputs = &self.nodes.get(source)?.inputs;
        // A node with one input of this kind is a constant.
        let is_constant = |name: &&String| {
            inputs.len() == 1
                && matches!(
                    name.to_lowercase().as_str(),
                    "value" | "seed" | "int" | "float" | "number" | "string" | "text"
                )
        };
        let passed = self.chosen_within(source, steps).or(inputs
            .keys()
            .next()
            .filter(is_constant)
            .map(String::as_str))?;
        self.literal_within(source, passed, steps)
    }

    /// The input that a switch hands on, if the node is one and its position is known.
    pub fn chosen(&self, id: &str) -> Option<&str> {
        self.chosen_within(id, &mut 64)
    }

    fn chosen_within(&self, id: &str, steps: &mut u32) -> Option<&str> {
        let node = self.nodes.get(id)?;
        if node.class_type == "Any Switch (rgthree)" {
            return node.inputs.keys().next().map(String::as_str);
        }
        let (holder, input) = self
            .literal_within(id, "switch", steps)
            .filter(|_| node.class_type.contains("Switch"))?;
        Some(if self.nodes[holder].inputs[input].as_bool()? { "on_true" } else { "on_false" })
    }

    /// The seeds of the used nodes. A linked seed is found in the node that supplies it.
    pub fn seeds(&self, definitions: &Definitions) -> Vec<Seed> {
        let inputs = self
            .used(definitions)
            .flat_map(|(id, node)| node.inputs.iter().map(move |it| (id, it)));
        let seeds =
            inputs.filter(|(_, (name, _))| is_seed(name)).filter_map(|(id, (name, value))| {
                let (node, input) =
                    if value.is_array() { self.literal(id, name)? } else { (id, name.as_str()) };
                let value = &self.nodes[node].inputs[input];
                let seed = Seed { node: node.into(), input: input.into(), value: integer(value)? };
                Some(((node, input), seed))
            });
        seeds.collect::<IndexMap<_, _>>().into_values().collect()
    }
}

impl Node {
    fn from_value(value: Value) -> Result<Self, &'static str> {
        let Value::Object(mut rest) = value else { return Err("class_type") };
        let class_type = match rest.shift_remove("class_type") {
            Some(Value::String(class_type)) if !class_type.is_empty() => class_type,
            _ => return Err("class_type"),
        };
        let Some(Value::Object(given)) = rest.shift_remove("inputs") else {
            return Err("inputs object");
        };
        // The server's note on its cache, which a prompt copied from a picture carries.
        rest.shift_remove("is_changed");
        let meta = rest.shift_remove("_meta").and_then(|meta| serde_json::from_value(meta).ok());
        let mut node =
            Self { class_type, inputs: Object::new(), meta, rest: rest.into_iter().collect() };
        given.into_iter().for_each(|(name, value)| node.set(name, value));
        Ok(node)
    }

    pub fn title(&self) -> Option<&str> {
        self.meta.as_ref()?.title.as_deref()
    }

    /// Sets an input in the form that the server takes. It drops a nested dynamic combo
    /// (`{key, inputs}`) without a word, and fails on a link whose node id is a number.
    pub fn set(&mut self, name: String, mut value: Value) {
        match &mut value {
            Value::Object(combo)
                if combo.len() == 2
                    && combo.contains_key("key")
                    && combo.get("inputs").is_some_and(Value::is_object) =>
            {
                let (key, children) = (combo["key"].take(), combo["inputs"].take());
                self.inputs.insert(name.clone(), key);
                for (child, value) in children.as_object().into_iter().flatten() {
                    self.set(format!("{name}.{child}"), value.clone());
                }
                return;
            }
            Value::Array(link) if link.len() == 2 && link.iter().all(Value::is_u64) => {
                link[0] = link[0].to_string().into();
            }
            _ => {}
        }
        self.inputs.insert(name, value);
    }
}

/// The id of the node that a link comes from, if `value` is a link.
pub(crate) fn link_source(value: &Value) -> Option<&str> {
    match value.as_array()?.as_slice() {
        [id, slot] if slot.is_u64() => id.as_str(),
        _ => None,
    }
}

/// An integer of up to 64 bits, given as a number or as text.
pub(crate) fn integer(value: &Value) -> Option<Value> {
    let number = match value {
        Value::String(text) => text.trim().parse().ok()?,
        value => value.as_number()?.clone(),
    };
    (!number.is_f64()).then_some(Value::Number(number))
}

pub(crate) fn is_seed(name: &str) -> bool {
    name.rsplit(['_', '-', '.']).next() == Some("seed")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn forms_that_the_server_mishandles_are_mended() {
        let nested = json!({"key": "m", "inputs": {"size": {"key": "s", "inputs": {"w": 1}}}});
        let given = json!({"1": {"class_type": "A", "inputs": {"model": nested, "image": [2, 0]}, "_meta": {}, "is_changed": 1}});
        let inputs = json!({"model": "m", "model.size": "s", "model.size.w": 1, "image": ["2", 0]});
        let prompt = serde_json::to_value(Prompt::from_value(json!({"prompt": given})).unwrap());
        assert_eq!(
            prompt.unwrap(),
            json!({"1": {"class_type": "A", "inputs": inputs, "_meta": {}}})
        );
    }

    #[test]
    fn a_wrong_shape_is_named() {
        let error = |value| Prompt::from_value(value).unwrap_err();
        assert!(error(json!({})).contains("no nodes"));
        assert!(
            error(json!({"7": {"inputs": {}}}))
                .contains(r#""7" of the workflow has no class_type"#)
        );
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let key = || {
            prop::sample::select(
                &["1", "2", "prompt", "class_type", "inputs", "key", "seed", "value"][..],
            )
        };
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<u64>().prop_map(Value::from),
            key().prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 32, 3, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((key(), inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn reading_a_prompt_again_changes_nothing(inputs in any_value(), other in any_value()) {
            let _ = Prompt::from_value(other);
            if let Ok(prompt) = Prompt::from_value(json!({"1": {"class_type": "A", "inputs": inputs}})) {
                let again = Prompt::from_value(serde_json::to_value(&prompt).unwrap());
                prop_assert_eq!(again.unwrap(), prompt);
            }
        }
    }
}
