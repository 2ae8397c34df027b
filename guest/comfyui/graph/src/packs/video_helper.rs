//! VideoHelperSuite: values saved by name, older layouts, and inputs that depend on the format.

use serde_json::Value;

use crate::canvas::model::{Key, Node, Place, Role, Widget};
use crate::canvas::primitives;
use crate::canvas::widgets::{self, Reading};
use crate::{Class, Input, Object};

pub const COMBINE: &str = "VHS_VideoCombine";

/// It picks a file in the browser, and without one its target keeps its own value.
pub fn role(class_type: &str) -> Option<Role<'static>> {
    (class_type == "VHS_SelectLatest").then_some(Role::Decoration)
}

/// The order of the values in files that have a list.
fn old_order(class_type: &str) -> Option<&'static [&'static str]> {
    Some(match class_type {
        COMBINE => {
            &["frame_rate", "loop_count", "filename_prefix", "format", "pingpong", "save_image"]
        }
        "VHS_LoadVideo" | "VHS_LoadVideoPath" => &[
            "video",
            "force_rate",
            "force_size",
            "frame_load_cap",
            "skip_first_frames",
            "select_every_nth",
        ],
        "VHS_LoadImagesPath" => {
            &["directory", "image_load_cap", "skip_first_images", "select_every_nth"]
        }
        "VHS_LoadImages" => {
            &["directory", "", "image_load_cap", "skip_first_images", "select_every_nth"]
        }
        _ => return None,
    })
}

pub fn read_widgets<'a>(
    node: &Node<'a>,
    class: &'a Class,
    owner: (usize, usize),
) -> Option<Reading<'a>> {
    if !node.class_type.starts_with("VHS_") {
        return None;
    }
    let mut values: Object = match node.saved.widgets_values.value() {
        Value::Object(values) => values,
        Value::Array(list) => {
            old_order(&node.class_type)?.iter().map(ToString::to_string).zip(list).collect()
        }
        _ => Object::new(),
    };
    rename_old(&mut values);
    let mut reading = widgets::read_named(node.saved, class, owner, values.clone());

    snap_integers(&mut reading.widgets);

    let format = reading.widgets.iter().find(|widget| widget.name == "format");
    let specs = format.and_then(|it| {
        it.input?.config.get("formats")?.get(it.value.as_ref()?.as_str()?)?.as_array()
    });
    for spec in specs.into_iter().flatten().filter_map(Value::as_array) {
        let Some(name) = spec.first().and_then(Value::as_str) else { continue };
        let input = Input::from_value(name.into(), false, spec[1..].into());
        let value = values.get(name).cloned().or_else(|| widgets::default(&input));
        let value = value.map(|value| {
            primitives::round(&value, &input).filter(|_| input.kind == "INT").unwrap_or(value)
        });
        let place = Some(Place { graph: owner.0, node: owner.1, key: Key::Name(name.into()) });
        reading.widgets.push(Widget { name: name.into(), value, place, ..Widget::default() });
    }
    Some(reading)
}

/// On loading, the pack clamps each integer and moves it to a step that the chosen model format needs.
fn snap_integers(widgets: &mut [Widget]) {
    let format = widgets.iter().find(|widget| widget.name == "format");
    let format = format
        .and_then(|it| it.input?.config.get("formats")?.get(it.value.as_ref()?.as_str()?))
        .unwrap_or(&Value::Null);
    for Widget { name, value, input, .. } in widgets {
        let grid = match name.as_ref() {
            "custom_width" | "custom_height" => &format["dim"],
            "frame_load_cap" => &format["frames"],
            _ => &Value::Null,
        };
        *value = value
            .take()
            .map(|value| input.and_then(|input| snapped(&value, input, grid)).unwrap_or(value));
    }
}

/// `grid` is a step and an offset. `None` leaves the value as it is.
fn snapped(value: &Value, input: &Input, grid: &Value) -> Option<Value> {
    let setting = |key| input.config.get(key).and_then(Value::as_f64).filter(|it| *it != 0.0);
    let (step, offset) =
        (grid[0].as_f64().or(setting("step")).unwrap_or(1.0), grid[1].as_f64().unwrap_or_default());
    let number = value
        .as_f64()?
        .min(setting("max").unwrap_or(f64::MAX))
        .max(setting("min").unwrap_or(f64::MIN));
    (input.kind == "INT" && number != 0.0)
        .then(|| ((((number - offset) / step + 0.5).floor() * step + offset) as i64).into())
}

fn rename_old(values: &mut Object) {
    if let Some(save) = values.shift_remove("save_image") {
        values.entry("save_output").or_insert(save);
    }
    // Such as `512x?`, `Custom Width` or `Disabled`. Zero means that a side is free.
    let Some(Value::String(size)) = values.get("force_size").cloned() else { return };
    let sides = match (size.split_once('x'), size.as_str()) {
        (Some((width, height)), _) => [width, height].map(|side| Some(side.parse().unwrap_or(0))),
        (_, "Disabled") => [Some(0), Some(0)],
        (_, "Custom Width") => [None, Some(0)],
        (_, "Custom Height") => [Some(0), None],
        _ => [None, None],
    };
    for (name, side) in ["custom_width", "custom_height"].into_iter().zip(sides) {
        values.extend(side.map(|side: u64| (name.into(), side.into())));
    }
}
