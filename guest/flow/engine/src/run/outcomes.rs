//! How a node ends, and what that means for its edges.

use serde_json::{Value, json};

use super::{Earlier, EdgeState, NodeStatus, Reason, Run, Status, Waits};
use crate::kinds::{Action, Awaited, Done, ERROR, Repeat, Stop};
use crate::template::OnError;
use crate::{Fault, json};

impl Run {
    pub(super) fn finish_call(&mut self, node: usize, outcome: Result<Done, Stop>) {
        match outcome {
            Ok(Done { port, output }) => self.succeed(node, port, output),
            Err(Stop::Failed(fault)) => {
                self.remember_children(node);
                self.fail(node, fault);
            }
            Err(Stop::Unknown(cause)) if self.plan.steps[node].repeat == Repeat::Safe => {
                self.fail(node, Fault::new("CALL_LOST", cause))
            }
            Err(Stop::Unknown(cause)) => self.doubt(node, cause),
            Err(Stop::OwnerAbsent) => {
                self.head.hold.get_or_insert(Reason::OwnerUnavailable);
                self.set(node, NodeStatus::Ready);
            }
        }
    }

    /// So that another attempt does not repeat what this one's children have done.
    pub(super) fn remember_children(&mut self, node: usize) {
        if self.plan.steps[node].repeat == Repeat::Reattach {
            let state = &mut self.nodes[node];
            state.earlier =
                Some(Earlier::Children { run_id: self.head.id.clone(), attempt: state.attempt });
        }
    }

    pub(super) fn arrive(&mut self, node: usize, value: Value) {
        if let (Action::Wait(_, finish), Some(Waits::Time | Waits::Signal | Waits::Decision)) =
            (&self.plan.steps[node].action, self.nodes[node].waits)
        {
            self.finish_call(node, Ok(finish(value)));
        }
    }

    /// The unfinished nodes that wait for this signal, or will.
    pub fn listeners(&self, name: &str) -> Vec<usize> {
        let listens = |node: &usize| {
            matches!(&self.plan.steps[*node].action, Action::Wait(Awaited::Signal(it), _) if it == name)
                && matches!(
                    self.nodes[*node].status,
                    NodeStatus::Pending | NodeStatus::Ready | NodeStatus::Waiting
                )
        };
        (0..self.nodes.len()).filter(listens).collect()
    }

    pub(super) fn signal(&mut self, name: &str, payload: &Value) {
        for node in self.listeners(name) {
            if self.nodes[node].waits == Some(Waits::Signal) {
                self.arrive(node, payload.clone());
            } else {
                self.hold_earlier(node, Earlier::Signal, Some(payload.clone()));
            }
        }
    }

    pub(super) fn hold_earlier(&mut self, node: usize, earlier: Earlier, value: Option<Value>) {
        self.commit.nodes.insert(node);
        self.commit.outputs.extend(value.as_ref().map(|_| node));
        (self.nodes[node].earlier, self.outputs[node]) = (Some(earlier), value);
    }

    pub fn check_output(&self, node: usize, output: &Value) -> Result<(), Fault> {
        let step = &self.plan.steps[node];
        let unfit = |problems| {
            Fault::new(
                "NODE_OUTPUT_EXPECTATION_FAILED",
                format!("The output is not as expected: {problems}."),
            )
        };
        step.output_schemas.iter().try_for_each(|schema| schema.check(output)).map_err(unfit)?;
        self.check_size(output, step.max_bytes)
    }

    pub fn check_size(&self, output: &Value, own_limit: Option<u64>) -> Result<(), Fault> {
        let (size, limit) = (
            output.to_string().len() as u64,
            self.head.limits.max_output_bytes.min(own_limit.unwrap_or(u64::MAX)),
        );
        let message = match json::depth(output) {
            _ if size > limit => format!(
                "The output has {size} bytes, and the limit is {limit}. Raise expects.maxBytes or maxOutputBytes."
            ),
            depth if depth > json::MAX_DEPTH => {
                format!("The output is nested more than {} times.", json::MAX_DEPTH)
            }
            _ => return Ok(()),
        };
        Err(Fault::new("OUTPUT_TOO_LARGE", message))
    }

    pub(super) fn succeed(&mut self, node: usize, port: &str, output: Value) {
        match self.check_output(node, &output) {
            Ok(()) => {
                (self.nodes[node].error, self.nodes[node].earlier) = (None, None);
                self.leave(node, NodeStatus::Succeeded, port, output);
            }
            Err(fault) => {
                (self.nodes[node].is_reused, self.nodes[node].earlier) = (false, None);
                self.fail(node, fault);
            }
        }
    }

    /// It is tried again if its policy says so.
    pub(super) fn fail(&mut self, node: usize, fault: Fault) {
        let (plan, attempt, now) =
            (self.plan.clone(), self.nodes[node].attempt, self.head.updated_at);
        let retry = plan.steps[node].policy.retry.as_ref().filter(|it| attempt < it.max_attempts);
        let Some(retry) =
            retry.filter(|it| it.on.as_ref().is_none_or(|codes| codes.contains(&fault.code)))
        else {
            return self.give_up(node, fault);
        };
        self.nodes[node].error = Some(fault);
        let backoff = retry.backoff_ms.unwrap_or(1000).saturating_mul(1 << (attempt - 1));
        let state = self.set(node, NodeStatus::Waiting);
        (state.waits, state.deadline, state.is_begun) =
            (Some(Waits::Retry), Some(now.saturating_add(backoff)), false);
    }

    pub(super) fn give_up(&mut self, node: usize, fault: Fault) {
        self.nodes[node].error = Some(fault.clone());
        if self.plan.steps[node].policy.on_error == OnError::Port {
            return self.leave(node, NodeStatus::Failed, ERROR, json!({"error": fault}));
        }
        self.set(node, NodeStatus::Failed).ended_at = Some(self.head.updated_at);
        self.end(
            Status::Failed,
            Some(Fault { node_id: Some(self.plan.steps[node].id.clone()), ..fault }),
        );
    }

    /// Takes the edges of one port, and skips whatever no taken edge can reach any more.
    fn leave(&mut self, node: usize, status: NodeStatus, port: &str, output: Value) {
        let (plan, now) = (self.plan.clone(), self.head.updated_at);
        let state = self.set(node, status);
        (state.port, state.ended_at, state.is_begun) = (Some(port.into()), Some(now), false);
        self.outputs[node] = Some(output);
        self.commit.outputs.insert(node);

        let mut decided = vec![node];
        while let Some(source) = decided.pop() {
            for &edge in &plan.graph.outgoing[source] {
                let wire = &plan.graph.wires[edge];
                let kind =
                    if self.edge(edge) == EdgeState::Taken { "edge.taken" } else { "edge.skipped" };
                self.emit(kind).edge_id = Some(wire.id.clone());
                self.unknown_edges[wire.target] -= 1;
                if self.unknown_edges[wire.target] == 0 {
                    let is_reached = plan.graph.incoming[wire.target]
                        .iter()
                        .any(|it| self.edge(*it) == EdgeState::Taken);
                    self.set(
                        wire.target,
                        if is_reached { NodeStatus::Ready } else { NodeStatus::Skipped },
                    );
                    decided.extend((!is_reached).then_some(wire.target));
                }
            }
        }
    }
}
