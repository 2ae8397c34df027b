//! Finds everything that keeps a prompt from running, in one pass.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::names::quote;
use crate::prompt::link_source;
use crate::{Definitions, Input, Node, Prompt, nearest};

/// One thing that is wrong with one node, or with the whole workflow if `node` is empty.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Problem {
    #[serde(default, skip_serializing_if = "String::is_empty")]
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
        if !self.node.is_empty() {
            write!(formatter, "node {}", self.node)?;
            self.class_type
                .iter()
                .try_for_each(|class_type| write!(formatter, " ({class_type})"))?;
            self.input.iter().try_for_each(|input| write!(formatter, ", input {input}"))?;
            write!(formatter, ": ")?;
        }
        formatter.write_str(&self.message)
    }
}

/// All that the definitions show to be wrong. A class may check some inputs in its own way, which
/// its definition does not tell, so only [`fatal_problems`] are a reason not to ask the server.
pub fn check(prompt: &Prompt, definitions: &Definitions) -> Vec<Problem> {
    let whole = |message: &str| Problem { message: message.into(), ..Problem::default() };
    let unknown =
        prompt.nodes.iter().filter(|(_, node)| !definitions.contains_key(&node.class_type));
    let mut problems: Vec<_> = unknown
        .map(|(id, node)| Problem {
            input: None,
            ..Problem::new(
                id,
                node,
                "",
                "the server has no such class. Check the name, or install its node pack".into(),
            )
        })
        .collect();
    let may_be_output = |node: &Node| {
        definitions.get(&node.class_type).is_none_or(|it| it.output_node || it.replaced)
    };
    if !prompt.nodes.values().any(may_be_output) {
        problems.push(whole("it has no output node that is active. Add one, such as SaveImage"));
    }
    problems.extend(each_input(prompt, definitions, |value, input| {
        fatal(value, input).or_else(|| refused(prompt, definitions, value, input))
    }));
    problems.extend(circle(prompt, definitions));
    problems
}

/// What the server accepts and then gets wrong.
pub fn fatal_problems(prompt: &Prompt, definitions: &Definitions) -> Vec<Problem> {
    each_input(prompt, definitions, fatal)
}

fn each_input(
    prompt: &Prompt,
    definitions: &Definitions,
    judge: impl Fn(Option<&Value>, &Input) -> Option<String>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, node) in prompt.used(definitions) {
        for (name, input) in definitions
            .get(&node.class_type)
            .map(|class| class.inputs_for(&node.inputs))
            .unwrap_or_default()
        {
            problems.extend(
                judge(node.inputs.get(name.as_ref()), input)
                    .map(|message| Problem::new(id, node, &name, message)),
            );
        }
    }
    problems
}

/// A dynamic combo with a wrong key fails only when its node runs, after the work before it has
/// been done, and any text counts as true for a boolean.
fn fatal(value: Option<&Value>, input: &Input) -> Option<String> {
    match value {
        None if input.is_dynamic_combo() && input.required => Some(missing(input)),
        Some(key) if input.is_dynamic_combo() && input.branch(key).is_none() => {
            Some(not_allowed(key, input))
        }
        Some(Value::String(text)) if input.kind == "BOOLEAN" && !text.is_empty() => {
            Some(format!("{text:?} is neither true nor false"))
        }
        _ => None,
    }
}

