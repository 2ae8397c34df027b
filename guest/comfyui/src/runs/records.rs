//! What is stored about each run.

use std::rc::Rc;

use comfyui_graph::{Object, Prompt, Seed};
use dsh_wasm_sdk::Result;
use dsh_wasm_sdk::stamp;
use dsh_wasm_sdk::store::{Changes, Store, Table, starting};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::data::Data;
use crate::server::End;

const MAX_RECENT: usize = 20;

const RUNS: Table<Run> = Table::new("runs");
/// Apart from the runs, because only a rerun reads them.
const PROMPTS: Table<Prompt> = Table::new("prompts");
/// How often each canvas with a counting number has run, by its hash.
const COUNTS: Table<u64> = Table::new("counts");
/// The ids of the runs that have no end yet.
const OPEN: Table<()> = Table::new("open");
const BATCHES: Table<Vec<Member>> = Table::new("batches");
/// One row: the newest runs in brief, newest first.
const RECENT: Table<Vec<Value>> = Table::new("recent");

/// One run of a batch.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// The values that set it apart.
    pub label: String,
    pub prompt_id: String,
    /// Why it never got into the queue.
    pub refusal: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub prompt_id: String,
    /// The address that it was sent to. Empty for a run of the original plugin.
    pub server: String,
    /// The socket that gets its events. `None` for a job that somebody else queued.
    pub client_id: Option<String>,
    pub name: String,
    /// `tool`, `workflow-tool`, `panel` or `rerun`.
    pub source: String,
    pub queued_at_ms: u64,
    /// Its workflow in the library.
    pub workflow_id: Option<String>,
    /// The value of each parameter.
    pub parameters: Object,
    /// Which of those the caller set.
    pub passed: Vec<String>,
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

    pub fn is_from(&self, address: &str) -> bool {
        self.server.is_empty() || self.server == address
    }

    pub fn age_ms(&self) -> u64 {
        stamp::now_ms().saturating_sub(self.queued_at_ms)
    }
}

pub struct Records(Rc<Data>);

impl Records {
    pub fn new(data: Rc<Data>) -> Self {
        Self(data)
    }

    fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn add(&self, run: &Run, prompt: &Prompt) -> Result<()> {
        self.store().write(|changes| {
            changes.put(&PROMPTS, &run.prompt_id, prompt)?;
            self.import(changes, std::slice::from_ref(run))
        })
    }

    /// Adds runs, oldest first, without their prompts.
    pub fn import(&self, changes: &Changes, runs: &[Run]) -> Result<()> {
        runs.iter().try_for_each(|run| self.put(changes, run))?;
        let brief = runs.iter().rev().take(MAX_RECENT).map(|run| {
            json!({"promptId": run.prompt_id, "ts": stamp::iso(run.queued_at_ms), "workflowName": run.name, "source": run.source})
        });
        changes.put(&RECENT, "", &brief.chain(self.recent()?).take(MAX_RECENT).collect())
    }

    pub fn put(&self, changes: &Changes, run: &Run) -> Result<()> {
        changes.put(&RUNS, &run.prompt_id, run)?;
        match run.end {
            Some(_) => changes.remove(&OPEN, &run.prompt_id),
            None => changes.put(&OPEN, &run.prompt_id, &()),
        }
    }

    /// For a run that never got into the queue.
    pub fn remove(&self, prompt_id: &str) -> Result<()> {
        self.store().write(|changes| self.erase(changes, prompt_id))
    }

    pub fn erase(&self, changes: &Changes, prompt_id: &str) -> Result<()> {
        changes.remove(&RUNS, prompt_id)?;
        changes.remove(&PROMPTS, prompt_id)?;
        changes.remove(&OPEN, prompt_id)?;
        changes.put(
            &RECENT,
            "",
            &self.recent()?.into_iter().filter(|it| it["promptId"] != prompt_id).collect(),
        )
    }

    pub fn run(&self, prompt_id: &str) -> Result<Option<Run>> {
        self.store().get(&RUNS, prompt_id)
    }

    pub fn prompt(&self, prompt_id: &str) -> Result<Option<Prompt>> {
        self.store().get(&PROMPTS, prompt_id)
    }

    pub fn recent(&self) -> Result<Vec<Value>> {
        Ok(self.store().get(&RECENT, "")?.unwrap_or_default())
    }

    pub fn batch(&self, id: &str) -> Result<Option<Vec<Member>>> {
        self.store().get(&BATCHES, id)
    }

    pub fn add_batch(&self, id: &str, members: Vec<Member>) -> Result<()> {
        self.store().write(|changes| changes.put(&BATCHES, id, &members))
    }

    pub fn runs_of(&self, canvas: &str) -> Result<u64> {
        Ok(self.store().get(&COUNTS, canvas)?.unwrap_or_default())
    }

    pub fn count_run(&self, canvas: &str) -> Result<()> {
        let count = self.runs_of(canvas)? + 1;
        self.store().write(|changes| changes.put(&COUNTS, canvas, &count))
    }

    pub fn open_runs(&self) -> Result<Vec<Run>> {
        let open = self.store().range(&OPEN, starting(""))?;
        open.iter().filter_map(|(id, ())| self.run(id).transpose()).collect()
    }
}
