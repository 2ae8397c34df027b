//! The few inputs of a workflow that callers usually change, under names that they can guess.

mod address;
mod standard;
mod texts;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

pub use self::address::targets;
use crate::{Definitions, Input, Prompt};

/// A node's id and one of its inputs.
pub type Target = (String, String);

/// What a canvas knows about the inputs of its prompt.
pub type Hints = IndexMap<Target, Hint>;

pub struct Hint {
    /// Inputs with the same number show one widget, and change together.
    pub group: usize,
    /// The name of the promoted widget or the title of the primitive that feeds it.
    pub label: Option<String>,
    /// Such as `<instance's id or title>.<promoted widget>`.
    pub aliases: Vec<String>,
    pub random: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    /// The key that callers use.
    pub name: String,
    pub label: String,
    /// `string`, `number` or `boolean`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub node_id: String,
    pub input_key: String,
    pub default: Value,
    /// It gets a new value for each run unless it is given.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub random: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number_kind: Option<&'static str>,
    /// `min`, `max` and `step`.
    #[serde(flatten)]
    pub range: crate::Object,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<&'static str>,
    /// Every input that it sets, the one above first.
    #[serde(skip)]
    pub(crate) targets: Vec<Target>,
}

/// A prompt with what is known about it.
#[derive(Clone, Copy)]
struct Workflow<'w> {
    prompt: &'w Prompt,
    definitions: &'w Definitions,
    hints: &'w Hints,
}

/// A parameter that has been found, before it has a unique name.
struct Found {
    name: String,
    label: String,
    targets: Vec<Target>,
}

impl Found {
    fn new(name: &str, label: &str, (node, input): (&str, &str)) -> Self {
        Self { name: name.into(), label: label.into(), targets: vec![(node.into(), input.into())] }
    }
}

impl<'w> Workflow<'w> {
    fn input(self, node: &str, name: &str) -> Option<&'w Input> {
        let node = self.prompt.nodes.get(node)?;
        let inputs = self.definitions.get(&node.class_type)?.inputs_for(&node.inputs);
        inputs.into_iter().find(|(known, _)| known == name).map(|(_, input)| input)
    }

    fn value(self, (node, input): (&str, &str)) -> &'w Value {
        &self.prompt.nodes[node].inputs[input]
    }

    /// The name that the workflow's author gave to a value.
    fn label(self, (node, input): (&str, &str)) -> Option<&'w str> {
        let hinted = self
            .hints
            .get(&(node.to_owned(), input.to_owned()))
            .and_then(|hint| hint.label.as_deref());
        let node = &self.prompt.nodes[node];
        let usual =
            self.definitions.get(&node.class_type).and_then(|class| class.display_name.as_deref());
        let title = node.title().filter(|title| {
            node.inputs.len() == 1 && Some(*title) != usual && *title != node.class_type
        });
        // A promoted widget of a primitive is called `value` unless its author renamed it.
        hinted.filter(|label| !label.starts_with("value") || title.is_none()).or(title)
    }
}

/// Only nodes that feed an output count.
pub fn recognise(prompt: &Prompt, definitions: &Definitions, hints: &Hints) -> Vec<Parameter> {
    let workflow = Workflow { prompt, definitions, hints };
    let mut used: Vec<_> = prompt.used(definitions).collect();
    used.sort_by_cached_key(|(id, _)| {
        id.split(':').map(|part| part.parse().unwrap_or(u64::MAX)).collect::<Vec<_>>()
    });

    let literals = used
        .iter()
        .flat_map(|(id, node)| node.inputs.keys().map(move |input| (*id, input.as_str())));
    let named = literals.filter_map(|target| {
        workflow.label(target).map(|label| Found::new(&identifier(label), label, target))
    });
    let found = texts::find(workflow, &used)
        .into_iter()
        .chain(standard::find(workflow, &used))
        .chain(named);

    let mut groups = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    hints.iter().for_each(|(target, hint)| groups.entry(hint.group).or_default().push(target));
    let (mut parameters, mut covered) =
        (IndexMap::<String, Parameter>::new(), rustc_hash::FxHashSet::default());
    let mut repeats = rustc_hash::FxHashMap::<String, usize>::default();
    for Found { name, label, targets } in found {
        if covered.contains(&targets[0]) {
            continue;
        }
        let together = targets
            .iter()
            .filter_map(|target| groups.get(&hints.get(target)?.group))
            .flatten()
            .copied();
        let targets: Vec<_> = targets
            .iter()
            .chain(together)
            .filter(|it| covered.insert((*it).clone()))
            .cloned()
            .collect();
        let (repeat, mut unique) = (repeats.entry(name.clone()).or_insert(1), name.clone());
        while parameters.contains_key(&unique) {
            *repeat += 1;
            unique = format!("{name}_{repeat}");
        }
        parameters.extend(
            describe(workflow, unique.clone(), label, targets).map(|parameter| (unique, parameter)),
        );
    }
    parameters.into_values().collect()
}

fn describe(
    workflow: Workflow,
    name: String,
    label: String,
    targets: Vec<Target>,
) -> Option<Parameter> {
    let (node_id, input_key) = targets[0].clone();
    let (default, input) =
        (workflow.value((&node_id, &input_key)).clone(), workflow.input(&node_id, &input_key));
    let kind = match default {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        _ => return None,
    };
    let number_kind = input
        .filter(|_| kind == "number")
        .map(|input| if input.kind.contains("FLOAT") { "float" } else { "int" });
    let range = ["min", "max", "step"]
        .into_iter()
        .filter_map(|key| Some((key.into(), input?.config.get(key)?.clone())));
    let is_seed = name.starts_with("seed");
    Some(Parameter {
        random: is_seed && workflow.hints.get(&targets[0]).is_some_and(|hint| hint.random),
        range: range.collect(),
        options: input
            .and_then(|input| input.options.clone())
            .filter(|options| !options.is_empty()),
        upload: input.and_then(Input::upload),
        name,
        label,
        kind,
        node_id,
        input_key,
        default,
        number_kind,
        targets,
    })
}

/// A title in lower case, with `_` between its words. Any script is kept.
fn identifier(title: &str) -> String {
    let words = title.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.take(5).collect::<Vec<_>>().join("_").to_lowercase();
    if name.is_empty() { "value".into() } else { name }
}
