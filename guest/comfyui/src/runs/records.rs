//! What is stored about each run.

use comfyui_graph::{Prompt, Seed};
use dsh_wasm_sdk::store::{Store, Table};
use dsh_wasm_sdk::{Directory, Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::server::End;

const FILE: &str = "store.redb";
const FORMAT: u32 = 1;

const RUNS: Table<Run> = Table::new("runs");
/// Apart from the runs, because only a rerun reads them.
const PROMPTS: Table<Prompt> = Table::new("prompts");
/// How often each canvas with a counting number has run, by its hash.
const COUNTS: Table<u64> = Table::new("counts");
/// The ids of the runs that have no end yet.
const OPEN: Table<()> = Table::new("open");

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub prompt_id: String,
    /// The address that it was sent to.
    pub server: String,
    /// The socket that gets its events. `None` for a job that somebody else queued.
    pub client_id: Option<String>,
    pub name: String,
    /// `tool` or `rerun`.
    pub source: String,
    pub queued_at_ms: u64,
    pub seeds: Vec<Seed>,
    /// What we decided for the caller, such as a stand-in for a missing model.
    pub notes: Vec<String>,
    /// The output nodes that we asked for.
    pub outputs: Vec<String>,
    /// Why some of them did not run.
    pub rejection: Option<String>,
    pub cancelled: bool,
    pub end: Option<End>,
}

impl Run {
    pub fn is_ours(&self) -> bool {
        self.client_id.is_some()
    }

    pub fn age_ms(&self) -> u64 {
        super::now_ms().saturating_sub(self.queued_at_ms)
    }
}

pub struct Records(Store);

impl Records {
    pub fn open(directories: &[Directory]) -> Result<Self> {
        Store::open(&files::data(FILE), FORMAT).map(Self).map_err(|error| {
            let folder = directories.first().map_or("its folder", |it| &it.host_path);
            Error::new(format!("cannot open {FILE} in {folder}: {error}. Move that file away to start without the record of earlier runs"))
        })
    }

    pub fn add(&self, run: &Run, prompt: &Prompt) -> Result<()> {
        self.0.write(|changes| {
            changes.put(&RUNS, &run.prompt_id, run)?;
            changes.put(&PROMPTS, &run.prompt_id, prompt)?;
            changes.put(&OPEN, &run.prompt_id, &())
        })
    }

    pub fn update(&self, run: &Run) -> Result<()> {
        self.0.write(|changes| {
            changes.put(&RUNS, &run.prompt_id, run)?;
            if run.end.is_some() { changes.remove(&OPEN, &run.prompt_id) } else { Ok(()) }
        })
    }

    /// For a run that never got into the queue.
    pub fn remove(&self, prompt_id: &str) -> Result<()> {
        self.0.write(|changes| {
            changes.remove(&RUNS, prompt_id)?;
            changes.remove(&PROMPTS, prompt_id)?;
            changes.remove(&OPEN, prompt_id)
        })
    }

    pub fn run(&self, prompt_id: &str) -> Result<Option<Run>> {
        self.0.get(&RUNS, prompt_id)
    }

    pub fn prompt(&self, prompt_id: &str) -> Result<Option<Prompt>> {
        self.0.get(&PROMPTS, prompt_id)
    }

    pub fn runs_of(&self, canvas: &str) -> Result<u64> {
        Ok(self.0.get(&COUNTS, canvas)?.unwrap_or_default())
    }

    pub fn count_run(&self, canvas: &str) -> Result<()> {
        let count = self.runs_of(canvas)? + 1;
        self.0.write(|changes| changes.put(&COUNTS, canvas, &count))
    }

    pub fn open_runs(&self) -> Result<Vec<Run>> {
        self.0.keys(&OPEN)?.iter().filter_map(|id| self.run(id).transpose()).collect()
    }
}
