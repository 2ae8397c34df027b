//! What happens in one conversation's notebooks, as a log that pages follow.

use dsh_wasm_sdk::events::{self, frame};
use dsh_wasm_sdk::stamp;
use futures::{Stream, StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::ipynb::cell::{Cell, Status};
use crate::ipynb::output::Bundle;
use crate::tab::{KernelState, KernelView, Question, TabView};

pub const MAX_KEPT: usize = 2000;
const MAX_KEPT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    User,
    Agent,
    Ai,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Add,
    Edit,
    Delete,
    Move,
    Reload,
}

#[derive(Serialize, JsonSchema)]
pub struct Event<'a> {
    seq: u64,
    at: u64,
    /// The tab.
    key: &'a str,
    #[serde(flatten)]
    news: News<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shown<'a> {
    pub cell_id: &'a str,
    pub out_id: usize,
    /// The richest.
    pub mime: &'a str,
    pub data: &'a Bundle,
    pub metadata: &'a Bundle,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "ev", rename_all_fields = "camelCase")]
pub enum News<'a> {
    #[serde(rename = "cell.queued")]
    Queued { cell_id: &'a str },
    #[serde(rename = "cell.started")]
    Started { cell_id: &'a str, exec_count: Option<u64> },
    #[serde(rename = "cell.done")]
    Done { cell_id: &'a str, status: Status, exec_count: Option<u64>, duration_ms: Option<u64> },
    #[serde(rename = "output.clear")]
    Cleared { cell_id: &'a str },
    /// `erase` UTF-16 units go from the block's end first.
    #[serde(rename = "stream.append")]
    Appended { cell_id: &'a str, out_id: usize, name: &'a str, text: &'a str, erase: usize },
    #[serde(rename = "display.data")]
    Display(Shown<'a>),
    #[serde(rename = "display.update")]
    Update(Shown<'a>),
    #[serde(rename = "exec.result")]
    Result(Shown<'a>),
    #[serde(rename = "error")]
    Error {
        cell_id: &'a str,
        out_id: usize,
        ename: &'a str,
        evalue: &'a str,
        traceback: &'a [String],
    },
    #[serde(rename = "kernel.state")]
    Kernel { state: KernelState, kernel: KernelView },
    #[serde(rename = "input.request")]
    Asked(&'a Question),
    #[serde(rename = "input.done")]
    Answered,
    #[serde(rename = "tabs.updated")]
    Tabs { tabs: Vec<TabView>, active: Option<String> },
    #[serde(rename = "nb.updated")]
    Updated {
        revision: u64,
        op: Operation,
        source: Author,
        cell_id: Option<&'a str>,
        index: Option<usize>,
        cell: Option<&'a Cell>,
        deleted: Vec<String>,
    },
}

pub struct Log(events::Log);

impl Log {
    pub fn new() -> Self {
        Self(events::Log::new(MAX_KEPT, MAX_KEPT_BYTES))
    }

    pub fn last(&self) -> u64 {
        self.0.last()
    }

    pub fn send(&self, key: &str, news: News) {
        let event = Event { seq: self.last() + 1, at: stamp::now_ms(), key, news };
        self.0.send("nb", serde_json::to_string(&event).expect("an event is JSON"));
    }

    /// Server-sent events. Without a cursor they start now.
    pub fn follow(&self, sid: &str, after: Option<u64>) -> impl Stream<Item = String> + use<> {
        let hello = json!({"sid": sid, "seq": self.last(), "minSeq": self.0.forgotten() + 1});
        let rest = self
            .0
            .follow(after.or(Some(self.last())), |last| frame("resync", json!({"seq": last})));
        stream::iter([format!("retry: 2000\n{}", frame("hello", hello))]).chain(rest)
    }
}
