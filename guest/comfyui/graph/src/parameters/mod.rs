//! The few inputs of a workflow that callers usually change, under names that they can guess.

mod address;
mod media_list;
mod parameter;
mod standard;
mod texts;
mod write_back;

use indexmap::IndexMap;
use serde_json::Value;

pub use self::address::{other_inputs, targets};
pub use self::parameter::Parameter;
pub use self::write_back::WriteBack;
use crate::{Definitions, Input, Prompt};

/// Under these names loaders take their files. Those of node packs often do not say that they are loaders.
const FILE_INPUTS: &[&str] =
    &["image", "video", "audio", "file", "audio_file", "video_file", "path", "sound"];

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
    pub fixed: bool,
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
        self.prompt.input(self.definitions, node, name)
    }

    /// The kind of file that an input loads.
    fn upload(self, node: &str, name: &str) -> Option<&'static str> {
        let (input, class) =
            (self.input(node, name), self.prompt.nodes.get(node)?.class_type.to_lowercase());
        let is_loader = FILE_INPUTS.contains(&name)
            && class.contains("load")
            && input.is_none_or(|input| input.options.is_some());
        let mentioned = |text: &str| {
            let kinds =
                [("audio", "audio"), ("sound", "audio"), ("video", "video"), ("image", "image")];
            kinds.into_iter().find(|(word, _)| text.contains(word)).map(|(_, kind)| kind)
        };
        input
            .and_then(Input::upload)
            .or(mentioned(name).or(mentioned(&class)).filter(|_| is_loader))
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

/// The parameters of an API prompt.
pub fn recognise_in(prompt: &Prompt, definitions: &Definitions) -> Vec<Parameter> {
    let mut prompt = prompt.clone();
    crate::edit::mend_types(&mut prompt, definitions);
    recognise(&prompt, definitions, &Hints::default())
}

/// Adds a parameter for an input that is not linked, or one for each item of a list of media.
pub fn expose(
    parameters: &mut Vec<Parameter>,
    prompt: &Prompt,
    definitions: &Definitions,
    (node, input): (&str, &str),
    label: Option<&str>,
) -> Result<(), String> {
    let target = (node.to_owned(), input.to_owned());
    if parameters.iter().any(|parameter| parameter.targets().any(|it| it == target)) {
        return Ok(());
    }
    let workflow = Workflow { prompt, definitions, hints: &Hints::default() };
    let label = label.map_or_else(|| format!("{node} · {input}"), Into::into);
    let whole = (prompt.nodes.get(node).and_then(|it| it.inputs.get(input)))
        .and_then(|_| describe(workflow, input.replace('.', "_"), label, vec![target]))
        .ok_or_else(|| format!("Node {node} has no input {input} that holds a plain value."))?;
    let items = media_list::read(&whole.default).filter(|items| !items.is_empty());
    let added = items.map_or_else(|| vec![whole.clone()], |it| media_list::parameters(&whole, &it));
    added.into_iter().for_each(|parameter| parameter.add_to(parameters));
    Ok(())
}

/// Only nodes that feed an output count, unless no output is known.
pub fn recognise(prompt: &Prompt, definitions: &Definitions, hints: &Hints) -> Vec<Parameter> {
    let workflow = Workflow { prompt, definitions, hints };
    let mut used: Vec<_> = prompt.used(definitions).collect();
    if used.is_empty() {
        used.extend(prompt.nodes.iter().map(|(id, node)| (id.as_str(), node)));
    }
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
    mut targets: Vec<Target>,
) -> Option<Parameter> {
    let hint = workflow.hints.get(&targets[0]).filter(|_| name.starts_with("seed"));
    let (node_id, input_key) = targets.remove(0);
    let (default, input) =
        (workflow.value((&node_id, &input_key)).clone(), workflow.input(&node_id, &input_key));
    let mut parameter = Parameter {
        kind: parameter::kind_of(&default)?.into(),
        random: hint.is_some_and(|hint| hint.random),
        fixed: hint.is_some_and(|hint| hint.fixed),
        upload: workflow.upload(&node_id, &input_key).map(Into::into),
        also_sets: targets,
        name,
        label,
        node_id,
        input_key,
        default,
        ..Parameter::default()
    };
    input.into_iter().for_each(|input| _ = parameter.learn(input));
    Some(parameter)
}

/// A title in lower case, with `_` between its words. Any script is kept.
fn identifier(title: &str) -> String {
    let words = title.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.take(5).collect::<Vec<_>>().join("_").to_lowercase();
    if name.is_empty() { "value".into() } else { name }
}
