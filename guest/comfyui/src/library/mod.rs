//! The library: `workflows.json`, and the canvases that its workflows were made from.
//!
//! No change waits between reading the file and replacing it, so concurrent ones cannot cross.

pub mod capture;
pub mod entry;
pub mod parameters;
pub mod versions;

use std::cell::RefCell;
use std::fs;
use std::rc::Rc;
use std::time::SystemTime;

use comfyui_graph::{Object, nearest};
use dsh_wasm_sdk::{Error, Result, files};
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

pub use self::entry::{Details, Entry};
use crate::data::Data;
use crate::events::Event;
use crate::runs::{Draft, Values, Workflow};

const FILE: &str = "workflows.json";

type Entries = Rc<[Rc<Entry>]>;
/// A file's size and time. `None` while there is no file.
type Stamp = Option<(u64, SystemTime)>;

pub struct Library {
    data: Rc<Data>,
    /// Read again whenever another program has changed the file.
    cache: RefCell<Option<(Stamp, Entries)>>,
}

impl Library {
    pub fn new(data: Rc<Data>) -> Self {
        Self { data, cache: None.into() }
    }

    /// Those that have all the words of `query`, oldest first.
    pub fn search(&self, query: &str) -> Result<Vec<Rc<Entry>>> {
        let words: Vec<_> = query.split_whitespace().map(str::to_lowercase).collect();
        let entries = self.entries()?;
        Ok(entries.iter().filter(|it| !it.id.is_empty() && it.matches(&words)).cloned().collect())
    }

    /// Like [`Self::search`], the last changed first.
    pub fn newest(&self, query: &str) -> Result<Vec<Rc<Entry>>> {
        let mut found = self.search(query)?;
        found.sort_by(|a, b| b.updated_at.cmp(&a.updated_at));
        Ok(found)
    }

    /// What is wrong with the file, if anything.
    pub fn problem(&self) -> Option<String> {
        let position = self.entries().map(|entries| entries.iter().position(|it| it.id.is_empty()));
        match position {
            Err(error) => Some(error.to_string()),
            Ok(position) => Some(format!(
                "Item {} of {} has no id, so it is not listed. It is left as it is; mend it.",
                position? + 1,
                self.data.shown(FILE)
            )),
        }
    }

    pub fn get(&self, id: &str) -> Result<Option<Rc<Entry>>> {
        Ok(self.entries()?.iter().find(|entry| entry.id == id && !id.is_empty()).cloned())
    }

    /// By id, or by a name that only one has.
    pub fn find(&self, wanted: &str) -> Result<Rc<Entry>> {
        let (wanted, all) = (wanted.trim(), self.search("")?);
        let lower = wanted.to_lowercase();
        let ways: [&dyn Fn(&Entry) -> bool; 3] =
            [&|it| it.id == wanted, &|it| it.name == wanted, &|it| it.name.to_lowercase() == lower];
        for (position, way) in ways.into_iter().enumerate() {
            match all.iter().filter(|entry| way(entry)).collect::<Vec<_>>()[..] {
                [] => {}
                [first, ref others @ ..] if others.is_empty() || position == 0 => {
                    return Ok(first.clone());
                }
                ref several => {
                    let ids = nearest("", several.iter().map(|entry| &entry.id));
                    let message =
                        format!("Several workflows are called {wanted}. Use an id: {ids}.");
                    return Err(Error::invalid(message));
                }
            }
        }
        let names = nearest(wanted, all.iter().map(|entry| &entry.name));
        Err(Error::not_found(format!("The library has no workflow {wanted}. It has {names}.")))
    }

    pub fn add(&self, workflows: &[Object]) -> Result<Vec<Rc<Entry>>> {
        let added = workflows.iter().map(|fields| Entry::from_fields(fields).map(Rc::new));
        let added = added.collect::<Result<Vec<_>>>()?;
        self.commit(self.entries()?.iter().chain(&added).cloned().collect())?;
        Ok(added)
    }

    /// Replaces a workflow, or adds one if there is no `id`.
    pub fn save(&self, id: Option<&str>, details: Details) -> Result<Rc<Entry>> {
        match id {
            Some(id) => self.edit(id, |fields| details.write_into(fields)),
            None => Ok(self.add(&[details.into_fields()?])?.remove(0)),
        }
    }

