//! Subgraph instances: their inputs, and the widgets that they take over from inside.

use std::borrow::Cow;

use serde_json::Value;

use super::model::{Graph, Key, Model, Node, Place, Port, Role, Slot, Source, Widget};
use super::slots;

/// In `proxyWidgets`, the id that stands for an input of the subgraph itself.
const OWN_INPUT: &str = "-1";

/// Each instance in `graph`, as its position and the index of its subgraph.
fn instances(model: &Model, graph: usize) -> Vec<(usize, usize)> {
    let nodes = model.graphs[graph].nodes.iter().enumerate();
    nodes
        .filter_map(
            |(at, node)| {
                if let Role::Instance(inner) = node.role { Some((at, inner)) } else { None }
            },
        )
        .collect()
}

/// The editor loads inner subgraphs first, unless one subgraph holds another twice.
pub fn loads_in_file_order(model: &Model) -> bool {
    (1..model.graphs.len()).any(|graph| {
        let mut seen = rustc_hash::FxHashSet::default();
        instances(model, graph).into_iter().any(|(_, inner)| !seen.insert(inner))
    })
}

/// An instance has its subgraph's inputs. The file may list only some, and they are matched by name.
pub fn add_inputs(model: &mut Model, graph: usize) {
    for (at, inner) in instances(model, graph) {
        let ports = model.graphs[inner].inputs.iter();
        let mut inputs =
            ports.map(|port| Slot::new(port.name.clone(), port.kind.clone())).collect();
        let node = &mut model.graphs[graph].nodes[at];
        slots::attach(node.saved, &mut inputs, |_| false);
        node.inputs = inputs;
    }
}

/// An input that feeds a widget inside is a widget of the instance. It starts with that widget's value.
pub fn add_widgets(model: &mut Model, graph: usize, in_file_order: bool) {
    let instances = instances(model, graph);
    for &(at, inner) in &instances {
        let subgraph = &model.graphs[inner];
        let mut widgets: Vec<_> =
            subgraph.inputs.iter().filter_map(|port| promoted(subgraph, port)).collect();
        let node = &mut model.graphs[graph].nodes[at];
        let place = |key| Some(Place { graph, node: at, key });
        let mut saved = node.saved.widgets_values.parse::<Vec<Value>>().unwrap_or_default();
        // The editor reads these values before the instance has any widget to put them in.
        if in_file_order && (1..inner).contains(&graph) {
            let differs = |(widget, value): (&Widget, &Value)| widget.value.as_ref() != Some(value);
            node.lost_values = widgets.iter().zip(&saved).any(differs)
                && node.saved.property("proxyWidgets").is_null();
            saved.clear();
        }
        for (position, (widget, value)) in widgets.iter_mut().zip(saved).enumerate() {
            (widget.value, widget.place) = (Some(value), place(Key::Position(position)));
        }
        node.widgets = widgets;

        // A save by a newer editor moves the values of an older list of proxies here.
        let quarantine = node.saved.property("proxyWidgetErrorQuarantine");
        for (index, entry) in
            quarantine.as_array().map_or(&[][..], Vec::as_slice).iter().enumerate().rev()
        {
            if entry["originalEntry"][0] == OWN_INPUT
                && !entry["hostValue"].is_null()
                && let Some(widget) =
                    entry["originalEntry"][1].as_str().and_then(|name| node.widget_mut(name))
            {
                (widget.value, widget.place) =
                    (Some(entry["hostValue"].clone()), place(Key::Quarantine(index)));
            }
        }
    }
    instances.into_iter().for_each(|(at, inner)| apply_proxies(model, graph, at, inner));
}

/// The node and widget that a port takes over.
fn promoted_from<'g, 'a>(
    subgraph: &'g Graph<'a>,
    port: &Port,
) -> Option<(&'g Node<'a>, &'g Widget<'a>)> {
    port.targets.iter().find_map(|&(node, slot)| {
        let node = &subgraph.nodes[node];
        let name = &node.inputs[slot].name;
        Some((node, node.widget(name).or(node.widgets.iter().find(|it| it.name == *name))?))
    })
}

fn promoted<'a>(subgraph: &Graph<'a>, port: &Port<'a>) -> Option<Widget<'a>> {
    promoted_from(subgraph, port)
        .map(|(_, widget)| Widget { name: port.name.clone(), ..widget.clone() })
}

