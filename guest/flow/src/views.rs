//! Runs as tools and routes show them.

use flow_engine::kinds::{Action, Awaited};
use flow_engine::run::{EdgeState, Event, Head, NodeState, NodeStatus, Reason, Run, Status, Waits};
use flow_engine::{Fault, Object};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::records::Context;

/// What `GET /events` sends.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum News {
    /// It was saved or published.
    Draft { id: String, revision: u32 },
    /// A root run has begun, or changed its status.
    Run { run_id: String, status: Status },
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    pub run_id: String,
    pub template_id: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Object>")]
    pub outputs: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
    /// Node ids. One in a child run is `run id/node id`.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub needs_attention: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_reason: Option<Reason>,
}

/// A decision that a person owes. Its token is for the page alone.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub run_id: String,
    pub node_id: String,
    pub token: String,
    pub action: String,
    pub reason: String,
    #[schemars(with = "Object")]
    pub inputs: Value,
}

/// What those who wait for a run go by.
#[derive(Clone)]
pub struct Overview {
    pub result: RunResult,
    pub approvals: Vec<Approval>,
    /// When it goes on by itself.
    pub wakes_at: Option<u64>,
    pub node_runs: u64,
}

impl Overview {
    pub fn of(run: &Run) -> Self {
        let Head { id, status, error, pause_reason, node_runs, hold, .. } = run.head();
        let states = || run.held().map(|node| (&run.plan().steps[node], &run.nodes()[node]));
        let doubtful = states().filter(|(_, state)| state.status == NodeStatus::NeedsAttention);
        let timed = states().filter(|(_, state)| {
            hold.is_none() && matches!(state.waits, Some(Waits::Time | Waits::Retry))
        });
        let result = RunResult {
            run_id: id.clone(),
            template_id: run.plan().id.clone(),
            status: *status,
            outputs: run.result(),
            error: error.clone(),
            needs_attention: doubtful.map(|(step, _)| step.id.clone()).collect(),
            pause_reason: *pause_reason,
        };
        Self {
            result,
            approvals: Vec::new(),
            wakes_at: timed.filter_map(|(_, it)| it.deadline).min(),
            node_runs: *node_runs,
        }
    }

    pub fn with_approvals(mut self, run: &Run, context: &Context) -> Self {
        for node in run.held().filter(|node| run.nodes()[*node].waits == Some(Waits::Decision)) {
            let step = &run.plan().steps[node];
            if let Action::Wait(Awaited::Decision { action, reason }, _) = &step.action {
                let [run_id, node_id, action, reason] =
                    [&run.head().id, &step.id, action, reason].map(String::clone);
                let (token, inputs) =
                    (context.token(run, node), run.inputs_of(node).unwrap_or_default());
                self.approvals.push(Approval { run_id, node_id, token, action, reason, inputs });
            }
        }
        self
    }

    pub fn include(&mut self, child: &Self) {
        let RunResult { run_id, needs_attention, .. } = &child.result;
        self.result
            .needs_attention
            .extend(needs_attention.iter().map(|node| format!("{run_id}/{node}")));
        self.approvals.extend_from_slice(&child.approvals);
        self.wakes_at = self.wakes_at.into_iter().chain(child.wakes_at).min();
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    run_id: String,
    template_id: String,
    name: String,
    /// A test run has none.
    revision: Option<u32>,
    status: Status,
    pause_reason: Option<Reason>,
    /// In milliseconds since 1970, like all times of a run.
    started_at: u64,
    updated_at: u64,
}

impl RunSummary {
    pub fn of(head: &Head, context: &Context) -> Self {
        let Head { status, pause_reason, started_at, updated_at, .. } = *head;
        let [run_id, template_id, name] =
            [&head.id, &context.template_id, &context.name].map(String::clone);
        Self {
            run_id,
            template_id,
            name,
            revision: context.revision,
            status,
            pause_reason,
            started_at,
            updated_at,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunDetails {
    #[serde(flatten)]
    pub result: RunResult,
    pub name: String,
    pub revision: Option<u32>,
    pub semantic_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun_of: Option<String>,
    pub started_at: u64,
    pub updated_at: u64,
    /// That of its last event.
    pub seq: u64,
    pub nodes: Vec<NodeView>,
    pub edges: Vec<EdgeView>,
    #[schemars(with = "Vec<Event>")]
    pub events: Vec<Value>,
    /// The one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<NodeDetails>,
}

#[derive(Serialize, JsonSchema)]
pub struct NodeView {
    pub id: String,
    #[serde(flatten)]
    pub state: NodeState,
}

#[derive(Serialize, JsonSchema)]
pub struct EdgeView {
    pub id: String,
    pub state: EdgeState,
}

#[derive(Serialize, JsonSchema)]
pub struct NodeDetails {
    pub id: String,
    pub inputs: Option<Value>,
    pub output: Option<Value>,
    /// The first hundred of its last attempt.
    pub children: Vec<RunSummary>,
}
