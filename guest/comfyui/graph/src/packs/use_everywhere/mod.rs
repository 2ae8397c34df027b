//! Use Everywhere: broadcasters wire their values to free inputs, anew for each run.
//!
//! The links that a file lists under `extra.ue_links` can be stale, so they are never read.

mod rules;

use std::borrow::Cow;

use serde_json::Value;

use self::rules::{Rules, Target};
use crate::canvas::model::{Graph, Mode, Model, Node, Role, Slot, Source};
use crate::canvas::saved::{SavedGraph, SavedSlot};

const SEED: &str = "Seed Everywhere";
const PROMPTS: &str = "Prompts Everywhere";

struct Broadcast<'a> {
    /// Of the list of all broadcasters' rules.
    rules: usize,
    source: Source,
    kind: Cow<'a, str>,
    label: Cow<'a, str>,
}

/// A canvas that was captured while queueing still has the links that were added for that run.
pub fn temporary_links(graph: &SavedGraph) -> impl Iterator<Item = usize> {
    graph
        .extra
        .as_ref()
        .and_then(|extra| extra.links_added_by_ue.parse::<Vec<usize>>())
        .into_iter()
        .flatten()
}

fn is_broadcaster(node: &Node) -> bool {
    node.class_type.starts_with("Anything Everywhere")
        || [SEED, PROMPTS].contains(&node.class_type.as_ref())
}

pub fn connect(model: &mut Model, index: usize) {
    let graph = &model.graphs[index];
    let (mut rules, mut broadcasts) = (Vec::new(), Vec::new());
    for (at, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.mode == Mode::Active) {
        if is_broadcaster(node) || node.saved.property("ue_convert") == true {
            let sent = offered(model, graph, at, rules.len());
            rules.push(Rules::read(graph, node, &sent));
            broadcasts.extend(sent);
        }
    }
    let is_live = |source| !matches!(source, Source::Output { node, .. } if graph.nodes[node].mode != Mode::Active);
    broadcasts.retain(|broadcast| is_live(broadcast.source));
    if rules.is_empty() {
        return;
    }

    let best = |target: Target, itself: Option<usize>| {
        let fitting = broadcasts
            .iter()
            .filter(|it| !matches!(it.source, Source::Output { node, .. } if Some(node) == itself));
        let mut fitting: Vec<_> = fitting
            .filter(|it| rules[it.rules].allow(it, &target))
            .map(|it| (rules[it.rules].priority, it.source))
            .collect();
        fitting.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A tie at the top gives no link.
        fitting
            .first()
            .filter(|first| fitting.get(1).is_none_or(|second| second.0 < first.0))
            .map(|first| first.1)
    };
    let mut links = Vec::new();
    for (at, node) in graph.nodes.iter().enumerate() {
        // A bypassed node receives too, and hands that on.
        if is_broadcaster(node) || node.saved.property("rejects_ue_links") == true {
            continue;
        }
        let settings = settings(node);
        for (slot, input) in node.inputs.iter().enumerate() {
            let opted = &settings["widget_ue_connectable"];
            let open = match node.widget(&input.name) {
                // Before there was a list, a widget was open once it had been turned into an input.
                Some(_) => {
                    opted[input.name.as_ref()] == true || opted.is_null() && input.saved.is_some()
                }
                None => settings["input_ue_unconnectable"][input.name.as_ref()] != true,
            };
            let optional_vae = input.name == "vae"
                && node.class_type.starts_with("VHS_")
                && node.class_type.contains("Video");
            if open && !optional_vae && input.source.is_none() {
                links.extend(
                    best(Target { node: Some(node), slot: input }, Some(at))
                        .map(|source| (at, slot, source)),
                );
            }
        }
    }
    let outputs: Vec<_> = graph
        .outputs
        .iter()
        .map(|slot| slot.source.or_else(|| best(Target { node: None, slot }, None)))
        .collect();

    let graph = &mut model.graphs[index];
    links
        .into_iter()
        .for_each(|(node, slot, source)| graph.nodes[node].inputs[slot].source = Some(source));
    graph.outputs.iter_mut().zip(outputs).for_each(|(slot, source)| slot.source = source);
    // The links are made, so a server without the pack can run the canvas too.
    for node in graph.nodes.iter_mut().filter(|node| {
        is_broadcaster(node) && matches!(node.role, Role::Unknown) && node.class_type != SEED
    }) {
        node.role = Role::Decoration;
    }
}

