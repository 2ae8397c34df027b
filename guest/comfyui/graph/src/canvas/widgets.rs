//! Which widgets a class has in the editor, and which saved value each of them gets.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::model::{Control, Key, Place, Widget};
use super::saved::SavedNode;
use crate::prompt::is_seed;
use crate::{Class, Input, Object};

/// The input types for which the editor draws a widget in place of a socket.
const WIDGET_KINDS: &[&str] = &[
    "INT",
    "FLOAT",
    "STRING",
    "COMBO",
    "BOOLEAN",
    "COMFY_DYNAMICCOMBO_V3",
    "MARKDOWN",
    "TEXTAREA",
    "COLOR",
    "COLORS",
    "IMAGECOMPARE",
    "BOUNDING_BOX",
    "BOUNDING_BOXES",
    "CHART",
    "GALLERIA",
    "PAINTER",
    "CURVE",
    "RANGE",
    "LOAD_3D",
    "WEBCAM",
    "AUDIO_RECORD",
];

/// Saved values, by position or by name.
pub enum Values {
    List(Vec<Value>),
    Named(Object),
}

pub struct Reading<'a> {
    pub widgets: Vec<Widget<'a>>,
    /// Every input in force, sockets too, by flat name and in the order of the definition.
    pub inputs: Vec<(Cow<'a, str>, &'a Input)>,
    pub misfit: Option<String>,
}

struct Reader<'a> {
    saved: &'a SavedNode<'a>,
    owner: (usize, usize),
    values: Values,
    /// The position of the next value.
    next: usize,
    /// Whether a union such as `FLOAT,INT` has a widget.
    unions: bool,
    reading: Reading<'a>,
}

/// Reads the widgets of the node at `owner`, a graph's index and a node's.
pub fn read<'a>(saved: &'a SavedNode<'a>, class: &'a Class, owner: (usize, usize)) -> Reading<'a> {
    let list = |unions| {
        let mut list = saved.widgets_values.parse().unwrap_or_default();
        drop_forced_inputs(&mut list, class);
        Reader::run(saved, class, owner, Values::List(list), unions)
    };
    if saved.widgets_values.json().starts_with('{') {
        return read_named(saved, class, owner, saved.widgets_values.parse().unwrap_or_default());
    }
    let mut reader = list(false);
    if reader.surplus() > 0 && class.inputs.iter().any(is_union) {
        reader = list(true);
    }
    // Names are the safer guide once the definition has changed since the file was saved.
    if let Some(named) = saved.widgets_values_named.parse::<Object>() {
        let mut names = named.keys();
        let unchanged = reader
            .reading
            .widgets
            .iter()
            .all(|it| it.hidden || it.place.is_none() || names.any(|name| *name == it.name));
        if !unchanged || !matches!(&reader.values, Values::List(list) if list.len() == reader.next)
        {
            return read_named(saved, class, owner, named);
        }
    }
    reader.finish()
}

pub fn read_named<'a>(
    saved: &'a SavedNode<'a>,
    class: &'a Class,
    owner: (usize, usize),
    values: Object,
) -> Reading<'a> {
    Reader::run(saved, class, owner, Values::Named(values), true).finish()
}

impl<'a> Reader<'a> {
    fn run(
        saved: &'a SavedNode<'a>,
        class: &'a Class,
        owner: (usize, usize),
        values: Values,
        unions: bool,
    ) -> Self {
        let count = class.inputs.len();
        let reading = Reading {
            widgets: Vec::with_capacity(count),
            inputs: Vec::with_capacity(count),
            misfit: None,
        };
        let mut reader = Self { saved, owner, values, next: 0, unions, reading };
        class.inputs.iter().for_each(|input| reader.add(input.name.as_str().into(), input));
        reader
    }

