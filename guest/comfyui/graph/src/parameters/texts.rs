//! Finds the positive and the negative text by following the wiring up from the samplers.

use rustc_hash::FxHashSet;

use super::{Found, Workflow};
use crate::Node;
use crate::prompt::link_source;

/// The names under which encoders and paid services take what to make.
const TEXT_INPUTS: &[&str] = &[
    "text",
    "prompt",
    "caption",
    "tags",
    "text_g",
    "text_l",
    "t5xxl",
    "clip_l",
    "clip_g",
    "llama",
    "bert",
    "mt5xl",
    "qwen25_7b",
];
/// Words in a name or title that mark text around the user's, or settings of a string operation.
const SCAFFOLD: &[&str] = &[
    "system",
    "template",
    "instruction",
    "prefix",
    "suffix",
    "trigger",
    "find",
    "delimiter",
    "regex",
    "format",
    "separator",
    "key",
    "style",
];
/// How far a text is followed through string operations and generators.
const MAX_NODES: usize = 200;

type Text<'w> = (&'w str, &'w str);

pub fn find<'w>(workflow: Workflow<'w>, used: &[(&'w str, &'w Node)]) -> Vec<Found> {
    let [positive, negative] = [true, false].map(|positive| encoders(workflow, used, positive));
    let (mut positives, mut negatives) = (Vec::new(), Vec::new());
    for &(id, node) in used {
        let class = workflow.definitions.get(&node.class_type);
        let gives_only_text = class.is_some_and(|it| {
            !it.outputs.is_empty() && it.outputs.iter().all(|(_, kind)| kind == "STRING")
        });
        let encodes = positive.contains(id) || negative.contains(id);
        for name in node.inputs.keys().filter(|name| {
            is_text_input(name) && workflow.input(id, name).is_none_or(|it| it.kind == "STRING")
        }) {
            let Some(text) = users_text(workflow, (id, name)) else { continue };
            // What a sampler is conditioned on comes first, and what a text generator is asked comes last.
            let rank = if encodes {
                0
            } else {
                1 + u8::from(gives_only_text) + u8::from(!name.contains("prompt"))
            };
            let is_negative =
                name.contains("negative") || negative.contains(id) && !positive.contains(id);
            if is_negative { &mut negatives } else { &mut positives }.push((rank, text));
        }
    }
    let best = positives.iter().map(|(rank, _)| *rank).min();
    positives.retain(|(rank, _)| Some(*rank) == best);
    negatives.retain(|(_, text)| positives.iter().all(|(_, other)| other != text));
    let mut found = merged(workflow, "prompt", "Prompt", positives);
    found.extend(merged(workflow, "negative_prompt", "Negative prompt", negatives));
    found
}

fn is_text_input(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    TEXT_INPUTS.contains(&last)
        || (last.contains("prompt") || matches!(last, "positive" | "negative"))
            && !last.contains("system")
}

/// Inputs that hold the same text are one parameter, and an empty one never comes first.
fn merged(workflow: Workflow, name: &str, label: &str, mut texts: Vec<(u8, Text)>) -> Vec<Found> {
    texts.sort_by_key(|(rank, text)| (*rank, workflow.value(*text) == ""));
    let mut found = indexmap::IndexMap::<_, Found>::new();
    for (_, text @ (node, input)) in texts {
        let value = workflow.value(text).as_str().unwrap_or_default();
        let entry = found.entry((value, if value.is_empty() { node } else { "" }));
        entry
            .and_modify(|it| it.targets.push((node.into(), input.into())))
            .or_insert_with(|| Found::new(name, label, text));
    }
    found.into_values().collect()
}

/// The nodes whose conditioning reaches a sampler's positive side, or its negative one.
fn encoders<'w>(
    workflow: Workflow<'w>,
    used: &[(&'w str, &'w Node)],
    positive: bool,
) -> FxHashSet<&'w str> {
    let other_side = if positive { "negative" } else { "positive" };
    let is_side = |node: &Node, name: &str| match positive {
        true => {
            name == "positive" || node.class_type.contains("Guider") && name.starts_with("cond")
        }
        false => name == "negative",
    };
    let sides = used
        .iter()
        .flat_map(|(_, node)| node.inputs.iter().filter(|(name, _)| is_side(node, name)));
    let (mut found, mut unvisited) = (
        FxHashSet::default(),
        sides.filter_map(|(_, value)| link_source(value)).collect::<Vec<_>>(),
    );
    while let Some(id) = unvisited.pop() {
        let Some(node) = workflow
            .prompt
            .nodes
            .get(id)
            .filter(|node| node.class_type != "ConditioningZeroOut" && found.insert(id))
        else {
            continue;
        };
        let chosen = workflow.prompt.chosen(id);
        let carries = |name: &str| {
            workflow.input(id, name).is_none_or(|it| {
                it.kind == "CONDITIONING" || it.kind.starts_with("COMFY_") || it.kind == "*"
            })
        };
        let inputs = node.inputs.iter().filter(|(name, _)| {
            chosen.is_none_or(|it| it == *name) && !name.contains(other_side) && carries(name)
        });
        unvisited.extend(inputs.filter_map(|(_, value)| link_source(value)));
    }
    found
}

/// Of all texts that flow into an input, the one that a user is meant to write.
fn users_text<'w>(workflow: Workflow<'w>, start: Text<'w>) -> Option<Text<'w>> {
    let (mut leaves, mut seen) = (Vec::new(), FxHashSet::default());
    let mut unvisited = std::collections::VecDeque::from([(start, 0)]);
    while let Some((text @ (_, name), mut score)) = unvisited.pop_front() {
        score += hint(name);
        let value = workflow.value(text);
        let Some((id, node)) =
            link_source(value).and_then(|id| workflow.prompt.nodes.get_key_value(id))
        else {
            let node = &workflow.prompt.nodes[text.0];
            let titles = workflow.label(text).or(node.title().filter(|_| node.inputs.len() == 1));
            let named = 2 * titles.map_or(0, hint) + i32::from(workflow.label(text).is_some());
            leaves.extend(value.as_str().map(|it| {
                (
                    score + named + i32::from(node.inputs.len() == 1)
                        - 2 * i32::from(it.trim().is_empty()),
                    text,
                )
            }));
            continue;
        };
        if seen.len() < MAX_NODES && seen.insert(id) {
            let chosen = workflow.prompt.chosen(id);
            let is_text = |name: &str| {
                workflow.input(id, name).is_none_or(|it| {
                    matches!(it.kind.as_str(), "STRING" | "*" | "COMFY_MATCHTYPE_V3")
                })
            };
            let inputs = node
                .inputs
                .keys()
                .filter(|name| chosen.is_none_or(|it| it == *name) && is_text(name));
            unvisited.extend(inputs.map(|name| ((id.as_str(), name.as_str()), score)));
        }
    }
    // The nearest wins a tie.
    leaves.into_iter().rev().max_by_key(|(score, _)| *score).map(|(_, text)| text)
}

/// How much a name or title speaks for a text being the user's.
fn hint(name: &str) -> i32 {
    let name = name.to_lowercase();
    let has = |words: &[&str]| {
        name.split(|it: char| !it.is_alphanumeric()).any(|word| words.contains(&word))
    };
    match () {
        () if has(SCAFFOLD) => -4,
        () if has(&["user", "replace"]) => 2,
        () => i32::from(has(&["prompt", "positive"])),
    }
}
