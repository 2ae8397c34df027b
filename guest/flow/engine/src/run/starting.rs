//! Starting the nodes that are ready, and the run's status once nothing more can start.

use serde_json::Value;

use super::{Call, Earlier, NodeStatus, Reason, Run, Status, Waits};
use crate::kinds::{Action, Awaited};
use crate::{Fault, json};

/// So that a long chain of scripts lets other runs take a turn.
const STARTS_PER_TURN: usize = 64;

impl Run {
    pub(super) fn advance(&mut self) {
        for _ in 0..STARTS_PER_TURN {
            let Some(node) = self.next() else { break };
            self.report(None);
            self.start(node);
        }
        if self.head.status.is_final() {
            return;
        }
        if self.ready.is_empty() && self.running.is_empty() && self.held.is_empty() {
            return self.complete();
        }
        let is_busy =
            !self.running.is_empty() || !self.ready.is_empty() && self.hindrance().is_none();
        let waits = self.held.iter().map(|node| match self.nodes[*node].waits {
            Some(Waits::Children(reason)) => reason,
            Some(Waits::Decision) => Reason::Approval,
            _ => Reason::Wait,
        });
        self.report(if is_busy { None } else { waits.chain(self.hindrance()).min() });
    }

    /// When it wants [`super::Input::Tick`].
    pub fn deadline(&self) -> Option<u64> {
        let super::Head { status, updated_at, active_ms, limits, .. } = self.head;
        let left = limits.max_duration_ms.saturating_sub(active_ms);
        let own = (self.is_admitted && status == Status::Running)
            .then(|| updated_at.saturating_add(if self.next().is_some() { 0 } else { left }));
        self.running
            .iter()
            .chain(&self.held)
            .filter_map(|node| self.nodes[*node].deadline)
            .chain(own)
            .min()
    }

    fn hindrance(&self) -> Option<Reason> {
        let needs_attention =
            self.held.iter().any(|node| self.nodes[*node].status == NodeStatus::NeedsAttention);
        needs_attention.then_some(Reason::NeedsAttention).or(self.head.hold)
    }

    fn next(&self) -> Option<usize> {
        let has_room = (self.running.len() as u64) < self.head.limits.max_concurrent_nodes;
        self.ready
            .first()
            .copied()
            .filter(|_| self.is_admitted && has_room && self.hindrance().is_none())
    }

    fn report(&mut self, reason: Option<Reason>) {
        if std::mem::replace(&mut self.head.pause_reason, reason) != reason {
            self.head.status = if reason.is_some() { Status::Paused } else { Status::Running };
            self.emit(if reason.is_some() { "run.paused" } else { "run.resumed" }).reason = reason;
        }
    }

    fn start(&mut self, node: usize) {
        let (plan, now, limit) =
            (self.plan.clone(), self.head.updated_at, self.head.limits.max_node_runs);
        let (step, state) = (&plan.steps[node], &mut self.nodes[node]);
        if state.is_in_doubt {
            return self.doubt(node, "Its call in the earlier run was cut off.".into());
        }
        if !std::mem::replace(&mut state.is_begun, true) {
            (state.attempt, state.error, state.started_at) = (state.attempt + 1, None, Some(now));
            self.head.node_runs += 1;
        }
        if self.head.node_runs > limit {
            let message = format!(
                "The run needs more than {limit} node runs. Raise spec.policies.maxNodeRuns."
            );
            return self.end(Status::Failed, Some(Fault::new("POLICY_LIMIT", message)));
        }
        let timeout = step.policy.timeout_ms.map(|ms| now.saturating_add(ms));
        self.set(node, NodeStatus::Running).deadline = timeout;
        let inputs = match self.inputs_of(node) {
            Ok(inputs) => inputs,
            Err(fault) => return self.fail(node, fault),
        };
        match self.nodes[node].earlier.take() {
            Some(Earlier::Output { inputs_hash, port }) if inputs_hash == json::hash(&inputs) => {
                let output = self.outputs[node].take().unwrap_or_default();
                self.nodes[node].is_reused = true;
                return self.succeed(node, &port, output);
            }
            Some(Earlier::Output { .. }) => {}
            earlier => self.nodes[node].earlier = earlier,
        }
        match &step.action {
            Action::Pure(evaluate) => self.finish_call(node, evaluate(inputs).map_err(Into::into)),
            Action::Call(_) => {
                self.commit.calls.push(Call { node, attempt: self.nodes[node].attempt, inputs })
            }
            Action::Wait(awaited, _) => {
                let (waits, deadline) = match awaited {
                    Awaited::Delay(ms) => (Waits::Time, Some(now.saturating_add(*ms))),
                    Awaited::Signal(_) => (Waits::Signal, timeout),
                    Awaited::Decision { .. } => (Waits::Decision, timeout),
                };
                let state = self.set(node, NodeStatus::Waiting);
                (state.waits, state.deadline) = (Some(waits), deadline);
                if state.earlier.take().is_some() {
                    let payload = self.outputs[node].take();
                    self.arrive(node, payload.unwrap_or(Value::Null));
                }
            }
        }
    }

    fn complete(&mut self) {
        let checked = self.bind(&self.plan.outputs).and_then(|outputs| {
            let unfit = |problems| {
                Fault::new(
                    "OUTPUT_INVALID",
                    format!("The outputs do not fit outputSchema: {problems}."),
                )
            };
            self.plan.output_schema.check(&outputs).map_err(unfit)?;
            self.check_size(&outputs, None)
        });
        self.end(if checked.is_ok() { Status::Completed } else { Status::Failed }, checked.err());
    }
}