    fn add(&mut self, name: Cow<'a, str>, input: &'a Input) {
        self.reading.inputs.push((name.clone(), input));
        if !self.has_widget(&name, input) {
            return;
        }
        let kind = input.widget_kind();
        // The buttons of a 3D loader come before its viewport.
        if kind == "LOAD_3D"
            && name == "image"
            && self.reading.widgets.iter().any(|it| it.name == "model_file")
        {
            ["upload 3d model", "upload extra resources", "clear"]
                .into_iter()
                .for_each(|it| _ = self.add_hidden(it));
        }
        let (saved, place) = if kind == "IMAGECOMPARE" { (None, None) } else { self.take(&name) };
        let first_option = || input.options.as_ref()?.first().cloned();
        let value = match saved {
            Some(Value::Null) if input.options.is_some() => first_option().or(Some(Value::Null)),
            Some(value) => Some(value),
            None => default(input),
        };
        let branch = value.as_ref().and_then(|key| input.branch(key)).unwrap_or_default();
        let at = self.reading.widgets.len();
        self.reading.widgets.push(Widget {
            name: name.clone(),
            value,
            input: Some(input),
            place,
            ..Widget::default()
        });
        self.reading.widgets[at].control = self.add_companions(&name, input);
        branch.iter().for_each(|child| self.add(format!("{name}.{}", child.name).into(), child));
    }

    fn has_widget(&self, name: &str, input: &Input) -> bool {
        // A node pack can bring widgets for types of its own, which only the file tells of.
        let saved_as_widget = || {
            self.saved.inputs().iter().any(|it| !it.widget.is_absent() && it.name.text() == name)
        };
        !input.flag("forceInput")
            && (WIDGET_KINDS.contains(&input.widget_kind())
                || WIDGET_KINDS.contains(&input.kind.as_str())
                || self.unions && is_union(input)
                || input.config.contains_key("default") && !is_union(input) && saved_as_widget())
    }

    /// The widgets that follow one and take positions of their own. Returns its control, if it has one.
    fn add_companions(&mut self, name: &str, input: &Input) -> Option<Control> {
        let kind = input.widget_kind();
        if kind == "BOUNDING_BOX" {
            ["x", "y", "width", "height"].into_iter().for_each(|it| _ = self.add_hidden(it));
        }
        if let Some(remote) = input.config.get("remote") {
            self.add_hidden("Auto-refresh after generation");
            if remote["refresh_button"] == true {
                self.add_hidden("refresh");
            }
        }
        let declared = input.config.get("control_after_generate").filter(|it| !it.is_null());
        let expected = declared
            .map_or(kind == "INT" && matches!(name, "seed" | "noise_seed"), |it| *it != false);
        // Old files lack the control, and some node packs add one. Neither may shift what follows.
        let present = match self.peek() {
            Some(Value::Bool(_) | Value::Null) | None => expected,
            Some(next) => {
                Control::parse(next).is_some()
                    && (expected || kind == "INT" && declared.is_none() && is_seed(name))
            }
        };
        let saved = if present { self.add_hidden("control_after_generate") } else { None };
        if present && kind == "COMBO" {
            self.add_hidden("control_filter_list");
        }
        let usual = if kind == "INT" { Control::Randomize } else { Control::Fixed };
        match saved {
            Some(Value::Bool(false)) => Some(Control::Fixed),
            saved => saved
                .as_ref()
                .and_then(Control::parse)
                .or(expected.then(|| declared.and_then(Control::parse).unwrap_or(usual))),
        }
    }

    fn add_hidden(&mut self, name: &'static str) -> Option<Value> {
        let (value, place) = self.take(&name.into());
        self.reading.widgets.push(Widget {
            name: name.into(),
            value: value.clone(),
            hidden: true,
            place,
            ..Widget::default()
        });
        value
    }

    fn peek(&self) -> Option<&Value> {
        match &self.values {
            Values::List(list) => list.get(self.next),
            Values::Named(_) => None,
        }
    }

    fn take(&mut self, name: &Cow<'a, str>) -> (Option<Value>, Option<Place<'a>>) {
        let (value, key) = match &mut self.values {
            Values::List(list) => {
                (list.get_mut(self.next).map(Value::take), Key::Position(self.next))
            }
            Values::Named(named) => (named.get(name.as_ref()).cloned(), Key::Name(name.clone())),
        };
        self.next += 1;
        (value, Some(Place { graph: self.owner.0, node: self.owner.1, key }))
    }

    fn surplus(&self) -> usize {
        match &self.values {
            Values::List(list) => list.len().saturating_sub(self.next),
            Values::Named(_) => 0,
        }
    }

