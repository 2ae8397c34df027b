//! JSON Schema: checking values, and what a schema says about a part of a value.

use std::cell::OnceCell;
use std::rc::Rc;

use jsonschema::Validator;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::binding::Key;

const MAX_PROBLEMS: usize = 100;
const MAX_QUOTED_BYTES: usize = 80;

/// Of draft 2020-12. Its validator is built on first use, and follows no remote `$ref`.
#[derive(Clone)]
pub struct Schema(Rc<(Value, OnceCell<Result<Validator, String>>)>);

impl Schema {
    pub fn new(json: Value) -> Self {
        Self(Rc::new((json, OnceCell::new())))
    }

    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        Self::new(schema.to_value())
    }

    pub fn json(&self) -> &Value {
        &self.0.0
    }

    /// Why it is not a schema.
    pub fn defect(&self) -> Option<&str> {
        self.validator().as_ref().err().map(String::as_str)
    }

    /// Each as a JSON Pointer and a message. A schema with a defect finds none.
    pub fn problems(&self, value: &Value) -> Vec<(String, String)> {
        let Ok(validator) = self.validator() else { return Vec::new() };
        if validator.is_valid(value) {
            return Vec::new();
        }
        let problems = validator.iter_errors(value).take(MAX_PROBLEMS).map(|error| {
            let quoted =
                Some(error.instance().to_string()).filter(|it| it.len() <= MAX_QUOTED_BYTES);
            let message = error.masked_with(quoted.unwrap_or("the value".into())).to_string();
            (error.instance_path().to_string(), message)
        });
        problems.collect()
    }

    /// The error is the first problems, as the end of a sentence.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        let problems = self.problems(value).into_iter().take(5).map(|(path, message)| {
            if path.is_empty() { message } else { format!("at {path}, {message}") }
        });
        let problems: Vec<_> = problems.collect();
        if problems.is_empty() { Ok(()) } else { Err(problems.join("; ")) }
    }

    fn validator(&self) -> &Result<Validator, String> {
        let build = || jsonschema::draft202012::new(self.json()).map_err(|it| it.to_string());
        self.0.1.get_or_init(build)
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

/// The types that a schema names. None means any.
pub(crate) fn types(schema: &Value) -> Vec<&str> {
    let named = &schema["type"];
    crate::json::parts(named).chain([named]).filter_map(Value::as_str).collect()
}

pub(crate) fn may_share_a_type(left: &Value, right: &Value) -> bool {
    let widened = |schema| types(schema).into_iter().map(|it| it.replace("integer", "number"));
    let [left, right] = [left, right].map(|schema| widened(schema).collect::<Vec<_>>());
    left.is_empty() || right.is_empty() || left.iter().any(|it| right.contains(it))
}

/// The schema of one part, which is `null` where nothing is known. `None` if there can be no such part.
pub(crate) fn part<'a>(schema: &'a Value, key: &Key) -> Option<&'a Value> {
    let (container, found) = match key {
        Key::Name(name) => {
            let rest =
                schema.get("patternProperties").is_none().then(|| &schema["additionalProperties"]);
            ("object", schema["properties"].get(name).or(rest))
        }
        Key::Index(index) => ("array", schema["prefixItems"].get(index).or(schema.get("items"))),
    };
    let (types, found) = (types(schema), found.unwrap_or(&Value::Null));
    ((types.is_empty() || types.contains(&container)) && *found != false).then_some(found)
}

pub(crate) fn property_names(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(|it| it.keys()).map(String::as_str)
}
