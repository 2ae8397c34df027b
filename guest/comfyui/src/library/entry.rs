//! One workflow of the library, as `workflows.json` holds it.

use comfyui_graph::{Object, Parameter, Prompt};
use dsh_wasm_sdk::{Error, Result, stamp};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

pub const MAX_NAME_CHARS: usize = 80;
pub const MAX_DESCRIPTION_CHARS: usize = 2000;
pub const MAX_TAG_CHARS: usize = 24;
const MAX_TAGS: usize = 100;

/// The fields that lists and searches need, and the JSON, which is written back as it was read.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    /// Empty for an item that is no workflow.
    #[serde(deserialize_with = "lenient")]
    pub id: String,
    #[serde(deserialize_with = "lenient")]
    pub name: String,
    #[serde(deserialize_with = "lenient")]
    pub description: String,
    #[serde(deserialize_with = "lenient")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub comfyui_file: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub updated_at: String,
    #[serde(deserialize_with = "lenient")]
    pub skill_dir: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub require_skill: bool,
    /// Names the canvas that it was made from, in `canvases/`.
    #[serde(deserialize_with = "lenient")]
    pub canvas_hash: Option<String>,
    #[serde(rename = "parameters", deserialize_with = "length")]
    #[schemars(skip)]
    pub parameter_count: usize,
    #[serde(skip)]
    pub(super) json: Box<RawValue>,
}

/// A value of another type reads as absent.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).unwrap_or_default())
}

fn length<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    let json = <&RawValue>::deserialize(from)?.get();
    Ok(serde_json::from_str::<Vec<IgnoredAny>>(json).map_or(0, |items| items.len()))
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl Entry {
    pub(super) fn from_json(json: Box<RawValue>) -> Self {
        let head = json.get().starts_with('{').then(|| serde_json::from_str(json.get()).ok());
        Self { json, ..head.flatten().unwrap_or_default() }
    }

    /// Indented for its place in the file's list.
    pub(super) fn from_fields(fields: &Object) -> Result<Self> {
        let text = serde_json::to_string_pretty(fields)?.replace('\n', "\n  ");
        Ok(Self::from_json(RawValue::from_string(text)?))
    }

    pub fn fields(&self) -> Result<Object> {
        Ok(serde_json::from_str(self.json.get())?)
    }

    /// Its prompt, and those of its parameters that can be read.
    pub fn contents(&self) -> Result<(Prompt, Vec<Parameter>)> {
        let mut fields = self.fields()?;
        let prompt = Prompt::from_value(fields.remove("workflow").unwrap_or_default());
        let prompt = prompt.map_err(|error| Error::new(format!("{}: {error}", self.name)))?;
        Ok((prompt, parameters(&fields).iter().filter_map(Parameter::salvage).collect()))
    }

    /// Whether each of these lower-case words is in its name, description, tags or id.
    pub fn matches(&self, words: &[String]) -> bool {
        words.is_empty() || {
            let texts = [&self.name, &self.description].into_iter().chain(&self.tags);
            let text = texts.map(String::as_str).collect::<Vec<_>>().join("\n").to_lowercase();
            words.iter().all(|word| text.contains(word) || self.id == *word)
        }
    }
}

/// The parameters among a workflow's fields, as they are stored.
pub fn parameters(fields: &Object) -> &[Value] {
    fields.get("parameters").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// What a save sets. What is `None` stays as it was.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub name: Option<String>,
    pub description: Option<String>,
    pub workflow: Option<Value>,
    pub parameters: Option<Vec<Value>>,
    pub tags: Option<Vec<String>>,
    pub source: Option<String>,
    pub comfyui_file: Option<String>,
    #[serde(skip)]
    pub canvas_hash: Option<String>,
}

impl Details {
    /// The fields of a new workflow.
    pub fn into_fields(mut self) -> Result<Object> {
        let mut fields = Object::from_iter([("id".into(), stamp::new_id().into())]);
        self.name.get_or_insert_default();
        self.description.get_or_insert_default();
        self.write_into(&mut fields)?;
        Ok(fields)
    }

