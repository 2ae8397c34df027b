//! What comes between a call and its result: time, crashes, cancelling, and doubt about its outcome.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{NodeStatus, Reason, Run, Status, Waits};
use crate::Fault;
use crate::kinds::{Repeat, SUCCESS};

/// What a person says of a call whose outcome is unknown.
#[derive(Clone, Debug, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Resolution {
    Retry,
    Fail,
    Output(Value),
}

impl Run {
    pub(super) fn doubt(&mut self, node: usize, cause: String) {
        let message = format!(
            "{cause} It may have had its effect, so a person must say: retry, fail, or give its output."
        );
        (self.nodes[node].error, self.nodes[node].is_in_doubt) =
            (Some(Fault::new("OUTCOME_UNKNOWN", message)), true);
        self.set(node, NodeStatus::NeedsAttention);
    }

    pub(super) fn resolve(&mut self, node: usize, resolution: Resolution) {
        let state = &mut self.nodes[node];
        if state.status != NodeStatus::NeedsAttention {
            return;
        }
        (state.is_in_doubt, state.is_begun, state.error) = (false, false, None);
        match resolution {
            Resolution::Retry => _ = self.set(node, NodeStatus::Ready),
            Resolution::Fail => self.give_up(
                node,
                Fault::new(
                    "OUTCOME_UNKNOWN",
                    "Its outcome was unknown, and a person chose to fail it.",
                ),
            ),
            Resolution::Output(output) => self.succeed(node, SUCCESS, output),
        }
    }

    /// The node's time limit runs on meanwhile.
    pub(super) fn block(&mut self, node: usize, reason: Option<Reason>) {
        let (waits, deadline) = (reason.map(Waits::Children), self.nodes[node].deadline);
        if self.nodes[node].waits != waits {
            let state = self
                .set(node, if waits.is_some() { NodeStatus::Waiting } else { NodeStatus::Running });
            (state.waits, state.deadline) = (waits, deadline);
        }
    }

    pub(super) fn interrupt(&mut self) {
        for node in
            self.active().into_iter().filter(|node| self.is_calling(*node)).collect::<Vec<_>>()
        {
            match self.plan.steps[node].repeat {
                Repeat::Unsafe => self.doubt(node, "The harness stopped during its call.".into()),
                Repeat::Safe | Repeat::Reattach => _ = self.set(node, NodeStatus::Ready),
            }
        }
    }

    pub(super) fn tick(&mut self) {
        let limit = self.head.limits.max_duration_ms;
        if self.head.active_ms >= limit {
            let message =
                format!("The run took more than {limit} ms. Raise spec.policies.maxDurationMs.");
            return self.end(Status::Failed, Some(Fault::new("POLICY_LIMIT", message)));
        }
        for node in self.active() {
            if self.nodes[node].deadline.is_some_and(|deadline| deadline <= self.head.updated_at) {
                match self.nodes[node].waits {
                    Some(Waits::Time) => self.arrive(node, Value::Null),
                    Some(Waits::Retry) => _ = self.set(node, NodeStatus::Ready),
                    _ => self.time_out(node),
                }
            }
        }
    }

    /// Children that are cut off keep their own doubts for the next attempt.
    fn time_out(&mut self, node: usize) {
        let (step, is_calling) = (&self.plan.steps[node], self.is_calling(node));
        let cause =
            format!("It did not finish within {} ms.", step.policy.timeout_ms.unwrap_or_default());
        self.aborted.extend(is_calling.then_some(node));
        if step.repeat == Repeat::Unsafe {
            return self.doubt(node, cause);
        }
        self.remember_children(node);
        self.fail(node, Fault::new("NODE_TIMEOUT", cause));
    }

    pub(super) fn end(&mut self, status: Status, error: Option<Fault>) {
        for node in self.active().into_iter().chain(self.ready.clone()) {
            if self.nodes[node].is_begun {
                self.remember_children(node);
            }
            if self.is_calling(node) {
                self.aborted.push(node);
                // A call that has not left yet never will.
                let is_sent = self.commit.calls.iter().all(|call| call.node != node);
                self.nodes[node].is_in_doubt =
                    is_sent && self.plan.steps[node].repeat == Repeat::Unsafe;
            }
            self.set(node, NodeStatus::Cancelled).ended_at = Some(self.head.updated_at);
        }
        self.commit.calls.clear();
        (self.head.status, self.head.pause_reason, self.head.error) = (status, None, error.clone());
        let kind = match status {
            Status::Completed => "run.completed",
            Status::Cancelled => "run.cancelled",
            _ => "run.failed",
        };
        self.emit(kind).error = error;
    }

    fn active(&self) -> Vec<usize> {
        self.running.iter().chain(&self.held).copied().collect()
    }
}
