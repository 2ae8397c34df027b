//! What happens in one conversation's notebooks, as a log that pages follow.

use std::collections::VecDeque;

use dsh_wasm_sdk::stamp;
use futures::{Stream, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;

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

pub struct Log(watch::Sender<Kept>);

struct Kept {
    /// It starts from the clock, so that no cursor from before a restart falls inside the log.
    last: u64,
    frames: VecDeque<String>,
    bytes: usize,
}

impl Log {
    pub fn new() -> Self {
        Self(watch::Sender::new(Kept {
            last: stamp::now_ms() * 1000,
            frames: VecDeque::new(),
            bytes: 0,
        }))
    }

    pub fn last(&self) -> u64 {
        self.0.borrow().last
    }

    pub fn send(&self, key: &str, news: News) {
        self.0.send_modify(|kept| {
            kept.last += 1;
            let data =
                serde_json::to_string(&Event { seq: kept.last, at: stamp::now_ms(), key, news })
                    .expect("an event is JSON");
            kept.bytes += kept
                .frames
                .push_back_mut(format!("id: {}\nevent: nb\ndata: {data}\n\n", kept.last))
                .len();
            while kept.frames.len() > MAX_KEPT || kept.bytes > MAX_KEPT_BYTES {
                kept.bytes -= kept.frames.pop_front().map_or(0, |it| it.len());
            }
        });
    }

    /// Server-sent events. Without a cursor they start now.
    pub fn follow(&self, sid: &str, after: Option<u64>) -> impl Stream<Item = String> + use<> {
        let named = |name: &str, data: Value| format!("event: {name}\ndata: {data}\n\n");
        let (mut log, last) = (self.0.subscribe(), self.last());
        let hello = named(
            "hello",
            json!({"sid": sid, "seq": last, "minSeq": last + 1 - self.0.borrow().frames.len() as u64}),
        );
        log.mark_changed();
        let rest =
            stream::unfold((log, after.unwrap_or(last)), move |(mut log, seen)| async move {
                log.changed().await.ok()?;
                let kept = log.borrow_and_update();
                let start = kept
                    .last
                    .checked_sub(seen)
                    .and_then(|missed| kept.frames.len().checked_sub(missed.try_into().ok()?));
                let last = kept.last;
                let text = start.map_or_else(
                    || format!("id: {last}\n{}", named("resync", json!({"seq": last}))),
                    |start| kept.frames.range(start..).map(String::as_str).collect(),
                );
                drop(kept);
                Some((text, (log, last)))
            });
        futures::StreamExt::chain(stream::iter([format!("retry: 2000\n{hello}")]), rest)
    }
}
