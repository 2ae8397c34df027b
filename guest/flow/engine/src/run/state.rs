//! A run's checkpoint: one head, and one state for each node. A step changes only a few of these.
//!
//! An edge's state follows from its source's, and the queues from the nodes' statuses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Fault;
use crate::template::Limits;

pub const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Paused,
    Completed,
    Failed,
    Cancelled,
}

impl Status {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Running | Self::Paused)
    }
}

/// Of several reasons the first is shown.
#[derive(
    Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NeedsAttention,
    User,
    Shutdown,
    OwnerUnavailable,
    Approval,
    Wait,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub version: u32,
    pub id: String,
    pub semantic_hash: String,
    pub limits: Limits,
    pub status: Status,
    pub pause_reason: Option<Reason>,
    /// Why nothing new may start.
    pub hold: Option<Reason>,
    pub error: Option<Fault>,
    pub node_runs: u64,
    /// That of its last event.
    pub seq: u64,
    pub started_at: u64,
    pub updated_at: u64,
    /// The time spent running, up to `updated_at`.
    pub active_ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    #[default]
    Pending,
    Ready,
    Running,
    Waiting,
    Succeeded,
    Failed,
    Skipped,
    Cancelled,
    NeedsAttention,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeState {
    pub status: NodeStatus,
    /// From 1. Recovery is no new attempt.
    pub attempt: u32,
    /// The one that it took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_at: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits: Option<Waits>,
    /// When its wait ends, or its time is up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<u64>,
    /// Its attempt has begun, and goes on when it starts.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_begun: bool,
    /// A call of it was cut off, here or in the run that this one repeats.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_in_doubt: bool,
    /// Its output is that of an earlier run.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_reused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Earlier>,
}

fn is_false(value: &bool) -> bool {
    !value
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Waits {
    Time,
    Signal,
    Decision,
    Retry,
    /// All of its unfinished children are paused.
    Children(Reason),
}

/// What a node has from before its start. A value that belongs to it is held as its output.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Earlier {
    /// It stands if the inputs have this hash.
    Output {
        inputs_hash: String,
        port: String,
    },
    /// The attempt whose children's outputs its own children may reuse.
    Children {
        run_id: String,
        attempt: u32,
    },
    Signal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EdgeState {
    Unknown,
    Taken,
    Skipped,
}

/// All that is stored of a run.
pub struct Checkpoint {
    pub head: Head,
    pub inputs: Value,
    /// With each node's output, in the plan's order.
    pub nodes: Vec<(NodeState, Option<Value>)>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub run_id: String,
    pub seq: u64,
    pub at: u64,
    #[serde(rename = "type")]
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
}
