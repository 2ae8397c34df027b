//! One parameter, in the shape in which a library stores it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Target;
use crate::{Input, Object};

const RANGE: [&str; 3] = ["min", "max", "step"];

#[derive(Clone, Debug, Default, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameter {
    /// Only a stored one has it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The key that callers use.
    pub name: String,
    pub label: String,
    /// `string`, `number` or `boolean`.
    #[serde(rename = "type")]
    pub kind: String,
    pub node_id: String,
    pub input_key: String,
    #[schemars(extend("type" = ["string", "number", "boolean"]))]
    pub default: Value,
    /// It gets a new value for each run unless it is given.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub random: bool,
    /// `int` or `float`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number_kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<Value>>,
    /// For a loader: `image`, `video`, `audio` or `media`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<String>,
    /// Further inputs that show the same widget or hold the same text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_sets: Vec<Target>,
    /// `min`, `max`, `step`, `description`, `subfolder`, and whatever else was stored.
    #[serde(flatten)]
    pub rest: Object,
    /// Its control on the canvas says `fixed`.
    #[serde(skip)]
    pub fixed: bool,
}

impl Parameter {
    /// `None` unless it has a name, a place, a type and a default that is a scalar.
    pub fn read(stored: &Value) -> Option<Self> {
        Self::salvage(stored).filter(|parameter| stored["type"] == parameter.kind)
    }

    /// Like [`Self::read`], and a type that is not known follows from the default.
    pub fn salvage(stored: &Value) -> Option<Self> {
        let mut stored = stored.as_object()?.clone();
        stored.retain(|_, value| !value.is_null());
        let mut parameter: Self = serde_json::from_value(stored.into()).ok()?;
        let usual = kind_of(&parameter.default)?;
        if !matches!(parameter.kind.as_str(), "string" | "number" | "boolean") {
            parameter.kind = usual.into();
        }
        let Self { name, node_id, input_key, .. } = &parameter;
        [name, node_id, input_key].iter().all(|text| !text.is_empty()).then_some(parameter)
    }

    /// Every input that it sets.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let first = (self.node_id.clone(), self.input_key.clone());
        std::iter::once(first).chain(self.also_sets.iter().cloned())
    }

    /// Joins others, with a number if its name is taken.
    pub fn add_to(mut self, parameters: &mut Vec<Self>) {
        let (base, mut number) = (self.name.clone(), 1);
        while parameters.iter().any(|parameter| parameter.name == self.name) {
            number += 1;
            self.name = format!("{base}_{number}");
        }
        parameters.push(self);
    }

    /// Takes over the options and the range that the server declares. Returns whether any differed.
    pub fn learn(&mut self, input: &Input) -> bool {
        let facts = |it: &Self| {
            let range = RANGE.map(|key| it.rest.get(key).and_then(Value::as_f64));
            (it.options.clone(), it.number_kind.clone(), range)
        };
        let before = facts(self);
        self.options = input.options.clone().filter(|options| !options.is_empty());
        self.number_kind = input.number_kind().filter(|_| self.kind == "number").map(Into::into);
        for key in RANGE {
            match input.config.get(key).filter(|value| value.is_number()) {
                Some(value) => self.rest.insert(key.into(), value.clone()),
                None => self.rest.shift_remove(key),
            };
        }
        facts(self) != before
    }
}

/// The type of a parameter with this value.
pub(super) fn kind_of(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(_) => Some("string"),
        Value::Number(_) => Some("number"),
        Value::Bool(_) => Some("boolean"),
        _ => None,
    }
}
