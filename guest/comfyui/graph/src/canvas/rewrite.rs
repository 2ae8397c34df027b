//! Writes a run's values back into its canvas, so that a saved picture reopens as it was made.

use serde_json::Value;

use super::model::{Key, Model, Place, Role};
use super::widgets;
use crate::Object;

/// `canvas` is the file that `model` was loaded from.
pub fn rewrite(canvas: &mut Value, model: &Model, changes: &[(Place, Value)]) {
    let mut graphs = Vec::new();
    collect_nodes(canvas, &mut graphs);
    let mut rearranged = Vec::new();
    for (place, value) in changes {
        let node = &model.graphs[place.graph].nodes[place.node];
        let Some(saved) = graphs
            .get_mut(place.graph)
            .and_then(|it| it.as_mut()?.get_mut(place.node)?.as_object_mut())
        else {
            continue;
        };
        let widget = node.widgets.iter().find(|widget| widget.place.as_ref() == Some(place));
        if let Some(named) =
            saved.get_mut("widgets_values_named").and_then(|it| it.get_mut(widget?.name.as_ref()))
        {
            *named = value.clone();
        }
        let by_name = saved.get("widgets_values").is_some_and(Value::is_object);
        let rearranges = matches!(node.role, Role::Server(class) if class.inputs.iter().any(|input| {
            input.is_dynamic_combo() || input.flag("forceInput")
        }));
        match &place.key {
            Key::Quarantine(index) => {
                saved["properties"]["proxyWidgetErrorQuarantine"][index]["hostValue"] =
                    value.clone()
            }
            Key::Name(name) if by_name => saved["widgets_values"][name.as_ref()] = value.clone(),
            Key::Position(at)
                if !rearranges
                    && let Some(slot) =
                        saved.get_mut("widgets_values").and_then(|it| it.get_mut(at)) =>
            {
                *slot = value.clone();
            }
            _ => rearranged.push((place.graph, place.node)),
        }
    }
    rearranged.sort_unstable();
    rearranged.dedup();
    for (graph, node) in rearranged {
        if let (Some(Some(nodes)), Some(values)) =
            (graphs.get_mut(graph), whole_list(model, (graph, node), changes))
        {
            nodes[node]["widgets_values"] = values;
            nodes[node].as_object_mut().map(|node| node.shift_remove("widgets_values_named"));
        }
    }
}

/// For a node whose list has no position for a value, or whose widgets change with it.
fn whole_list(model: &Model, owner: (usize, usize), changes: &[(Place, Value)]) -> Option<Value> {
    let node = &model.graphs[owner.0].nodes[owner.1];
    let Role::Server(class) = node.role else { return None };
    let mut values: Object = node
        .widgets
        .iter()
        .filter_map(|it| Some((it.name.to_string(), it.value.clone()?)))
        .collect();
    for (place, value) in changes.iter().filter(|(place, _)| (place.graph, place.node) == owner) {
        let name = match &place.key {
            Key::Name(name) => Some(name),
            _ => node.widgets.iter().find(|it| it.place.as_ref() == Some(place)).map(|it| &it.name),
        };
        values.extend(name.map(|name| (name.to_string(), value.clone())));
    }
    let widgets = widgets::read_named(node.saved, class, owner, values)
        .widgets
        .into_iter()
        .filter(|it| it.place.is_some());
    let control = |name: &str| {
        if name == "control_after_generate" { "randomize".into() } else { Value::Null }
    };
    Some(widgets.map(|widget| widget.value.unwrap_or_else(|| control(&widget.name))).collect())
}

/// The list of nodes of each graph, in the model's order.
fn collect_nodes<'v>(graph: &'v mut Value, found: &mut Vec<Option<&'v mut Vec<Value>>>) {
    let (mut nodes, mut subgraphs) = (None, None);
    for (key, value) in graph.as_object_mut().into_iter().flatten() {
        match key.as_str() {
            "nodes" => nodes = value.as_array_mut(),
            "definitions" => subgraphs = value.get_mut("subgraphs").and_then(Value::as_array_mut),
            _ => {}
        }
    }
    found.push(nodes);
    subgraphs.into_iter().flatten().for_each(|subgraph| collect_nodes(subgraph, found));
}
