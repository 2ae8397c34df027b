//! The scheduler: a state machine with inputs in and commands out. It is told the time.
//!
//! Whoever drives it stores each [`Commit`] before making that commit's calls.

mod interrupting;
mod outcomes;
mod reuse;
mod starting;
mod state;

use std::collections::BTreeSet;
use std::mem::take;
use std::rc::Rc;

use serde_json::Value;

pub use self::interrupting::Resolution;
pub use self::state::*;
use crate::kinds::{Done, Role, Stop};
use crate::template::Limits;
use crate::{Fault, Object, Plan};

pub enum Input {
    /// Its turn has come.
    Admit,
    Finished(usize, Result<Done, Stop>),
    Progress {
        node: usize,
        done: usize,
        total: Option<usize>,
    },
    /// Why all unfinished children of a node are paused, or that they no longer are.
    Blocked(usize, Option<Reason>),
    /// What a waiting node waits for.
    Arrived(usize, Value),
    Signal(String, Value),
    Resolve(usize, Resolution),
    Tick,
    Pause(Reason),
    Resume,
    Cancel,
    /// No call is in flight any more, and their results are lost.
    Interrupted,
}

/// A node's call, to be made with [`crate::Step::call`] and answered with [`Input::Finished`].
pub struct Call {
    pub node: usize,
    pub attempt: u32,
    pub inputs: Value,
}

/// What has happened since the last one. The head has changed too.
#[derive(Default)]
pub struct Commit {
    pub events: Vec<Event>,
    /// Those whose state has changed, and those whose output has.
    pub nodes: BTreeSet<usize>,
    pub outputs: BTreeSet<usize>,
    pub calls: Vec<Call>,
}

pub struct Run {
    plan: Rc<Plan>,
    head: Head,
    inputs: Value,
    nodes: Vec<NodeState>,
    outputs: Vec<Option<Value>>,

    // These follow from the above, and keep a step's cost apart from the run's size.
    unknown_edges: Vec<usize>,
    ready: BTreeSet<usize>,
    running: BTreeSet<usize>,
    /// Waiting, or in need of attention.
    held: BTreeSet<usize>,

    is_admitted: bool,
    commit: Commit,
    aborted: Vec<usize>,
}

impl Run {
    /// `inputs` fit the plan's schema. Nothing starts before [`Input::Admit`].
    pub fn new(id: String, plan: Rc<Plan>, inputs: Value, ceilings: Limits, now: u64) -> Self {
        let head = Head {
            version: VERSION,
            id,
            semantic_hash: plan.semantic_hash.clone(),
            limits: plan.policies.in_force(ceilings),
            status: Status::Running,
            pause_reason: None,
            hold: None,
            error: None,
            node_runs: 0,
            seq: 0,
            started_at: now,
            updated_at: now,
            active_ms: 0,
        };
        let nodes = vec![Default::default(); plan.steps.len()];
        let mut run = Self::of(plan.clone(), Checkpoint { head, inputs, nodes });
        run.emit("run.started");
        for start in (0..plan.steps.len()).filter(|node| plan.steps[*node].role == Role::Start) {
            run.set(start, NodeStatus::Ready);
        }
        run
    }

    /// To go on with it, give it [`Input::Interrupted`] first.
    pub fn restore(plan: Rc<Plan>, checkpoint: Checkpoint) -> Result<Self, String> {
        match &checkpoint.head {
            Head { version, .. } if *version != VERSION => {
                Err(format!("it has format {version}, and this version reads format {VERSION}"))
            }
            head if head.semantic_hash != plan.semantic_hash => {
                Err("it was made by another template".into())
            }
            _ => Ok(Self::of(plan, checkpoint)),
        }
    }

    fn of(plan: Rc<Plan>, Checkpoint { head, inputs, nodes }: Checkpoint) -> Self {
        let (nodes, outputs): (Vec<_>, _) = nodes.into_iter().unzip();
        let [ready, running, held] = Default::default();
        let (unknown_edges, commit, aborted) = Default::default();
        let mut run = Self {
            plan,
            head,
            inputs,
            nodes,
            outputs,
            unknown_edges,
            ready,
            running,
            held,
            is_admitted: false,
            commit,
            aborted,
        };
        for node in 0..run.nodes.len() {
            let unknown = run.plan.graph.incoming[node]
                .iter()
                .filter(|it| run.edge(**it) == EdgeState::Unknown);
            run.unknown_edges.push(unknown.count());
            run.queue_of(node).map(|queue| queue.insert(node));
        }
        run
    }

    /// Gives the nodes whose calls must be cancelled now. An input that no longer fits is ignored.
    pub fn apply(&mut self, input: Input, now: u64) -> Vec<usize> {
        if self.head.status.is_final() {
            return Vec::new();
        }
        if self.is_admitted && self.head.status == Status::Running {
            self.head.active_ms += now.saturating_sub(self.head.updated_at);
        }
        self.head.updated_at = now;
        match input {
            Input::Admit => self.is_admitted = true,
            Input::Finished(node, outcome) if self.is_calling(node) => {
                self.finish_call(node, outcome)
            }
            Input::Progress { node, done, total } if self.is_calling(node) => {
                let event = self.emit_for(node, "node.progress");
                (event.done, event.total) = (Some(done), total);
            }
            Input::Blocked(node, reason) if self.is_calling(node) => self.block(node, reason),
            Input::Finished(..) | Input::Progress { .. } | Input::Blocked(..) => {}
            Input::Arrived(node, value) => self.arrive(node, value),
            Input::Signal(name, payload) => self.signal(&name, &payload),
            Input::Resolve(node, resolution) => self.resolve(node, resolution),
            Input::Tick => self.tick(),
            Input::Pause(reason) => {
                self.head.hold = Some(self.head.hold.map_or(reason, |it| it.min(reason)))
            }
            Input::Resume => self.head.hold = None,
            Input::Cancel => self.end(Status::Cancelled, None),
            Input::Interrupted => self.interrupt(),
        }
        self.advance();
        take(&mut self.aborted)
    }

