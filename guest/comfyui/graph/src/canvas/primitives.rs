//! `PrimitiveNode`: just before a run it writes its value into the widgets that it feeds.

use serde_json::Value;

use super::model::{Graph, Role, Source};
use crate::Input;

/// Its mode plays no part, and it does not reach through a reroute.
pub fn apply(graph: &mut Graph) {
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

/// A number that is written into a widget snaps to that widget's step. `None` leaves it as it is.
pub fn round(value: &Value, input: &Input) -> Option<Value> {
    let (number, setting) = (value.as_f64()?, |key| input.config.get(key).and_then(Value::as_f64));
    let nearest = |number: f64| (number + 0.5).floor();
    let rounded = match input.widget_kind() {
        "INT" => {
            let step = setting("step").filter(|step| *step != 0.0).unwrap_or(1.0);
            let offset = setting("min").unwrap_or_default() % step;
            nearest((number - offset) / step) * step + offset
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
    // Left alone, a 64-bit seed keeps the digits that a double cannot hold.
    (rounded != number && number.abs() < 2f64.powi(53))
        .then(|| if rounded.fract() == 0.0 { (rounded as i64).into() } else { rounded.into() })
}