    /// Changes a workflow's fields, and keeps what it was as a version.
    pub fn edit(
        &self,
        id: &str,
        change: impl FnOnce(&mut Object) -> Result<()>,
    ) -> Result<Rc<Entry>> {
        let (entry, mut fields) = self.open(id)?;
        change(&mut fields)?;
        self.keep_version(&entry, "replaced")?;
        self.replace(&entry, &fields)
    }

    /// Attaches or detaches a skill pack, which is no part of a version.
    pub fn set_pack(&self, id: &str, slug: Option<&str>, required: bool) -> Result<Rc<Entry>> {
        let (entry, mut fields) = self.open(id)?;
        set_pack(&mut fields, slug, required);
        self.replace(&entry, &fields)
    }

    pub fn remove(&self, entry: &Rc<Entry>) -> Result<()> {
        self.keep_version(entry, "deleted")?;
        self.commit(self.entries()?.iter().filter(|it| it.id != entry.id).cloned().collect())
    }

    /// A run of a workflow.
    pub fn draft(&self, entry: &Entry, source: &'static str, values: Values) -> Result<Draft> {
        let (prompt, parameters) = entry.contents()?;
        let (id, name) = (entry.id.clone(), entry.name.clone());
        let workflow = Workflow::Library { id, prompt, parameters, canvas: self.canvas(entry) };
        Ok(Draft { origin: name.clone(), name, source, workflow: workflow.into(), values })
    }

    /// Stores a canvas, and gives the hash by which workflows name it.
    pub fn keep_canvas(&self, canvas: &str) -> Result<String> {
        let hash = format!("{:x}", Sha256::digest(canvas));
        if !files::data(canvas_file(&hash)).exists() {
            self.data.write(&canvas_file(&hash), canvas.as_bytes())?;
        }
        Ok(hash)
    }

    /// A workflow whose canvas is gone still runs, as a plain prompt.
    pub fn canvas(&self, entry: &Entry) -> Option<String> {
        let hash =
            entry.canvas_hash.as_ref().filter(|it| it.bytes().all(|it| it.is_ascii_hexdigit()))?;
        comfyui_graph::json::text(fs::read(files::data(canvas_file(hash))).ok()?).ok()
    }

    fn open(&self, id: &str) -> Result<(Rc<Entry>, Object)> {
        let unknown = || Error::invalid(format!("The library has no workflow with the id {id}."));
        let entry = self.get(id)?.ok_or_else(unknown)?;
        Ok((entry.clone(), entry.fields()?))
    }

    fn replace(&self, old: &Rc<Entry>, fields: &Object) -> Result<Rc<Entry>> {
        let (new, mut entries) = (Rc::new(Entry::from_fields(fields)?), self.entries()?.to_vec());
        entries.iter_mut().find(|it| it.id == old.id).into_iter().for_each(|it| *it = new.clone());
        self.commit(entries.into())?;
        Ok(new)
    }

    fn entries(&self) -> Result<Entries> {
        let stamp = stamp();
        if let Some((known, entries)) = &*self.cache.borrow()
            && *known == stamp
        {
            return Ok(entries.clone());
        }
        let items: Vec<Box<RawValue>> = self.data.read(FILE)?.unwrap_or_default();
        let entries: Entries =
            items.into_iter().map(|json| Entry::from_json(json).into()).collect();
        self.cache.replace(Some((stamp, entries.clone())));
        Ok(entries)
    }

    fn commit(&self, entries: Entries) -> Result<()> {
        let mut pieces = vec!["["];
        for (position, entry) in entries.iter().enumerate() {
            pieces.extend([if position == 0 { "\n  " } else { ",\n  " }, entry.json.get()]);
        }
        pieces.push(if entries.is_empty() { "]\n" } else { "\n]\n" });
        self.data.write(FILE, pieces.concat().as_bytes())?;
        self.cache.replace(Some((stamp(), entries)));
        self.data.events.send(Event::Library);
        Ok(())
    }
}

pub fn set_pack(fields: &mut Object, slug: Option<&str>, required: bool) {
    let values =
        [("skillDir", slug.map(Value::from)), ("requireSkill", required.then_some(true.into()))];
    for (key, value) in values {
        match value {
            Some(value) => fields.insert(key.into(), value),
            None => fields.shift_remove(key),
        };
    }
}

fn canvas_file(hash: &str) -> String {
    format!("canvases/{hash}.json")
}

fn stamp() -> Stamp {
    let metadata = fs::metadata(files::data(FILE)).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