    pub fn write_into(self, fields: &mut Object) -> Result<()> {
        if let Some(name) = self.name {
            let name = Some(name.trim()).filter(|it| !it.is_empty()).unwrap_or("unnamed-workflow");
            fields.insert("name".into(), within("The name", name, MAX_NAME_CHARS)?.into());
        }
        if let Some(text) = self.description {
            let text = within("The description", &text, MAX_DESCRIPTION_CHARS)?;
            fields.insert("description".into(), text.into());
        }
        if let Some(workflow) = self.workflow {
            write_prompt(fields, workflow)?;
        }
        let lists = [
            ("parameters", self.parameters.map(checked_parameters).transpose()?),
            ("tags", self.tags.map(|tags| checked_tags(&tags)).transpose()?),
        ];
        for (key, list) in lists {
            match list {
                Some(list) if list.is_empty() => _ = fields.shift_remove(key),
                list => fields.extend(list.map(|list| (key.into(), list.into()))),
            }
        }
        let texts = [
            ("source", self.source),
            ("comfyuiFile", self.comfyui_file),
            ("canvasHash", self.canvas_hash),
            ("updatedAt", Some(stamp::iso(stamp::now_ms()))),
        ];
        fields.extend(texts.into_iter().filter_map(|(key, text)| Some((key.into(), text?.into()))));
        Ok(())
    }
}

/// A prompt that is wired in another way no longer belongs to the canvas.
fn write_prompt(fields: &mut Object, mut workflow: Value) -> Result<()> {
    if workflow["nodes"].is_array() {
        return Err(Error::invalid("This is a canvas, and an API prompt is needed. Extract it."));
    }
    let prompt = Prompt::from_value(workflow.clone()).map_err(Error::invalid)?;
    if !prompt.nodes.contains_key("prompt") && workflow["prompt"].is_object() {
        workflow = workflow["prompt"].take();
    }
    let before = fields.insert("workflow".into(), workflow).map(Prompt::from_value);
    if !before.is_some_and(|before| before.is_ok_and(|before| before.is_wired_like(&prompt))) {
        fields.shift_remove("canvasHash");
    }
    Ok(())
}

fn checked_parameters(mut parameters: Vec<Value>) -> Result<Vec<Value>> {
    let mut names = std::collections::HashSet::new();
    for (stored, number) in parameters.iter_mut().zip(1..) {
        let Some(Parameter { id, name, .. }) = Parameter::read(stored) else {
            return Err(Error::invalid(format!(
                "Parameter {number} needs a name, a nodeId, an inputKey, a default and a type (string, number or boolean)."
            )));
        };
        if id.is_empty() {
            stored["id"] = stamp::new_id().into();
        }
        if let Some(name) = names.replace(name) {
            return Err(Error::invalid(format!("Two parameters are called {name}. Rename one.")));
        }
    }
    Ok(parameters)
}

fn checked_tags(tags: &[String]) -> Result<Vec<Value>> {
    if tags.len() > MAX_TAGS {
        return Err(Error::invalid(format!("A workflow may have {MAX_TAGS} tags at most.")));
    }
    let mut kept = Vec::<Value>::new();
    for tag in tags.iter().map(|tag| tag.trim()).filter(|tag| !tag.is_empty()) {
        let tag = within("A tag", tag, MAX_TAG_CHARS)?.into();
        if !kept.contains(&tag) {
            kept.push(tag);
        }
    }
    Ok(kept)
}

fn within<'t>(what: &str, text: &'t str, limit: usize) -> Result<&'t str> {
    match text.chars().count() {
        count if count <= limit => Ok(text),
        count => {
            Err(Error::invalid(format!("{what} has {count} characters. Shorten it to {limit}.")))
        }
    }
}

/// As much of a text as leaves room for a suffix, and the suffix.
pub fn fitted(text: &str, suffix: &str, limit: usize) -> String {
    let room = limit.saturating_sub(suffix.chars().count());
    text.chars().take(room).chain(suffix.chars()).take(limit).collect()
}