/// Older files list promoted widgets as `[inner id, name]`, and their values line up with that list.
fn apply_proxies(model: &mut Model, graph: usize, at: usize, inner: usize) {
    let saved = model.graphs[graph].nodes[at].saved;
    let proxies = match saved.property("proxyWidgets") {
        Value::String(json) => serde_json::from_str(&json).unwrap_or_default(),
        proxies => proxies,
    };
    let Some(proxies) = proxies.as_array() else { return };
    let values = saved.widgets_values.parse::<Vec<Value>>().unwrap_or_default();
    let mut own_inputs_last: Vec<_> = proxies.iter().enumerate().collect();
    own_inputs_last.sort_by_key(|(_, proxy)| proxy[0] == OWN_INPUT);

    for (position, proxy) in own_inputs_last {
        let (Some(id), Some(name)) = (proxy[0].as_str(), proxy[1].as_str()) else { continue };
        let input = if id == OWN_INPUT {
            Some(name.to_owned().into())
        } else {
            input_for(model, inner, id, name, proxy[2].as_str())
        };
        let Some(input) = input else { continue };
        // The subgraph may just have gained that input.
        let subgraph = &model.graphs[inner];
        let added = subgraph.inputs.iter().skip(model.graphs[graph].nodes[at].inputs.len());
        let added: Vec<_> = added
            .map(|port| (Slot::new(port.name.clone(), port.kind.clone()), promoted(subgraph, port)))
            .collect();
        let node = &mut model.graphs[graph].nodes[at];
        for (slot, widget) in added {
            node.inputs.push(slot);
            node.widgets.extend(widget);
        }
        if let Some(value) = values.get(position).filter(|value| !value.is_null())
            && let Some(widget) = node.widget_mut(&input)
        {
            (widget.value, widget.place) = (
                Some(value.clone()),
                Some(Place { graph, node: at, key: Key::Position(position) }),
            );
        }
    }
}

/// The name of the subgraph's input that feeds a proxied widget. One is made where there is none.
fn input_for<'a>(
    model: &mut Model<'a>,
    inner: usize,
    id: &str,
    name: &str,
    deepest: Option<&str>,
) -> Option<Cow<'a, str>> {
    let subgraph = &model.graphs[inner];
    let at = subgraph.nodes.iter().position(|node| node.saved.id.text() == id)?;
    let node = &subgraph.nodes[at];
    let (mut targets, mut seed) = (Vec::new(), None);
    if matches!(node.role, Role::Primitive) {
        for (target, other) in subgraph.nodes.iter().enumerate() {
            let fed = other
                .inputs
                .iter()
                .enumerate()
                .filter(|(_, it)| it.source == Some(Source::Output { node: at, slot: 0 }));
            targets.extend(fed.map(|(slot, _)| (target, slot)));
        }
        seed = node.widgets.first().cloned();
    } else {
        let name = widget_name(model, node, name, deepest)?;
        let feeds_it = |port: &&Port| {
            promoted_from(subgraph, port)
                .is_some_and(|(it, widget)| std::ptr::eq(it, node) && widget.name == name)
        };
        if let Some(port) = subgraph.inputs.iter().find(feeds_it) {
            return Some(port.name.clone());
        }
        targets
            .extend(node.inputs.iter().position(|slot| slot.name == name).map(|slot| (at, slot)));
    }

    let &(first, slot) = targets.first()?;
    let base = node
        .own_title()
        .filter(|_| seed.is_some())
        .unwrap_or_else(|| subgraph.nodes[first].inputs[slot].name.clone());
    let names =
        std::iter::once(base.to_string()).chain((1..).map(|number| format!("{base}_{number}")));
    let name: Cow<str> = names
        .into_iter()
        .find(|name| subgraph.inputs.iter().all(|port| port.name != *name))?
        .into();
    let subgraph = &mut model.graphs[inner];
    for &(node, slot) in &targets {
        subgraph.nodes[node].inputs[slot].source = Some(Source::Port(subgraph.inputs.len()));
    }
    let Slot { name: widget, kind, .. } = subgraph.nodes[first].inputs[slot].clone();
    if let (Some(seed), Some(widget)) = (seed, subgraph.nodes[first].widget_mut(&widget)) {
        (widget.value, widget.place, widget.control) = (seed.value, seed.place, seed.control);
    }
    subgraph.inputs.push(Port {
        name: name.clone(),
        label: subgraph.nodes[first].inputs[slot].label(),
        kind,
        targets,
    });
    Some(name)
}

/// A proxy of a nested instance's widget may be named `12: text`, after the node that really has it.
fn widget_name<'a>(
    model: &Model<'a>,
    node: &Node<'a>,
    name: &str,
    deepest: Option<&str>,
) -> Option<Cow<'a, str>> {
    let (mut name, mut deepest) = (name, deepest);
    while node.widget(name).is_none()
        && let Some((id, rest)) =
            name.split_once(':').filter(|(id, _)| id.trim().parse::<u64>().is_ok())
    {
        (name, deepest) = (rest.trim_start(), Some(id.trim()));
    }
    let nested = || {
        let Role::Instance(inner) = node.role else { return None };
        let subgraph = &model.graphs[inner];
        let is_it = |(it, widget): (&Node, &Widget)| {
            widget.name == name && deepest.is_none_or(|id| it.saved.id.text() == id)
        };
        subgraph
            .inputs
            .iter()
            .find(|port| promoted_from(subgraph, port).is_some_and(is_it))
            .map(|port| port.name.clone())
    };
    let own = || node.widget(name).map(|widget| widget.name.clone());
    if deepest.is_some() { nested().or_else(own) } else { own().or_else(nested) }
}
