//! Checks arguments and settings against their JSON Schema, before a plugin sees them.

use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail, ensure};
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

const MAX_PROBLEMS: usize = 5;
/// A longer value is not quoted back.
const MAX_QUOTED_BYTES: usize = 80;

/// The schema of an object.
pub struct Schema {
    json: Value,
    /// Built on first use, which listing the tools is not.
    validator: OnceLock<Result<Validator, String>>,
}

impl Schema {
    pub fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)?;
        ensure!(json["type"] == "object", "it must describe an object");
        Ok(Self { json, validator: OnceLock::new() })
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The checked settings of `plugin`, with defaults for those that are not given.
    pub fn complete(&self, values: Object, plugin: &str) -> Result<Object> {
        let properties = self.json["properties"].as_object().into_iter().flatten();
        let defaults =
            properties.filter_map(|(key, it)| Some((key.clone(), it.get("default")?.clone())));
        let mut settings: Object = defaults.collect();
        if !values.is_empty() {
            settings.extend(self.check(values, &format!("{plugin}."))?);
        }
        Ok(settings)
    }

    /// Coerces `values` where nothing is lost, then checks them. The error names each wrong field,
    /// with `prefix` before it.
    pub fn check(&self, values: Object, prefix: &str) -> Result<Object> {
        let mut values = Value::Object(values);
        coerce(&self.json, &mut values);
        let errors = self.validator()?.iter_errors(&values).take(MAX_PROBLEMS);
        let problems: Vec<_> = errors.map(|error| self.explain(&error, prefix)).collect();
        match values {
            Value::Object(values) if problems.is_empty() => Ok(values),
            _ => bail!("{}.", problems.join("; ")),
        }
    }

    pub(crate) fn validator(&self) -> Result<&Validator> {
        let build = || jsonschema::draft202012::new(&self.json).map_err(|it| it.to_string());
        let validator = self.validator.get_or_init(build).as_ref();
        validator.map_err(|error| anyhow!("The plugin's schema is broken: {error}"))
    }

    fn explain(&self, error: &ValidationError, prefix: &str) -> String {
        let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
        let child = |name: &str| match path.as_str() {
            "" => format!("`{prefix}{name}`"),
            _ => format!("`{prefix}{path}.{name}`"),
        };
        let value = Some(error.instance().to_string()).filter(|it| it.len() <= MAX_QUOTED_BYTES);
        let value = value.unwrap_or_else(|| "the value".into());
        match error.kind() {
            Kind::Required { property } => {
                format!("{} is required", child(property.as_str().unwrap_or_default()))
            }
            Kind::AdditionalProperties { unexpected } => {
                let pointer = error.schema_path().as_str().trim_end_matches("additionalProperties");
                let known = self.json.pointer(&format!("{pointer}properties"));
                let known = known.and_then(Value::as_object).into_iter().flat_map(Object::keys);
                let known = known.map(String::as_str).collect::<Vec<_>>().join(", ");
                let unknown = unexpected.iter().take(MAX_PROBLEMS).map(|name| child(name));
                format!("unknown {} (known: {known})", unknown.collect::<Vec<_>>().join(", "))
            }
            Kind::Enum { options } => format!("`{prefix}{path}`: {value} is not one of {options}"),
            _ => format!("`{prefix}{path}`: {}", error.masked_with(value)),
        }
    }
}

/// Models and terminals send numbers, booleans and even objects as text, and `null` for "not given".
fn coerce(schema: &Value, value: &mut Value) {
    let coerced = match (schema["type"].as_str(), &*value) {
        (Some("string"), Value::Number(number)) if !number.is_f64() => {
            Some(number.to_string().into())
        }
        (Some(kind), Value::String(text)) if kind != "string" => serde_json::from_str(text).ok(),
        _ => None,
    };
    if let Some(coerced) = coerced.filter(|coerced| has_type(schema, coerced)) {
        *value = coerced;
    }
    match value {
        // `8.0` passes as an integer in JSON Schema, but a plugin's parser wants `8`.
        Value::Number(number) if schema["type"] == "integer" && number.is_f64() => {
            let exact = |it: &f64| it.fract() == 0.0 && it.abs() < 2f64.powi(53);
            if let Some(whole) = number.as_f64().filter(exact) {
                *value = (whole as i64).into();
            }
        }
        Value::Array(items) if schema["items"].is_object() => {
            items.iter_mut().for_each(|item| coerce(&schema["items"], item));
        }
        Value::Object(fields) => fields.retain(|key, field| {
            let declared = schema["properties"].get(key);
            if let Some(schema) = declared.or(schema.get("additionalProperties")) {
                coerce(schema, field);
            }
            !(field.is_null() && declared.is_some_and(|it| it["type"].is_string()))
        }),
        _ => {}
    }
}

fn has_type(schema: &Value, value: &Value) -> bool {
    match schema["type"].as_str() {
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn check(values: Value) -> Result<Value, String> {
        let schema = json!({
            "type": "object",
            "additionalProperties": false,
            "properties": {
                "steps": {"type": "integer", "minimum": 1},
                "text": {"type": "string"},
                "mode": {"type": "string", "enum": ["sync", "async"]},
                "graph": {"type": "object"},
            },
        });
        let schema = Schema::parse(&schema.to_string()).unwrap();
        let checked = schema.check(serde_json::from_value(values).unwrap(), "");
        checked.map(Value::Object).map_err(|error| error.to_string())
    }

    #[test]
    fn text_becomes_what_the_schema_wants() {
        let checked =
            check(json!({"steps": "8", "graph": "{\"a\": null}", "mode": null, "text": 7}));
        assert_eq!(checked.unwrap(), json!({"steps": 8, "graph": {"a": null}, "text": "7"}));
        assert_eq!(check(json!({"steps": 8.0})).unwrap().to_string(), r#"{"steps":8}"#);
    }

    #[test]
    fn errors_name_the_field_and_what_it_allows() {
        let error = |values| check(values).unwrap_err();
        assert_eq!(error(json!({"steps": "8.5"})), r#"`steps`: "8.5" is not of type "integer"."#);
        assert_eq!(error(json!({"mode": "x"})), r#"`mode`: "x" is not one of ["sync","async"]."#);
        assert_eq!(error(json!({"step": 1})), "unknown `step` (known: steps, text, mode, graph).");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn coercion_loses_nothing(steps in 1u64.., text in r#"[0-9.{}"a-z]{0,6}"#) {
            let checked = check(json!({"steps": steps.to_string(), "text": text}));
            prop_assert_eq!(checked.unwrap(), json!({"steps": steps, "text": text}));
        }
    }
}
