//! What workflows were before they were replaced or deleted.

use std::collections::HashMap;
use std::rc::Rc;

use comfyui_graph::Object;
use dsh_wasm_sdk::store::{Table, starting};
use dsh_wasm_sdk::{Error, Result, stamp};
use serde::{Deserialize, Serialize};

use super::{Entry, Library, set_pack};

/// Both by [`key`].
const VERSIONS: Table<Version> = Table::new("versions");
const CONTENTS: Table<Object> = Table::new("version-contents");

#[derive(Clone, Deserialize, Serialize, schemars::JsonSchema)]
pub struct Version {
    pub id: String,
    pub name: String,
    /// From 1.
    pub version: usize,
    /// When it was `replaced` or `deleted`, as `reason` says.
    pub until: String,
    pub reason: String,
}

fn key(id: &str, version: usize) -> String {
    format!("{id}\0{version:010}")
}

impl Library {
    /// Those of one workflow, which may have been deleted, newest first.
    pub fn versions(&self, wanted: &str) -> Result<Vec<Version>> {
        let id = match self.find(wanted) {
            Ok(entry) => entry.id.clone(),
            Err(error) => {
                let mut deleted = self.deleted()?.into_iter();
                deleted.find(|it| it.id == wanted || it.name == wanted).ok_or(error)?.id
            }
        };
        self.versions_by_id(&id)
    }

    /// The last version of each deleted workflow, newest first.
    pub fn deleted(&self) -> Result<Vec<Version>> {
        let versions = self.data.store.range(&VERSIONS, starting(""))?.into_iter();
        let mut last: HashMap<_, _> = versions.map(|(_, it)| (it.id.clone(), it)).collect();
        self.entries()?.iter().for_each(|entry| _ = last.remove(&entry.id));
        let mut deleted: Vec<_> = last.into_values().collect();
        deleted.sort_by(|a, b| b.until.cmp(&a.until));
        Ok(deleted)
    }

    /// Brings back a version, by default the newest. What it replaces becomes a version too.
    pub fn restore(&self, wanted: &str, version: Option<usize>) -> Result<Rc<Entry>> {
        let versions = self.versions(wanted)?;
        let found = versions.iter().find(|it| version.is_none_or(|version| version == it.version));
        let fields = found.map(|it| self.data.store.get(&CONTENTS, &key(&it.id, it.version)));
        let Some((found, mut restored)) = found.zip(fields.transpose()?.flatten()) else {
            let count = versions.len();
            return Err(Error::not_found(format!(
                "{wanted} has {count} earlier versions, and not that one."
            )));
        };
        let Some(current) = self.get(&found.id)? else {
            return Ok(self.add(&[restored])?.remove(0));
        };
        set_pack(&mut restored, current.skill_dir.as_deref(), current.require_skill);
        self.edit(&found.id, |fields| {
            *fields = restored;
            Ok(())
        })
    }

    pub(super) fn keep_version(&self, entry: &Entry, reason: &str) -> Result<()> {
        let version = Version {
            id: entry.id.clone(),
            name: entry.name.clone(),
            version: self.versions_by_id(&entry.id)?.len() + 1,
            until: stamp::iso(stamp::now_ms()),
            reason: reason.into(),
        };
        let key = key(&entry.id, version.version);
        self.data.store.write(|changes| {
            changes.put(&VERSIONS, &key, &version)?;
            changes.put_bytes(&CONTENTS, &key, entry.json.get().as_bytes())
        })
    }

    fn versions_by_id(&self, id: &str) -> Result<Vec<Version>> {
        let versions = self.data.store.range(&VERSIONS, starting(&format!("{id}\0")))?;
        Ok(versions.into_iter().rev().map(|(_, version)| version).collect())
    }
}