fn refused(
    prompt: &Prompt,
    definitions: &Definitions,
    value: Option<&Value>,
    input: &Input,
) -> Option<String> {
    let Some(value) = value else {
        return (input.required && input.kind != "COMFY_AUTOGROW_V3").then(|| missing(input));
    };
    if let Some(source) = link_source(value) {
        return wrong_link(prompt, definitions, source, value[1].as_u64()? as usize, input);
    }
    if let Some(options) = input.options.as_ref().filter(|_| !input.flag("multiselect")) {
        // A loader also takes files that are not listed: in a folder, or marked as `name [output]`.
        let unlisted = input.upload().is_some()
            && value.as_str().is_some_and(|name| name.contains(['/', '\\', '[']));
        let own_list = options.is_empty()
            && !input.name.contains("name")
            && input.upload().is_none()
            && !value.as_str().is_some_and(|it| it.contains('.'));
        let listed = |option: &Value| {
            option == value || option.as_f64().is_some_and(|it| Some(it) == value.as_f64())
        };
        return (!unlisted && !own_list && !options.iter().any(listed))
            .then(|| not_allowed(value, input));
    }
    if !matches!(input.kind.as_str(), "INT" | "FLOAT") {
        return None;
    }
    let Some(number) = value
        .as_f64()
        .or(value.as_bool().map(f64::from))
        .or_else(|| value.as_str()?.trim().parse().ok())
    else {
        return Some(format!("{} is not of type {}", quote(value), input.kind));
    };
    let bound = |key| input.config.get(key).and_then(Value::as_f64);
    (bound("min").is_some_and(|min| number < min) || bound("max").is_some_and(|max| number > max))
        .then(|| out_of_range(value, input))
}

fn wrong_link(
    prompt: &Prompt,
    definitions: &Definitions,
    source: &str,
    slot: usize,
    input: &Input,
) -> Option<String> {
    let Some(node) = prompt.nodes.get(source) else {
        return Some(format!("it is linked to node {source}, which is not in the workflow"));
    };
    let outputs = &definitions.get(&node.class_type).filter(|class| !class.replaced)?.outputs;
    let Some((_, kind)) = outputs.get(slot) else {
        return Some(format!(
            "it is linked to output {slot} of node {source} ({}), which has {} outputs",
            node.class_type,
            outputs.len()
        ));
    };
    let fits = [kind, &input.kind].iter().any(|kind| kind.starts_with("COMFY_"))
        || crate::canvas::model::fits(kind, &input.kind);
    (!fits).then(|| {
        format!(
            "it needs {}, and output {slot} of node {source} ({}) is {kind}",
            input.kind, node.class_type
        )
    })
}

/// One node that depends on its own result, if there is any.
fn circle(prompt: &Prompt, definitions: &Definitions) -> Option<Problem> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        No,
        Begun,
        Done,
    }
    let mut visits = vec![Visit::No; prompt.nodes.len()];
    let outputs =
        prompt.outputs(definitions).into_iter().filter_map(|id| prompt.nodes.get_index_of(id));
    let mut pending: Vec<_> = outputs.map(|at| (at, false)).collect();
    while let Some((at, leaving)) = pending.pop() {
        if leaving || visits[at] != Visit::No {
            visits[at] = if leaving { Visit::Done } else { visits[at] };
            continue;
        }
        visits[at] = Visit::Begun;
        pending.push((at, true));
        let (id, node) = prompt.nodes.get_index(at)?;
        for (input, source) in node
            .inputs
            .iter()
            .filter_map(|(name, it)| Some((name, prompt.nodes.get_index_of(link_source(it)?)?)))
        {
            if visits[source] == Visit::Begun {
                return Some(Problem::new(
                    id,
                    node,
                    input,
                    "its link closes a circle: the node depends on its own result. Cut it".into(),
                ));
            }
            pending.push((source, false));
        }
    }
    None
}

fn missing(input: &Input) -> String {
    match &input.options {
        Some(_) => format!("it is missing. Choose one of {}", nearest("", input.option_names())),
        None => format!(
            "it is missing: nothing active feeds it. Give it a value or link of type {}",
            input.kind
        ),
    }
}

fn not_allowed(value: &Value, input: &Input) -> String {
    if input.option_names().next().is_none() {
        let step = if input.upload().is_some() { "Pass a file to load" } else { "Install it" };
        return format!(
            "{} is not one of the allowed options, since the server has none. {step}",
            quote(value)
        );
    }
    format!(
        "{} is not one of the allowed options: {}",
        quote(value),
        nearest(value.as_str().unwrap_or_default(), input.option_names())
    )
}

fn out_of_range(value: &Value, input: &Input) -> String {
    let bound = |key| input.config.get(key).map_or("any".into(), Value::to_string);
    format!("{} is outside the allowed range, {} to {}", quote(value), bound("min"), bound("max"))
}
