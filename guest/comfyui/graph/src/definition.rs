//! Node definitions, as `/object_info` gives them. Node packs bend the format, so reading is lenient.

use std::borrow::Cow;
use std::rc::Rc;

use serde_json::Value;

use crate::Object;

/// By class name. A class that the server lacks is absent.
pub type Definitions = rustc_hash::FxHashMap<String, Rc<Class>>;

#[derive(Debug, Default)]
pub struct Class {
    pub display_name: Option<String>,
    pub description: String,
    pub category: String,
    pub search_aliases: Vec<String>,
    pub output_node: bool,
    /// It calls a paid service.
    pub api_node: bool,
    /// The server lacks it, and rewrites it to a newer class. Only the names of its widgets are known.
    pub replaced: bool,
    /// Required ones first, each group in the server's order.
    pub inputs: Vec<Input>,
    /// Name and type of each slot.
    pub outputs: Vec<(String, String)>,
}

#[derive(Debug, Default)]
pub struct Input {
    pub name: String,
    pub required: bool,
    /// Such as `INT` or `IMAGE`. Both forms of a dropdown are `COMBO`.
    pub kind: String,
    /// The values of a dropdown, or the keys of a dynamic combo.
    pub options: Option<Vec<Value>>,
    /// For a dynamic combo, the further inputs that each of `options` brings.
    pub branches: Vec<Vec<Input>>,
    /// `default`, `min`, `max` and the like.
    pub config: Object,
    widget_kind: Option<String>,
    /// The keys of `config` that are true. They are asked for often, and there are few.
    flags: Vec<String>,
}

impl Class {
    pub fn from_value(mut class: Value) -> Self {
        let Some(class) = class.as_object_mut() else { return Self::default() };
        let mut take = |key| class.swap_remove(key).unwrap_or_default();
        let (types, names) = (list(take("output")), list(take("output_name")));
        let outputs = types.into_iter().enumerate().map(|(slot, kind)| {
            let kind = kind.as_str().unwrap_or("COMBO");
            (names.get(slot).and_then(Value::as_str).unwrap_or(kind).into(), kind.into())
        });
        Self {
            outputs: outputs.collect(),
            display_name: text(take("display_name")),
            description: text(take("description")).unwrap_or_default(),
            category: text(take("category")).unwrap_or_default(),
            search_aliases: list(take("search_aliases")).into_iter().filter_map(text).collect(),
            output_node: take("output_node") == true,
            api_node: take("api_node") == true,
            replaced: false,
            inputs: ordered(inputs(take("input")), &take("input_order")),
        }
    }

    /// From an entry of `/node_replacements`.
    pub fn from_replacement(replacement: &Value) -> Self {
        let names = replacement["old_widget_ids"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let widget =
            |name: &str| Input { name: name.into(), kind: "TEXTAREA".into(), ..Input::default() };
        Self { replaced: true, inputs: names.map(widget).collect(), ..Self::default() }
    }

    /// The inputs of a node with these values, by their flat names: a dynamic combo is followed by
    /// those of its chosen key, as `combo.child`.
    pub fn inputs_for(&self, values: &Object) -> Vec<(Cow<'_, str>, &Input)> {
        let mut found = Vec::new();
        collect(&self.inputs, "", Some(values), &mut found);
        found
    }

    /// Like [`Self::inputs_for`], with the inputs of every key.
    pub fn all_inputs(&self) -> Vec<(Cow<'_, str>, &Input)> {
        let mut found = Vec::new();
        collect(&self.inputs, "", None, &mut found);
        found
    }
}

fn collect<'a>(
    inputs: &'a [Input],
    prefix: &str,
    values: Option<&Object>,
    found: &mut Vec<(Cow<'a, str>, &'a Input)>,
) {
    for input in inputs {
        let name: Cow<str> = if prefix.is_empty() {
            input.name.as_str().into()
        } else {
            format!("{prefix}{}", input.name).into()
        };
        found.push((name.clone(), input));
        for (key, branch) in input.options.iter().flatten().zip(&input.branches) {
            if values.is_none_or(|values| values.get(name.as_ref()) == Some(key)) {
                collect(branch, &format!("{name}."), values, found);
            }
        }
    }
}

