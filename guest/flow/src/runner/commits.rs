//! One transaction for all that has changed. Calls leave, and watchers hear, only after it.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Job, Result, task};
use flow_engine::run::{Call, Input, Reason, Status, Waits};

use super::{Runner, State};
use crate::records::Rows;
use crate::views::{News, Overview};

const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Batch {
    rows: Rows,
    runs: Vec<(Overview, Vec<Call>)>,
}

impl Runner {
    pub(super) async fn keep_committing(self: Rc<Self>) {
        loop {
            self.has_changes.notified().await;
            // Each run that is running has a deadline. A parent and its one child have nothing to share.
            if self.state.borrow().deadlines.len() + self.state.borrow().queue.len() > 2 {
                // The others' results are about to arrive, and can share this commit.
                task::pause().await;
            }
            let batch = self.gather();
            while self.write(&batch).is_err() {
                task::sleep(RETRY_AFTER).await;
                if self.state.borrow().is_stopped {
                    return;
                }
            }
            self.announce(batch);
        }
    }

    pub(super) fn gather(&self) -> Batch {
        self.settle();
        let mut batch = Batch::default();
        let State { live, changed, .. } = &mut *self.state.borrow_mut();
        for id in std::mem::take(changed) {
            let Some(live) = live.get_mut(&id) else { continue };
            let (commit, unstored) = (live.run.take_commit(), live.unstored.take());
            unstored.as_ref().inspect(|template| {
                batch.rows.add_start(&live.run, &live.context, template.as_ref())
            });
            batch.rows.add_commit(&live.run, &commit, unstored.is_some());
            batch.runs.push((
                Overview::of(&live.run).with_approvals(&live.run, &live.context),
                commit.calls,
            ));
        }
        batch
    }

    /// Pauses or resumes the containers whose children have, and gives waiting runs their turn.
    fn settle(&self) {
        let mut unsettled: Vec<_> = self.state.borrow().changed.iter().cloned().collect();
        while let Some(id) =
            unsettled.pop().or_else(|| self.next_turn().inspect(|id| self.feed(id, Input::Admit)))
        {
            let parent = self.inspect(&id, |_, context| context.parent.clone()).flatten();
            for id in [id].into_iter().chain(parent.map(|(id, _)| id)) {
                for input in self.blockings(&id) {
                    self.feed(&id, input);
                    unsettled.push(id.clone());
                }
            }
        }
    }

    fn blockings(&self, id: &str) -> Vec<Input> {
        let state = self.state.borrow();
        let Some(live) = state.live.get(id) else { return Vec::new() };
        let changes =
            live.children.iter().filter(|(node, _)| live.run.is_calling(**node)).filter_map(
                |(node, children)| {
                    let reasons =
                        children.iter().map(|child| state.live.get(child)?.run.head().pause_reason);
                    let reason =
                        reasons.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().min());
                    (live.run.nodes()[*node].waits != reason.map(Waits::Children))
                        .then_some(Input::Blocked(*node, reason))
                },
            );
        changes.collect()
    }

    fn next_turn(&self) -> Option<String> {
        let State { live, queue, active, .. } = &mut *self.state.borrow_mut();
        let id = queue.pop_front_if(|_| active.len() < self.library.settings().max_active_runs)?;
        live.entry(id.clone()).and_modify(|live| live.is_queued = false);
        Some(id)
    }

    pub(super) fn write(&self, batch: &Batch) -> Result<()> {
        if batch.runs.is_empty() {
            return Ok(());
        }
        let written = batch.rows.write(&self.library.store);
        self.state.borrow_mut().is_stuck = written.is_err();
        written.inspect_err(|error| {
            for (id, live) in &self.state.borrow().live {
                let message = format!(
                    "{error} The run {id} does nothing until it can be stored, and then goes on."
                );
                live.shown.send_replace(Some(Err(dsh_wasm_sdk::Error::new(message))));
            }
        })
    }

    pub(super) fn announce(self: &Rc<Self>, batch: Batch) {
        for (overview, calls) in batch.runs {
            let id = overview.result.run_id.clone();
            self.show(&id, overview);
            calls.into_iter().for_each(|call| self.dispatch(&id, call));
        }
        self.hold_job();
    }

    pub(super) fn hold_job(&self) {
        let State { deadlines, queue, changed, job, .. } = &mut *self.state.borrow_mut();
        // Each run that is running has a deadline.
        if deadlines.is_empty() && queue.is_empty() && changed.is_empty() {
            job.take();
        } else {
            job.get_or_insert_with(|| Job::new("workflows that are running"));
        }
    }

    fn show(self: &Rc<Self>, id: &str, overview: Overview) {
        let mut state = self.state.borrow_mut();
        let Some(live) = state.live.get_mut(id) else { return };
        let (context, status) =
            (live.context.clone(), (overview.result.status, overview.result.pause_reason));
        let needs_person =
            |it: &Overview| !it.approvals.is_empty() || !it.result.needs_attention.is_empty();
        let is_asking = needs_person(&overview);
        let before = live.shown.send_replace(Some(Ok(overview))).and_then(Result::ok);
        if context.parent.is_none()
            && before.as_ref().map(|it| (it.result.status, it.result.pause_reason)) != Some(status)
        {
            self.library.news.send(News::Run { run_id: id.into(), status: status.0 });
        }
        if live.run.head().hold == Some(Reason::OwnerUnavailable)
            && !std::mem::replace(&mut live.awaits_owner, true)
        {
            task::spawn(self.clone().resume_with_owner(id.into(), context.clone()));
        }
        if !matches!(status.0, Status::Running | Status::Paused) {
            state.live.remove(id);
        }
        let mut above = context
            .parent
            .as_ref()
            .filter(|_| is_asking || before.as_ref().is_some_and(needs_person));
        while let Some(parent) = above.and_then(|(id, _)| state.live.get(id)) {
            parent.shown.send_modify(|_| {});
            above = parent.context.parent.as_ref();
        }
    }
}
