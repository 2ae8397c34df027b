//! From the file to the model, in the steps that the editor takes on loading.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::model::{
    Control, Graph, Key, Mode, Model, Node, Place, Port, Role, Slot, Source, Widget,
};
use super::saved::{Loose, SavedGraph, SavedLink, SavedNode};
use super::{
    Canvas, MAX_DEPTH, Titles, core_nodes, group_nodes, primitives, promotion, slots, widgets,
};
use crate::{Chance, Class, Definitions, packs};

/// The id under which links name a subgraph's input side.
const INPUT_SIDE: &str = "-10";

pub struct Loader<'a> {
    pub definitions: &'a Definitions,
    /// The index of each subgraph, by its id.
    subgraphs: FxHashMap<Cow<'a, str>, usize>,
    graphs: Vec<&'a SavedGraph<'a>>,
    titles: &'a Titles,
}

pub fn load<'a>(
    canvas: &'a Canvas<'a>,
    definitions: &'a Definitions,
    chance: &mut dyn Chance,
) -> Result<Model<'a>, String> {
    let saved = canvas.graphs();
    let subgraphs =
        saved.iter().enumerate().skip(1).map(|(index, graph)| (graph.id.text(), index)).collect();
    let loader = Loader { definitions, subgraphs, graphs: saved.clone(), titles: &canvas.titles };
    let mut model = Model {
        graphs: saved.iter().enumerate().map(|(index, graph)| loader.graph(graph, index)).collect(),
    };

    let mut order = Vec::new();
    inner_first(&model, 0, &mut Vec::new(), &mut vec![false; saved.len()], &mut order)?;
    let in_file_order = promotion::loads_in_file_order(&model);
    for &graph in &order {
        promotion::add_inputs(&mut model, graph);
        wire(&mut model.graphs[graph], graph == 0);
        promotion::add_widgets(&mut model, graph, in_file_order);
    }
    renumber(&mut model);
    group_nodes::expand(&mut model, &loader);
    for graph in 0..model.graphs.len() {
        packs::before_queueing(&mut model, graph, chance);
        primitives::apply(&mut model.graphs[graph]);
    }
    Ok(model)
}

impl<'a> Loader<'a> {
    fn graph(&self, saved: &'a SavedGraph<'a>, index: usize) -> Graph<'a> {
        let nodes = saved
            .nodes()
            .iter()
            .enumerate()
            .map(|(position, node)| self.node(node, (index, position)));
        let inputs = saved.inputs.iter().flatten().map(|port| Port {
            name: port.name.text(),
            label: Some(port.label.text()).filter(|label| !label.is_empty()),
            kind: port.kind.text(),
            targets: Vec::new(),
        });
        let outputs = saved
            .outputs
            .iter()
            .flatten()
            .map(|port| Slot::new(port.name.text(), port.kind.text()));
        Graph {
            saved,
            nodes: nodes.collect(),
            inputs: inputs.collect(),
            outputs: outputs.collect(),
        }
    }

    pub fn node(&self, saved: &'a SavedNode<'a>, owner: (usize, usize)) -> Node<'a> {
        let class_type = saved.kind.text();
        let role = (self.subgraphs.get(&class_type).map(|graph| Role::Instance(*graph)))
            .or_else(|| editor_role(&class_type))
            .or_else(|| self.definitions.get(class_type.as_ref()).map(|class| Role::Server(class)))
            .unwrap_or(if class_type.starts_with("Primitive") {
                Role::Primitive
            } else {
                Role::Unknown
            });
        let mode = match saved.mode.index() {
            Some(2) => Mode::Muted,
            Some(4) => Mode::Bypassed,
            _ => Mode::Active,
        };
        let usual_title = match role {
            _ if let Some(title) = self.titles.get(class_type.as_ref()) => title.into(),
            Role::Server(Class { display_name: Some(name), .. }) => name.into(),
            Role::Instance(graph) => self.graphs[graph].name.text(),
            _ if class_type == "MarkdownNote" => "Markdown Note".into(),
            _ if class_type == "PrimitiveNode" => "Primitive".into(),
            _ => class_type.clone(),
        };
        let mut node = Node {
            saved,
            id: saved.id.text(),
            class_type,
            usual_title,
            role,
            mode,
            inputs: Vec::new(),
            widgets: Vec::new(),
            misfit: None,
            lost_values: false,
        };
        match role {
            Role::Instance(_) => {}
            Role::Server(class) => {
                let reading = packs::read_widgets(&node, class, owner)
                    .unwrap_or_else(|| widgets::read(saved, class, owner));
                node.inputs = slots::of_class(saved, &reading);
                let declared = |name: &str| reading.inputs.iter().any(|(known, _)| known == name);
                let own = editors_own_widgets(&node.inputs, declared);
                (node.widgets, node.misfit) = (reading.widgets, reading.misfit);
                node.widgets.extend(own);
                core_nodes::adjust(&mut node);
            }
            _ => {
                slots::attach(saved, &mut node.inputs, |_| true);
                if matches!(role, Role::Primitive | Role::Setter(_) | Role::Getter(_)) {
                    node.widgets.extend(sole_widget(saved, owner));
                } else if matches!(role, Role::Unknown) {
                    node.widgets = editors_own_widgets(&node.inputs, |_| false);
                }
            }
        }
        node
    }
}