impl Input {
    /// Reads `[type, config?]`.
    pub fn from_value(name: String, required: bool, spec: Value) -> Self {
        let mut spec = if spec.is_array() { list(spec) } else { vec![spec] }.into_iter();
        let (kind, config) = (spec.next().unwrap_or_default(), spec.next());
        let mut config =
            if let Some(Value::Object(config)) = config { config } else { Object::new() };
        let (kind, options) = match kind {
            Value::Array(options) => ("COMBO".into(), Some(options)),
            kind => (text(kind).unwrap_or_default(), config.shift_remove("options").map(list)),
        };
        let mut input = Self { name, required, kind, config, ..Self::default() };
        let dynamic = input.is_dynamic_combo();
        let mut formats = Object::new();
        let option = |option| match option {
            Value::Object(mut option) if dynamic => {
                input.branches.push(inputs(option.swap_remove("inputs").unwrap_or_default()));
                option.swap_remove("key").unwrap_or_default()
            }
            // An older VideoHelperSuite lists a format as `[name, its widgets]`, a newer one under `formats`.
            Value::Array(option) => {
                let mut parts = option.into_iter();
                let name = parts.next().unwrap_or_default();
                formats.extend(name.as_str().map(str::to_owned).zip(parts.next()));
                name
            }
            option => option,
        };
        input.options = options.map(|options| options.into_iter().map(option).collect());
        if !formats.is_empty() {
            input.config.insert("formats".into(), formats.into());
        }
        input.widget_kind = input.config.get("widgetType").and_then(Value::as_str).map(Into::into);
        input.flags = input
            .config
            .iter()
            .filter(|(_, value)| **value == true)
            .map(|(key, _)| key.clone())
            .collect();
        input
    }

    pub fn flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag == name)
    }

    /// The type that decides which widget the editor draws.
    pub fn widget_kind(&self) -> &str {
        self.widget_kind.as_ref().unwrap_or(&self.kind)
    }

    /// `image`, `video` or `audio`, for the input of a loader.
    pub fn upload(&self) -> Option<&'static str> {
        [
            ("image_upload", "image"),
            ("video_upload", "video"),
            ("audio_upload", "audio"),
            ("file_upload", "media"),
        ]
        .into_iter()
        .find(|(flag, _)| self.flag(flag))
        .map(|(_, kind)| kind)
    }

    /// `int` or `float`, for a number.
    pub fn number_kind(&self) -> Option<&'static str> {
        let has = |kind| self.kind.split([',', ':']).any(|part| part == kind);
        has("FLOAT").then_some("float").or(has("INT").then_some("int"))
    }

    /// The value of a new node's widget.
    pub fn default_value(&self) -> Option<Value> {
        crate::canvas::widgets::default(self)
    }

    /// The names of the sockets of an input that grows.
    pub fn grown_names(&self) -> impl Iterator<Item = String> {
        let template = self
            .config
            .get("template")
            .filter(|_| self.kind == "COMFY_AUTOGROW_V3")
            .unwrap_or(&Value::Null);
        let names = template["names"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it.as_str().map(Into::into));
        let count = template["max"].as_u64().unwrap_or(100).min(1000);
        names.chain(
            template["prefix"]
                .as_str()
                .into_iter()
                .flat_map(move |prefix| (0..count).map(move |at| format!("{prefix}{at}"))),
        )
    }

    /// How many of those a new node has, less the spare one.
    pub fn grown_minimum(&self) -> usize {
        self.config.get("template").and_then(|it| it["min"].as_u64()).unwrap_or(1).min(1000)
            as usize
    }

    pub fn grown_kind(&self) -> Option<&str> {
        let groups = &self.config.get("template")?["input"];
        let spec = ["required", "optional"]
            .into_iter()
            .find_map(|group| groups[group].as_object()?.values().next())?;
        spec[0].as_str().filter(|kind| *kind != "COMFY_MATCHTYPE_V3")
    }

    pub fn is_dynamic_combo(&self) -> bool {
        self.kind == "COMFY_DYNAMICCOMBO_V3"
    }

    pub fn branch(&self, key: &Value) -> Option<&[Input]> {
        let mut branches = self.options.iter().flatten().zip(&self.branches);
        branches.find(|(option, _)| *option == key).map(|(_, branch)| branch.as_slice())
    }

    /// The first dropdown that a key of a dynamic combo brings.
    pub fn child(&self, key: &Value) -> Option<&Input> {
        self.branch(key)?.iter().find(|input| input.kind == "COMBO")
    }

    /// The options as they read in a message.
    pub fn option_names(&self) -> impl Iterator<Item = String> {
        self.options
            .iter()
            .flatten()
            .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned))
    }
}

fn inputs(mut groups: Value) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (group, required) in [("required", true), ("optional", false)] {
        if let Some(Value::Object(specs)) = groups.get_mut(group).map(Value::take) {
            inputs.extend(
                specs.into_iter().map(|(name, spec)| Input::from_value(name, required, spec)),
            );
        }
    }
    inputs
}

/// A proxy may sort the keys of an object, so the server states their order too.
fn ordered(mut inputs: Vec<Input>, order: &Value) -> Vec<Input> {
    inputs.sort_by_cached_key(|input| {
        let names = order[if input.required { "required" } else { "optional" }].as_array();
        (
            !input.required,
            names
                .and_then(|names| names.iter().position(|name| *name == input.name))
                .unwrap_or(usize::MAX),
        )
    });
    inputs
}

fn list(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

fn text(value: Value) -> Option<String> {
    if let Value::String(text) = value { Some(text) } else { None }
}
