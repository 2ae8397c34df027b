//! JSON Schema from Rust types, as short as a model can use it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

pub(crate) fn of<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(RecursiveTransform(shorten)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema.to_value().to_string()
}

/// An optional field is simply not required: the host reads its `null` as absent.
fn shorten(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(Value::Array(options)) = schema.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [kind, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), kind.clone());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn optional_fields_are_plain_and_not_required() {
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code)]
        enum Mode {
            Fast,
        }
        /// Not for the model.
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code)]
        struct Arguments {
            /// Two
            /// lines.
            name: String,
            count: Option<u32>,
            mode: Option<Mode>,
        }
        let expected = json!({
            "type": "object",
            "properties": {
                "name": {"type": "string", "description": "Two lines."},
                "count": {"type": "integer", "minimum": 0},
                "mode": {"type": "string", "enum": ["Fast"]},
            },
            "required": ["name"],
        });
        assert_eq!(serde_json::from_str::<Value>(&super::of::<Arguments>()).unwrap(), expected);
    }
}
