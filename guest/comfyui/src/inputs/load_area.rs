//! The load area: an ordered list of slots, in `current-image.json`, that fills unset loaders.

use std::collections::HashSet;

use comfyui_graph::Object;
use dsh_wasm_sdk::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Comfy;
use crate::events::Event;
use crate::media::{File, Kind};
use crate::server::Freshness;

const FILE: &str = "current-image.json";
const MAX_SLOTS: usize = 1000;

#[derive(Clone, Serialize, schemars::JsonSchema)]
pub struct Slot {
    pub name: String,
    pub kind: Kind,
    /// `imported` or `generated`.
    pub source: &'static str,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum Change {
    Pick { name: String, kind: Option<String>, source: Option<String>, index: Option<usize> },
    AddSlot,
    Clear { index: usize },
    RemoveSlot { index: usize },
}

impl Slot {
    /// Kind goes by extension, since one file can suit two loaders.
    pub fn new(name: &str, kind: Option<&str>, source: Option<&str>) -> Option<Self> {
        let kind = match (File::from_name(name).kind(), kind) {
            (Kind::Other, Some("video")) => Kind::Video,
            (Kind::Other, Some("audio")) => Kind::Audio,
            (Kind::Other, _) => Kind::Image,
            (kind, _) => kind,
        };
        let source = if source == Some("generated") { "generated" } else { "imported" };
        (!name.is_empty()).then(|| Self { name: name.into(), kind, source })
    }
}

impl Comfy {
    pub fn slots(&self) -> Result<Vec<Option<Slot>>> {
        let read = |it: &Value| {
            Slot::new(it["name"].as_str()?, it["kind"].as_str(), it["source"].as_str())
        };
        Ok(self.load_area()?.1.iter().map(read).collect())
    }

    /// A generated file is used where it lies. The original plugin kept only its bare name.
    pub fn file_in(&self, slot: &Slot) -> File {
        let file = File::from_name(&slot.name);
        let is_bare = slot.source == "generated" && file.area == "input";
        let outputs = is_bare
            .then(|| self.assets.files_named(&file.filename).ok())
            .flatten()
            .unwrap_or_default();
        let mut outputs = outputs.into_iter();
        outputs
            .rfind(|it| file.subfolder.is_empty() || it.subfolder == file.subfolder)
            .unwrap_or(file)
    }

    /// The files that the server's loaders list.
    pub async fn imported_files(&self) -> Result<Vec<Slot>> {
        const LOADERS: [&str; 3] = ["LoadImage", "LoadVideo", "LoadAudio"];
        let (definitions, mut seen) =
            (self.server().definitions(&LOADERS, Freshness::Fresh).await?, HashSet::new());
        let inputs = LOADERS
            .iter()
            .filter_map(|name| definitions.get(*name))
            .flat_map(|class| &class.inputs);
        let names = inputs
            .filter(|input| input.upload().is_some())
            .flat_map(|it| it.option_names().zip(std::iter::repeat(it.upload())));
        Ok(names
            .filter(|(name, _)| seen.insert(name.clone()))
            .filter_map(|(name, kind)| Slot::new(&name, kind, None))
            .collect())
    }

    pub fn change_slots(&self, change: Change) -> Result<()> {
        let (mut fields, mut items) = self.load_area()?;
        let count = items.len();
        let within = |index: usize, end: usize| {
            let message =
                || format!("There is no slot {index}: the load area has {count}, counted from 0.");
            (index < end).then_some(index).ok_or_else(|| Error::invalid(message()))
        };
        match change {
            Change::AddSlot => items.push(Value::Null),
            Change::Clear { index } => items[within(index, count)?] = Value::Null,
            Change::RemoveSlot { index } => _ = items.remove(within(index, count)?),
            Change::Pick { name, kind, source, index } => {
                let slot = Slot::new(name.trim(), kind.as_deref(), source.as_deref());
                let slot =
                    slot.ok_or_else(|| Error::invalid("Give the name of the file to pick."))?;
                let empty =
                    items.iter().position(|item| item["name"].as_str().is_none_or(str::is_empty));
                let index = within(index.or(empty).unwrap_or(count), count + 1)?;
                items.resize(count.max(index + 1), Value::Null);
                items[index] = json!(slot);
            }
        }
        if items.len() > MAX_SLOTS.max(count) {
            return Err(Error::invalid(format!(
                "The load area has {MAX_SLOTS} slots at most. Remove some."
            )));
        }
        fields.insert("items".into(), items.into());
        self.data.write(FILE, format!("{:#}\n", Value::from(fields)).as_bytes())?;
        self.data.events.send(Event::LoadArea);
        Ok(())
    }

    /// The file's other fields, and its slots as they are stored. An older file is one bare slot.
    fn load_area(&self) -> Result<(Object, Vec<Value>)> {
        let mut fields: Object = self.data.read(FILE)?.unwrap_or_default();
        match fields.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => Ok((fields, items)),
            Some(_) => Err(self.data.damaged(FILE, &"its items are not a list")),
            None if fields.contains_key("name") => Ok((Object::new(), vec![fields.into()])),
            None => Ok((fields, Vec::new())),
        }
    }
}
