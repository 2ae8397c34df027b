//! A call that waits for a run, and meanwhile puts the run's questions to its user.

use std::time::Duration;

use dsh_wasm_sdk::{Call, Decision, Principal, Result, stamp, task};
use flow_engine::run::{Input, Reason, Status};

use crate::Flow;
use crate::runner::{Watcher, next};
use crate::views::{Approval, Overview};

/// A pause that ends by itself this soon is waited out.
const SHORT_PAUSE: Duration = Duration::from_secs(30);
const MAX_SHOWN_BYTES: usize = 4000;

pub struct Waiter<'a> {
    pub flow: &'a Flow,
    pub call: &'a Call,
    /// With an owner it asks, and cancelling the call cancels the run. Without one it only watches.
    pub owner: Option<&'a Principal>,
}

impl Waiter<'_> {
    pub async fn wait(&self, mut now: Overview) -> Result<Overview> {
        let (Self { flow, call, .. }, id, mut asker) =
            (self, now.result.run_id.clone(), self.owner);
        if now.result.status.is_final() {
            return Ok(now);
        }
        let Some(mut watcher) = flow.runner.watch(&id) else { return flow.overview(&id).await };
        now = flow.overview(&id).await?;
        loop {
            if let Some((owner, approval)) = asker.zip(now.approvals.first()) {
                match task::until(
                    self.withdrawn(watcher.clone(), approval),
                    call.approve(&question(approval)),
                )
                .await
                {
                    Some(decision @ (Decision::Allowed | Decision::Rejected)) => {
                        // The page may have been first.
                        let _ = flow
                            .decide(owner, &id, &approval.token, decision == Decision::Allowed)
                            .await;
                    }
                    Some(Decision::Cancelled) => return flow.overview(&id).await,
                    Some(Decision::Unavailable | Decision::Waived) => asker = None,
                    None => {}
                }
                now = flow.overview(&id).await?;
                continue;
            }
            let soon = stamp::now_ms() + SHORT_PAUSE.min(call.time_left()).as_millis() as u64;
            let is_short = now.result.pause_reason == Some(Reason::Wait)
                && now.wakes_at.is_some_and(|at| at < soon);
            if now.result.status != Status::Running && !is_short {
                return Ok(now);
            }
            call.progress(now.node_runs as f64, None, &now.result.template_id);
            now = match task::until(
                call.cancelled(),
                task::timeout(call.time_left(), next(&mut watcher)),
            )
            .await
            {
                Some(Some(Some(overview))) => flow.runner.with_children(overview?),
                None if self.owner.is_some() => {
                    return flow.carry_out(&id, vec![(id.clone(), Input::Cancel)]).await;
                }
                _ => return flow.overview(&id).await,
            };
        }
    }

    /// Returns once the run no longer asks this.
    async fn withdrawn(&self, mut watcher: Watcher, approval: &Approval) {
        while let Some(Ok(overview)) = next(&mut watcher).await
            && self
                .flow
                .runner
                .with_children(overview)
                .approvals
                .iter()
                .any(|it| it.token == approval.token)
        {}
    }
}

fn question(Approval { action, reason, inputs, .. }: &Approval) -> String {
    let lines =
        inputs.as_object().into_iter().flatten().map(|(name, value)| format!("\n{name}: {value}"));
    let mut shown: String = lines.collect();
    if shown.len() > MAX_SHOWN_BYTES {
        shown = format!(
            "{}… The run's page has the rest.",
            &shown[..shown.floor_char_boundary(MAX_SHOWN_BYTES)]
        );
    }
    format!("{reason} ({action}){shown}")
}