/// The role of a class that exists only in the editor.
pub fn editor_role(class_type: &str) -> Option<Role<'static>> {
    match class_type {
        "Note" | "MarkdownNote" | "StickyNote" => Some(Role::Decoration),
        "Reroute" => Some(Role::Reroute),
        "PrimitiveNode" => Some(Role::Primitive),
        _ => packs::role(class_type),
    }
}

/// Widgets that no definition has, such as an upload button. Once promoted, each takes a position
/// among its instance's values.
fn editors_own_widgets<'a>(
    inputs: &[Slot<'a>],
    declared: impl Fn(&str) -> bool,
) -> Vec<Widget<'a>> {
    let own = inputs.iter().filter(|slot| {
        slot.saved.is_some_and(|saved| !saved.widget.is_absent()) && !declared(&slot.name)
    });
    own.map(|slot| Widget { name: slot.name.clone(), hidden: true, ..Widget::default() }).collect()
}

fn sole_widget<'a>(saved: &SavedNode<'a>, (graph, node): (usize, usize)) -> Option<Widget<'a>> {
    let mut values = saved.widgets_values.parse::<Vec<Value>>()?.into_iter();
    let (value, control) = (values.next()?, values.next().as_ref().and_then(Control::parse));
    let place = Some(Place { graph, node, key: Key::Position(0) });
    Some(Widget { name: "value".into(), value: Some(value), control, place, ..Widget::default() })
}

/// Lists the graphs in use so that each comes after those that it holds.
fn inner_first(
    model: &Model,
    graph: usize,
    path: &mut Vec<usize>,
    done: &mut [bool],
    order: &mut Vec<usize>,
) -> Result<(), String> {
    if path.contains(&graph) {
        let name = model.graphs[graph].saved.name.text();
        return Err(format!(
            "The subgraph {name:?} contains itself. Remove that instance from it."
        ));
    }
    if path.len() > MAX_DEPTH {
        return Err(super::too_deep());
    }
    if !std::mem::replace(&mut done[graph], true) {
        path.push(graph);
        for node in &model.graphs[graph].nodes {
            if let Role::Instance(inner) = node.role {
                inner_first(model, inner, path, done, order)?;
            }
        }
        path.pop();
        order.push(graph);
    }
    Ok(())
}

/// An input's own `link` decides what feeds it. A link's target slot can be stale.
fn wire(graph: &mut Graph, is_root: bool) {
    let saved = graph.saved;
    let positions: FxHashMap<_, _> =
        saved.nodes().iter().enumerate().rev().map(|(at, node)| (node.id.text(), at)).collect();
    let links = saved.links.iter().flatten().filter_map(|link| link.parse::<SavedLink>());
    let links = links.filter_map(|link| {
        let (origin, slot) = (link.origin_id.text(), link.origin_slot.index()?);
        let source = match positions.get(&origin) {
            None if origin == INPUT_SIDE && slot < graph.inputs.len() => Source::Port(slot),
            node => Source::Output { node: *node?, slot },
        };
        Some((link.id.index()?, source))
    });
    let mut sources: FxHashMap<_, _> = links.collect();
    packs::temporary_links(saved).filter(|_| is_root).for_each(|link| _ = sources.remove(&link));

    let mut fed_by_ports = FxHashMap::default();
    for (position, node) in graph.nodes.iter_mut().enumerate() {
        for (index, slot) in node.inputs.iter_mut().enumerate() {
            let Some(link) = slot.saved.and_then(|saved| saved.link.index()) else { continue };
            slot.source = sources.get(&link).copied();
            if matches!(slot.source, Some(Source::Port(_))) {
                fed_by_ports.insert(link, (position, index));
            }
        }
    }
    let ids = |ids: &Option<Vec<Loose>>| {
        ids.iter().flatten().filter_map(|id| id.index()).collect::<Vec<_>>()
    };
    for (port, saved) in graph.inputs.iter_mut().zip(saved.inputs.iter().flatten()) {
        port.targets =
            ids(&saved.link_ids).iter().filter_map(|id| fed_by_ports.get(id).copied()).collect();
    }
    for (output, saved) in graph.outputs.iter_mut().zip(saved.outputs.iter().flatten()) {
        output.source = ids(&saved.link_ids).iter().find_map(|id| sources.get(id).copied());
    }
}

/// An id that an earlier node has gets the next free number, and the prompt shows that number.
fn renumber(model: &mut Model) {
    let root = model.graphs[0].saved;
    let mut last = root
        .last_node_id
        .index()
        .or_else(|| root.state.value()["lastNodeId"].as_u64()?.try_into().ok())
        .unwrap_or_default();
    let mut taken = FxHashSet::default();
    for (index, graph) in model.graphs.iter_mut().enumerate() {
        for node in &mut graph.nodes {
            if index > 0 && !taken.contains(&node.id) {
                last = last.max(node.id.parse().unwrap_or_default());
            }
            while !taken.insert(node.id.clone()) {
                last = last.wrapping_add(1);
                node.id = last.to_string().into();
            }
        }
    }
}