    pub fn take_commit(&mut self) -> Commit {
        self.emit("checkpoint.committed");
        take(&mut self.commit)
    }

    pub fn plan(&self) -> &Rc<Plan> {
        &self.plan
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn inputs(&self) -> &Value {
        &self.inputs
    }

    pub fn nodes(&self) -> &[NodeState] {
        &self.nodes
    }

    /// What is to be stored as a node's output. It may be from before the node's start.
    pub fn held_output(&self, node: usize) -> Option<&Value> {
        self.outputs[node].as_ref()
    }

    pub fn output(&self, node: usize) -> Option<&Value> {
        self.nodes[node].port.as_ref().and(self.held_output(node))
    }

    /// The nodes that wait or need attention.
    pub fn held(&self) -> impl Iterator<Item = usize> {
        self.held.iter().copied()
    }

    pub fn is_calling(&self, node: usize) -> bool {
        self.running.contains(&node) || matches!(self.nodes[node].waits, Some(Waits::Children(_)))
    }

    pub fn edges(&self) -> impl Iterator<Item = (&str, EdgeState)> {
        self.plan
            .graph
            .wires
            .iter()
            .enumerate()
            .map(|(index, wire)| (wire.id.as_str(), self.edge(index)))
    }

    fn edge(&self, index: usize) -> EdgeState {
        let wire = &self.plan.graph.wires[index];
        match &self.nodes[wire.source] {
            NodeState { port: Some(port), .. } if *port == wire.port => EdgeState::Taken,
            NodeState { port: Some(_), .. } | NodeState { status: NodeStatus::Skipped, .. } => {
                EdgeState::Skipped
            }
            _ => EdgeState::Unknown,
        }
    }

    pub fn inputs_of(&self, node: usize) -> Result<Value, Fault> {
        match &self.plan.steps[node] {
            step if step.role == Role::Start => Ok(self.inputs.clone()),
            step => self.bind(&step.inputs),
        }
    }

    /// The workflow's outputs, once it has completed.
    pub fn result(&self) -> Option<Value> {
        (self.head.status == Status::Completed)
            .then(|| self.bind(&self.plan.outputs).ok())
            .flatten()
    }

    fn bind(&self, bindings: &[(String, crate::binding::Binding)]) -> Result<Value, Fault> {
        let output_of = |id: &str| self.output(self.plan.index_of(id)?);
        let bound = bindings.iter().map(|(name, binding)| match binding.resolve(&self.inputs, &output_of) {
            Some(value) => Ok((name.clone(), value.clone())),
            None => Err(Fault::new("BINDING_UNRESOLVED", format!("{name} has no value: its source was skipped, or has nothing at that path. Give it a default."))),
        });
        bound.collect::<Result<Object, _>>().map(Value::Object)
    }

    fn queue_of(&mut self, node: usize) -> Option<&mut BTreeSet<usize>> {
        match self.nodes[node].status {
            NodeStatus::Ready => Some(&mut self.ready),
            NodeStatus::Running => Some(&mut self.running),
            NodeStatus::Waiting | NodeStatus::NeedsAttention => Some(&mut self.held),
            _ => None,
        }
    }

    /// The one way in which a node's status changes. It ends its wait.
    fn set(&mut self, node: usize, status: NodeStatus) -> &mut NodeState {
        self.queue_of(node).map(|queue| queue.remove(&node));
        let state = &mut self.nodes[node];
        (state.status, state.waits, state.deadline) = (status, None, None);
        self.queue_of(node).map(|queue| queue.insert(node));
        self.commit.nodes.insert(node);
        let kind = match status {
            NodeStatus::Pending | NodeStatus::Ready => "node.ready",
            NodeStatus::Running => "node.started",
            NodeStatus::Waiting => "node.waiting",
            NodeStatus::Succeeded => "node.completed",
            NodeStatus::Failed => "node.failed",
            NodeStatus::Skipped => "node.skipped",
            NodeStatus::Cancelled => "node.cancelled",
            NodeStatus::NeedsAttention => "node.needs-attention",
        };
        let NodeState { attempt, error, .. } = &self.nodes[node];
        let details = (Some(*attempt).filter(|it| *it > 0), error.clone());
        let event = self.emit_for(node, kind);
        (event.attempt, event.error) = details;
        &mut self.nodes[node]
    }

    fn emit(&mut self, kind: &'static str) -> &mut Event {
        self.head.seq += 1;
        let Head { id, seq, updated_at, .. } = &self.head;
        self.commit.events.push_mut(Event {
            run_id: id.clone(),
            seq: *seq,
            at: *updated_at,
            kind,
            ..Event::default()
        })
    }

    fn emit_for(&mut self, node: usize, kind: &'static str) -> &mut Event {
        let id = self.plan.steps[node].id.clone();
        let event = self.emit(kind);
        event.node_id = Some(id);
        event
    }
}
