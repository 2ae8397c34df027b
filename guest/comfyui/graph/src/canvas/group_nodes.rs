//! Legacy group nodes. Each instance becomes a subgraph of its own, whose nodes are numbered by position.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::load::Loader;
use super::model::{Control, Graph, Key, Model, Node, Place, Port, Role, Slot, Source};
use super::saved::{Loose, SavedGraph, SavedSlot};

/// The name of the group that a type such as `workflow>NAME` stands for.
pub fn name(class_type: &str) -> Option<&str> {
    class_type.strip_prefix("workflow>").or(class_type.strip_prefix("workflow/"))
}

pub fn expand<'a>(model: &mut Model<'a>, loader: &Loader<'a>) {
    let Some(groups) =
        model.graphs[0].saved.extra.as_ref().and_then(|extra| extra.group_nodes.as_ref())
    else {
        return;
    };
    let mut room = super::MAX_NODES;
    for at in 0..model.graphs[0].nodes.len() {
        let index = model.graphs.len();
        let instance = &mut model.graphs[0].nodes[at];
        let Some(saved) = name(&instance.class_type).and_then(|name| groups.get(name)) else {
            continue;
        };
        let mut graph = wired(saved, index, loader);
        take_values(&mut graph, instance, at);
        instance.inputs = open_inputs(&mut graph, &instance.inputs);
        instance.role = Role::Instance(index);
        let size = graph.nodes.len();
        model.graphs.push(graph);
        // Expanding the model then refuses the canvas for its size.
        let Some(left) = room.checked_sub(size) else { return };
        room = left;
    }
}

/// The group with its inner links and its outputs.
fn wired<'a>(saved: &'a SavedGraph<'a>, index: usize, loader: &Loader<'a>) -> Graph<'a> {
    let nodes = saved.nodes().iter().enumerate().map(|(at, node)| {
        let mut node = Node { id: at.to_string().into(), ..loader.node(node, (index, at)) };
        node.widgets.iter_mut().for_each(|widget| widget.place = None);
        if matches!(node.role, Role::Instance(_)) {
            node.role = Role::Unknown;
        }
        node
    });
    let mut graph =
        Graph { saved, nodes: nodes.collect(), inputs: Vec::new(), outputs: Vec::new() };

    let mut used_inside = FxHashSet::default();
    for row in saved.links.iter().flatten().filter_map(|row| row.parse::<Vec<Loose>>()) {
        let [Some(node), Some(slot), Some(target), Some(input)] =
            [0, 1, 2, 3].map(|at| row.get(at).and_then(|it| it.index()))
        else {
            continue;
        };
        let count = graph.nodes.len();
        let Some(target) = graph.nodes.get_mut(target).filter(|_| node < count) else { continue };
        let entry = target.saved.inputs().get(input);
        if let Some(input) = target
            .inputs
            .iter_mut()
            .find(|it| it.saved.zip(entry).is_some_and(|(a, b)| std::ptr::eq(a, b)))
        {
            input.source = Some(Source::Output { node, slot });
            used_inside.insert((node, slot));
        }
    }

    let external: FxHashSet<_> = saved
        .external
        .items::<Vec<Loose>>()
        .filter_map(|row| row.first()?.index().zip(row.get(1)?.index()))
        .collect();
    let config = saved.config.value();
    for (node, inner) in graph.nodes.iter().enumerate() {
        let count = if let Role::Server(class) = inner.role {
            class.outputs.len()
        } else {
            inner.saved.outputs.items::<SavedSlot>().count()
        };
        for slot in 0..count {
            let shown = entry(&entry(&config, node)["output"], slot)["visible"].as_bool();
            if shown
                .unwrap_or(!used_inside.contains(&(node, slot)) || external.contains(&(node, slot)))
            {
                graph.outputs.push(Slot {
                    source: Some(Source::Output { node, slot }),
                    ..Slot::new("", "*")
                });
            }
        }
    }
    graph
}

/// The instance's values are those of the inner widgets, one after another. A widget that was turned
/// into an input has none if it is wired inside, and otherwise comes after all others.
fn take_values(graph: &mut Graph, instance: &Node, at: usize) {
    let values: Vec<Value> = instance.saved.widgets_values.parse().unwrap_or_default();
    let mut next = 0;
    for converted in [false, true] {
        for node in &mut graph.nodes {
            let uploads = node
                .widgets
                .iter()
                .any(|it| it.input.is_some_and(|input| input.flag("image_upload")));
            for widget in node.widgets.iter_mut().filter(|widget| !widget.hidden) {
                let slot = node
                    .inputs
                    .iter()
                    .find(|slot| slot.name == widget.name && slot.saved.is_some());
                if slot.is_some() != converted || slot.is_some_and(|slot| slot.source.is_some()) {
                    continue;
                }
                let Some(value) = values.get(next) else { return };
                (widget.value, widget.place) = (
                    Some(value.clone()),
                    Some(Place { graph: 0, node: at, key: Key::Position(next) }),
                );
                next += 1;
                if let Some(control) = values
                    .get(next)
                    .and_then(Control::parse)
                    .filter(|_| widget.control.is_some() || !value.is_string())
                {
                    widget.control = Some(control);
                    next += 1 + usize::from(
                        value.is_string()
                            && values.get(next + 1).is_some_and(|filter| filter == ""),
                    );
                }
            }
            next += usize::from(
                !converted && uploads && values.get(next).is_some_and(|button| button == "image"),
            );
        }
    }
}

/// Makes a port of each inner input that is not wired inside, and returns the instance's inputs for them.
fn open_inputs<'a>(graph: &mut Graph<'a>, saved: &[Slot<'a>]) -> Vec<Slot<'a>> {
    let config = graph.saved.config.value();
    let is_widget = |slot: &Slot| slot.saved.is_some_and(|saved| !saved.widget.is_absent());
    let mut sockets = saved.iter().filter(|slot| !is_widget(slot));
    let (mut inputs, mut names) = (Vec::new(), FxHashSet::default());
    for (at, node) in graph.nodes.iter_mut().enumerate() {
        for index in 0..node.inputs.len() {
            let slot = &node.inputs[index];
            let custom = &entry(&config, at)["input"][slot.name.as_ref()];
            let has_widget = node.widget(&slot.name).is_some();
            if slot.source.is_some() || !has_widget && custom["visible"] == false {
                continue;
            }
            // Sockets are matched in order, and widgets by a name that has the node's before it once it is taken.
            let mut name = custom["name"]
                .as_str()
                .map_or_else(|| slot.label().unwrap_or(slot.name.clone()).into_owned(), Into::into);
            if !names.insert(name.clone()) {
                name = format!(
                    "{} {}",
                    node.own_title().unwrap_or(node.class_type.clone()),
                    slot.name
                );
            }
            let outer = if has_widget {
                saved.iter().find(|it| is_widget(it) && it.name == name)
            } else {
                sockets.next()
            };
            let Some(outer) = outer else { continue };
            inputs.push(Slot { kind: slot.kind.clone(), ..outer.clone() });
            graph.inputs.push(Port {
                name: outer.name.clone(),
                label: None,
                kind: slot.kind.clone(),
                targets: vec![(at, index)],
            });
            node.inputs[index].source = Some(Source::Port(graph.inputs.len() - 1));
        }
    }
    inputs
}

/// `config` keeps its positions as the keys of an object.
fn entry(config: &Value, position: usize) -> &Value {
    &config[position.to_string()]
}
