//! `PrimitiveNode`: just before a run it writes its value into the widgets that it feeds.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::model::{Graph, Role, Source};
use crate::Input;

/// Its mode plays no part, and it does not reach through a reroute.
pub fn apply(graph: &mut Graph) {
    fit_to_targets(graph);
    for at in 0..graph.nodes.len() {
        for slot in 0..graph.nodes[at].inputs.len() {
            let Some(Source::Output { node, .. }) = graph.nodes[at].inputs[slot].source else {
                continue;
            };
            let source = &graph.nodes[node];
            let Some(primitive) =
                source.widgets.first().filter(|_| matches!(source.role, Role::Primitive)).cloned()
            else {
                continue;
            };
            let name = graph.nodes[at].inputs[slot].name.clone();
            let is_server = matches!(graph.nodes[at].role, Role::Server(_));
            if let Some(widget) = graph.nodes[at].widget_mut(&name) {
                let rounded = primitive
                    .value
                    .as_ref()
                    .zip(widget.input)
                    .filter(|_| is_server)
                    .and_then(|(value, input)| round(value, input));
                (widget.value, widget.place, widget.control) =
                    (rounded.or(primitive.value), primitive.place, primitive.control);
            }
        }
    }
}

/// On loading, the editor moves a primitive's number to one that its targets allow.
fn fit_to_targets(graph: &mut Graph) {
    let mut targets: FxHashMap<usize, Vec<(usize, Option<&Input>)>> = FxHashMap::default();
    for node in &graph.nodes {
        for slot in &node.inputs {
            if let Some(Source::Output { node: source, .. }) = slot.source
                && graph.nodes[source].class_type == "PrimitiveNode"
                && let Some(input) = node.widget(&slot.name).and_then(|it| it.input)
            {
                let saved = node.saved.inputs().iter().find(|it| it.name.text() == slot.name);
                let link = saved.and_then(|it| it.link.index()).unwrap_or_default();
                // It finds no definition for the child of a dynamic combo.
                let input = Some(input).filter(|input| input.name == slot.name);
                targets.entry(source).or_default().push((link, input));
            }
        }
    }
    for (source, mut inputs) in targets {
        inputs.sort_by_key(|(link, _)| *link);
        let Some(first) = inputs[0].1 else { continue };
        let alike = inputs.iter().filter_map(|it| it.1).filter(|input| are_alike(first, input));
        if let Some(widget) = graph.nodes[source].widgets.first_mut()
            && let Some(fitted) = widget.value.as_ref().and_then(|it| fit(it, first, alike))
        {
            widget.value = Some(fitted);
        }
    }
}

/// Only inputs that are like the first one count.
fn are_alike(a: &Input, b: &Input) -> bool {
    const MAY_DIFFER: [&str; 8] = [
        "min",
        "max",
        "step",
        "default",
        "tooltip",
        "forceInput",
        "defaultInput",
        "control_after_generate",
    ];
    let mut keys = a.config.keys().chain(b.config.keys());
    let setting = |input: &Input, key: &str| input.config.get(key).cloned().unwrap_or_default();
    a.kind == b.kind
        && keys.all(|key| MAY_DIFFER.contains(&key.as_str()) || setting(a, key) == setting(b, key))
}

/// Into the range that the inputs share and, for integers, onto a step that they share.
fn fit<'i>(value: &Value, first: &Input, inputs: impl Iterator<Item = &'i Input>) -> Option<Value> {
    let number = value.as_f64()?;
    let (mut min, mut max, mut step) = (f64::MIN, f64::MAX, 1.0);
    for input in inputs {
        let setting = |key, absent| input.config.get(key).and_then(Value::as_f64).unwrap_or(absent);
        let (low, high) = (min.max(setting("min", min)), max.min(setting("max", max)));
        if low <= high {
            let own = setting("step", 1.0).max(1.0);
            (min, max, step) = (low, high, step * own / common_divisor(step, own));
        }
    }
    let inside = number.clamp(min, max);
    match first.kind.as_str() {
        "INT" => changed(number, snap(inside, step, (min > f64::MIN).then_some(min))),
        "FLOAT" => changed(number, inside),
        _ => None,
    }
}

fn common_divisor(a: f64, b: f64) -> f64 {
    if b >= 1.0 { common_divisor(b, a % b) } else { a }
}

/// A number that is written into a widget snaps to that widget's step. `None` leaves it as it is.
pub fn round(value: &Value, input: &Input) -> Option<Value> {
    let (number, setting) = (value.as_f64()?, |key| input.config.get(key).and_then(Value::as_f64));
    let rounded = match input.widget_kind() {
        "INT" => {
            let step = setting("step").filter(|step| *step != 0.0).unwrap_or(1.0);
            snap(number, step, setting("min"))
        }
        "FLOAT" => {
            let digits = (-setting("step").unwrap_or(0.5).log10().floor()).clamp(0.0, 100.0);
            let unit = setting("round")
                .filter(|unit| *unit != 0.0)
                .or((digits > 0.0).then(|| 10f64.powf(-digits)))?;
            let rounded: f64 =
                format!("{:.*}", digits as usize, nearest(number / unit) * unit).parse().ok()?;
            rounded.max(setting("min").unwrap_or_default()).min(setting("max").unwrap_or(2048.0))
        }
        _ => return None,
    };
    changed(number, rounded)
}

fn nearest(number: f64) -> f64 {
    (number + 0.5).floor()
}

fn snap(number: f64, step: f64, min: Option<f64>) -> f64 {
    let offset = min.unwrap_or_default() % step;
    nearest((number - offset) / step) * step + offset
}

/// Left alone, a 64-bit seed keeps the digits that a double cannot hold.
fn changed(old: f64, new: f64) -> Option<Value> {
    (new != old && new.abs() < 2f64.powi(53))
        .then(|| if new.fract() == 0.0 { (new as i64).into() } else { new.into() })
}
