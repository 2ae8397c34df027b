//! The plugin's folder: its JSON files, and the store for records that grow.

use std::fs;

use dsh_wasm_sdk::events::Events;
use dsh_wasm_sdk::files::{join, unwritten};
use dsh_wasm_sdk::store::Store;
use dsh_wasm_sdk::{Error, Result, files};
use serde::de::DeserializeOwned;

use crate::events::{Event, PASSING};

const STORE: &str = "store.redb";
const FORMAT: u32 = 1;

/// What every part of the plugin keeps its things in, and announces its changes to.
pub struct Data {
    /// The folder as the user knows it.
    folder: String,
    pub store: Store,
    pub events: Events<Event>,
}

impl Data {
    pub fn new(folder: &str) -> Self {
        let events = Events::new(PASSING);
        let store = Store::new(files::data(STORE), join(folder, STORE), FORMAT);
        Self { folder: folder.into(), store, events }
    }

    /// The path of a file or folder as the user knows it.
    pub fn shown(&self, name: &str) -> String {
        join(&self.folder, name)
    }

    /// `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let read = || match files::optional(fs::read(files::data(name)))? {
            Some(bytes) => Result::<_>::Ok(Some(comfyui_graph::json::parse(&bytes)?)),
            None => Ok(None),
        };
        read().map_err(|error| self.damaged(name, &error))
    }

    pub fn damaged(&self, name: &str, cause: &dyn std::fmt::Display) -> Error {
        let path = self.shown(name);
        Error::new(format!(
            "Cannot read {path}: {cause}. It is left as it is; mend it or move it away."
        ))
    }

    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = files::data(name);
        let folder = path.parent().filter(|_| name.contains('/'));
        folder
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| files::replace(&path, content))
            .map_err(|error| unwritten(&self.shown(name), &error))
    }
}