/// Files before version 7 keep the patterns in widgets, and the rest directly in `properties`.
fn settings(node: &Node) -> Value {
    let mut settings = node.saved.property("ue_properties");
    if !settings["version"].is_null() {
        return settings;
    }
    if is_broadcaster(node) || !settings.is_object() {
        settings = serde_json::json!({});
    }
    settings["input_ue_unconnectable"] = Value::Null;
    if settings["widget_ue_connectable"].is_null() {
        settings["widget_ue_connectable"] = node.saved.property("widget_ue_connectable");
    }
    if is_broadcaster(node) {
        let patterns = node.saved.widgets_values.value();
        for (position, key) in ["title_regex", "input_regex", "group_regex"]
            .into_iter()
            .enumerate()
            .filter(|_| node.class_type != SEED)
        {
            settings[key] = patterns[position].clone();
        }
        ["group_restricted", "color_restricted"]
            .into_iter()
            .for_each(|key| settings[key] = node.saved.property(key));
    }
    settings
}

/// What a broadcaster sends: what feeds it or, for an ordinary node that broadcasts, its outputs.
fn offered<'a>(
    model: &Model<'a>,
    graph: &Graph<'a>,
    at: usize,
    rules: usize,
) -> Vec<Broadcast<'a>> {
    let node = &graph.nodes[at];
    if is_broadcaster(node) && node.class_type != SEED {
        let inputs = node.inputs.iter().enumerate().filter_map(|(position, input)| {
            let (source, kind) = past_bypassed(model, graph, input)?;
            let fixed = ["positive", "negative"]
                .get(position)
                .filter(|_| node.class_type == PROMPTS)
                .map(|it| Cow::from(*it));
            Some(Broadcast {
                rules,
                source,
                kind,
                label: fixed.or(input.label()).unwrap_or(input.name.clone()),
            })
        });
        return inputs.collect();
    }
    let silent = &settings(node)["output_not_broadcasting"];
    let outputs = node
        .saved
        .outputs
        .items::<SavedSlot>()
        .enumerate()
        .filter(|(_, it)| silent[it.name.text().as_ref()] != true);
    let broadcast = |(slot, output): (usize, SavedSlot<'a>)| {
        let label = if output.label.is_absent() { output.name } else { output.label }.text();
        Broadcast {
            rules,
            source: Source::Output { node: at, slot },
            kind: node.output_kind(slot, model),
            label,
        }
    };
    outputs.map(broadcast).collect()
}

/// The source of an input with its type. The pack follows bypassed nodes by exact type only.
fn past_bypassed<'a>(
    model: &Model<'a>,
    graph: &Graph<'a>,
    input: &Slot<'a>,
) -> Option<(Source, Cow<'a, str>)> {
    let mut source = input.source?;
    let kind = match source {
        Source::Output { node, slot } => graph.nodes[node]
            .saved
            .output_kind(slot)
            .unwrap_or_else(|| graph.nodes[node].output_kind(slot, model)),
        Source::Port(port) => graph.inputs[port].kind.clone(),
    };
    for _ in 0..graph.nodes.len() {
        match source {
            Source::Output { node, slot } if graph.nodes[node].mode == Mode::Bypassed => {
                let inputs = &graph.nodes[node].inputs;
                source = inputs
                    .get(slot)
                    .into_iter()
                    .chain(inputs)
                    .find(|input| input.kind == kind)?
                    .source?;
            }
            _ => return Some((source, kind)),
        }
    }
    None
}