    fn finish(mut self) -> Reading<'a> {
        let unlinked = |name: &str| {
            !self.saved.inputs().iter().any(|it| !it.link.is_absent() && it.name.text() == name)
        };
        let wrong = self.reading.widgets.iter().find(|it| {
            it.input.zip(it.value.as_ref()).is_some_and(|(input, value)| !suits(input, value))
                && unlinked(&it.name)
        });
        let from_pack = || self.saved.pack().is_some_and(|pack| !pack.starts_with("comfy-core"));
        self.reading.misfit = match (wrong, &self.values) {
            (Some(Widget { name, value: Some(value), input: Some(input), .. }), _) => {
                Some(format!(
                    "{name} would get {}, which is no {}",
                    crate::names::quote(value),
                    input.kind
                ))
            }
            // ComfyUI's own nodes only ever add widgets at the end. A pack may add or remove one anywhere.
            (_, Values::List(list)) if self.count_differs(list) && from_pack() => Some(format!(
                "it has {} saved values for {} widgets, matched in order",
                list.len(),
                self.next
            )),
            _ => None,
        };
        self.reading
    }

    /// Buttons and previews at the end save empty values or their own names.
    fn count_differs(&self, list: &[Value]) -> bool {
        let filler = |it: &Value| it.is_null() || it == "" || it == "image";
        let sent =
            self.reading.widgets.iter().rposition(|it| !it.hidden).map_or(0, |last| last + 1);
        list.len() < sent.min(self.next) || !list.iter().skip(self.next).all(filler)
    }
}

/// Editors before 1.16 saved a value for each forced input too. A list of just that length is theirs.
fn drop_forced_inputs(list: &mut Vec<Value>, class: &Class) {
    if !class.inputs.iter().any(|input| input.flag("forceInput")) {
        return;
    }
    let old = class
        .inputs
        .iter()
        .filter(|it| it.flag("forceInput") || WIDGET_KINDS.contains(&it.widget_kind()));
    let forced = old.flat_map(|it| {
        [Some(it.flag("forceInput")), it.flag("control_after_generate").then_some(false)]
    });
    let forced: Vec<_> = forced.flatten().collect();
    if forced.len() == list.len() {
        let mut forced = forced.into_iter();
        list.retain(|_| forced.next() == Some(false));
    }
}

fn is_union(input: &Input) -> bool {
    input.kind.contains(',')
        && input.kind.split(',').all(|kind| matches!(kind, "INT" | "FLOAT" | "STRING" | "BOOLEAN"))
}

/// What a new widget holds.
pub fn default(input: &Input) -> Option<Value> {
    let declared = input.config.get("default").filter(|it| !it.is_null());
    if let Some(options) = &input.options {
        let usable = declared
            .filter(|it| !input.is_dynamic_combo() && **it != "" && **it != 0 && **it != false);
        return usable.or(options.first()).cloned();
    }
    declared.cloned().or_else(|| {
        Some(match input.widget_kind() {
            "COMBO" => return None,
            "INT" | "FLOAT" => 0.into(),
            "BOOLEAN" => false.into(),
            "COLOR" => "#000000".into(),
            "IMAGECOMPARE" => json!(["", ""]),
            "BOUNDING_BOX" => json!({"x": 0, "y": 0, "width": 512, "height": 512}),
            "CURVE" => json!({"points": [[0, 0], [1, 1]], "interpolation": "monotone_cubic"}),
            "RANGE" => json!({"min": 0, "max": 1}),
            "COLORS" | "BOUNDING_BOXES" | "GALLERIA" => json!([]),
            _ => "".into(),
        })
    })
}

fn suits(input: &Input, value: &Value) -> bool {
    match input.kind.as_str() {
        "INT" | "FLOAT" => {
            value.is_number() || value.as_str().is_some_and(|it| it.trim().parse::<f64>().is_ok())
        }
        "BOOLEAN" => value.is_boolean() || value.is_null(),
        "STRING" => !value.is_boolean(),
        "COMBO" => {
            value.is_string()
                || value.is_null()
                || input.options.iter().flatten().all(|it| !it.is_string())
                || input.flag("multiselect")
                || input.options.iter().flatten().any(|it| it == value)
        }
        _ => true,
    }
}
