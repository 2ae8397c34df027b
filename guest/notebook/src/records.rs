//! What is kept beside the files: open tabs, unsaved edits, and each cell's history.

use dsh_wasm_sdk::store::{Raw, Table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::Author;
use crate::ipynb::cell::{CellType, Status};

/// Of a cell's versions and executions, and of a tab's deleted cells.
pub const MAX_KEPT: usize = 50;

/// By conversation.
pub const SESSIONS: Table<Opened> = Table::new("sessions");
/// By the tab's id.
pub const DRAFTS: Table<Draft> = Table::new("drafts");
/// The file that a tab's unsaved edits started from, by the tab's id.
pub const BASES: Table<Raw> = Table::new("bases");
/// Those that differ from the base, at the tab's id and the cell's.
pub const CELLS: Table<ChangedCell> = Table::new("cells");
/// These three are at the notebook's path and the cell's id.
pub const NUMBERS: Table<u64> = Table::new("numbers");
pub const VERSIONS: Table<Vec<Version>> = Table::new("versions");
pub const EXECUTIONS: Table<Vec<Value>> = Table::new("executions");
/// For a format without ids: the hash of the file at a path, and the ids of its cells.
pub const IDS: Table<(String, Vec<String>)> = Table::new("ids");

pub fn key(owner: &str, cell_id: &str) -> String {
    format!("{owner}\0{cell_id}")
}

#[derive(Default, Deserialize, Serialize)]
pub struct Opened {
    pub tabs: Vec<String>,
    pub active: Option<String>,
    /// The id of the chosen interpreter.
    pub choice: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub key: String,
    pub path: Option<String>,
    /// Whom it was opened for. Its file stays in reach when another workspace's client comes.
    pub owner: dsh_wasm_sdk::Principal,
    pub cwd: Option<String>,
    /// Of the file as it was last read or written.
    pub hash: Option<String>,
    pub is_dirty: bool,
    /// The ids of the base's cells, and those of the tab's.
    pub base_ids: Vec<String>,
    pub ids: Vec<String>,
    /// Each with the index that it had.
    pub deleted: Vec<(String, usize)>,
}

#[derive(Deserialize, Serialize)]
pub struct ChangedCell {
    pub text: String,
    pub stale: bool,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub version: u64,
    pub source: String,
    pub cell_type: CellType,
    /// When it was replaced, and by whom.
    pub at: u64,
    pub by: Author,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub attachments: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    pub exec_count: Option<u64>,
    pub status: Status,
    pub duration_ms: u64,
    pub finished_at: u64,
}

pub fn keep<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(MAX_KEPT));
}
