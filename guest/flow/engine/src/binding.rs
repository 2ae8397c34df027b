//! Where a value comes from.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

const FORMS: &str = r#"A binding is {"literal": …}, {"input": "name"}, {"output": {"node": "id", "path": […]}} or {"firstOf": […]}. "default" may stand beside "input" and "output"."#;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Key {
    Name(String),
    Index(usize),
}

impl Key {
    pub fn find<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Name(name) => value.get(name),
            Self::Index(index) => value.get(index),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub node: String,
    pub path: Vec<Key>,
}

#[derive(Debug)]
pub enum Binding {
    Literal(Value),
    Input(String, Option<Value>),
    Output(Source, Option<Value>),
    FirstOf(Vec<Binding>),
}

impl Binding {
    pub fn parse(written: &Value) -> Result<Self, &'static str> {
        let (fields, default) =
            (written.as_object().ok_or(FORMS)?, written.get("default").cloned());
        let mut forms = fields.iter().filter(|(key, _)| *key != "default");
        let (Some((form, value)), None) = (forms.next(), forms.next()) else { return Err(FORMS) };
        match (form.as_str(), value) {
            ("literal", _) if default.is_none() => Ok(Self::Literal(value.clone())),
            ("input", Value::String(name)) => Ok(Self::Input(name.clone(), default)),
            ("output", _) => Ok(Self::Output(Source::deserialize(value).or(Err(FORMS))?, default)),
            ("firstOf", Value::Array(choices)) if default.is_none() && !choices.is_empty() => {
                choices.iter().map(Self::parse).collect::<Result<_, _>>().map(Self::FirstOf)
            }
            ("secret", _) => {
                Err("A template cannot hold secrets. Call a tool that has the credential.")
            }
            _ => Err(FORMS),
        }
    }

    pub fn resolve<'a>(
        &'a self,
        inputs: &'a Value,
        output_of: &dyn Fn(&str) -> Option<&'a Value>,
    ) -> Option<&'a Value> {
        match self {
            Self::Literal(value) => Some(value),
            Self::Input(name, default) => inputs.get(name).or(default.as_ref()),
            Self::Output(Source { node, path }, default) => {
                let part = |output| path.iter().try_fold(output, |value, key| key.find(value));
                output_of(node).and_then(part).or(default.as_ref())
            }
            Self::FirstOf(choices) => choices.iter().find_map(|it| it.resolve(inputs, output_of)),
        }
    }
}
