//! Node definitions, as `/object_info` gives them. Node packs bend the format, so reading is lenient.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use crate::Object;

/// By class name. A class that the server lacks is absent.
pub type Definitions = HashMap<String, Rc<Class>>;

#[derive(Debug, Default)]
pub struct Class {
    pub display_name: Option<String>,
    pub description: String,
    pub category: String,
    pub search_aliases: Vec<String>,
    pub output_node: bool,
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
            inputs: inputs(take("input")),
        }
    }

    /// The inputs of a node with these values, by their flat names: a dynamic combo is followed by
    /// those of its chosen key, as `combo.child`.
    pub fn inputs_for(&self, values: &Object) -> Vec<(String, &Input)> {
        let mut found = Vec::new();
        collect(&self.inputs, "", Some(values), &mut found);
        found
    }

    /// Like [`Self::inputs_for`], with the inputs of every key.
    pub fn all_inputs(&self) -> Vec<(String, &Input)> {
        let mut found = Vec::new();
        collect(&self.inputs, "", None, &mut found);
        found
    }
}

fn collect<'a>(
    inputs: &'a [Input],
    prefix: &str,
    values: Option<&Object>,
    found: &mut Vec<(String, &'a Input)>,
) {
    for input in inputs {
        let name = format!("{prefix}{}", input.name);
        found.push((name.clone(), input));
        for (key, branch) in input.options.iter().flatten().zip(&input.branches) {
            if values.is_none_or(|values| values.get(&name) == Some(key)) {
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
        let mut input = Self { name, required, kind, options: None, branches: Vec::new(), config };
        let dynamic = input.is_dynamic_combo();
        let option = |option| match option {
            Value::Object(mut option) if dynamic => {
                input.branches.push(inputs(option.swap_remove("inputs").unwrap_or_default()));
                option.swap_remove("key").unwrap_or_default()
            }
            // An older VideoHelperSuite lists a format as `[name, its widgets]`.
            Value::Array(option) => option.into_iter().next().unwrap_or_default(),
            option => option,
        };
        input.options = options.map(|options| options.into_iter().map(option).collect());
        input
    }

    pub fn is_dynamic_combo(&self) -> bool {
        self.kind == "COMFY_DYNAMICCOMBO_V3"
    }

    pub fn branch(&self, key: &Value) -> Option<&[Input]> {
        let mut branches = self.options.iter().flatten().zip(&self.branches);
        branches.find(|(option, _)| *option == key).map(|(_, branch)| branch.as_slice())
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

fn list(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

fn text(value: Value) -> Option<String> {
    if let Value::String(text) = value { Some(text) } else { None }
}
