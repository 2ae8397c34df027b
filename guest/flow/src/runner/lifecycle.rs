//! Taking up stored runs, keeping their time, pruning old ones, and stopping.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Level, Result, log, stamp, task};
use flow_engine::run::{Input, Reason};

use super::Runner;
use crate::library::Library;
use crate::records::{self, Context};

/// For calls in flight. The harness allows three seconds in all.
const STOP_GRACE: Duration = Duration::from_secs(2);
const DAY: Duration = Duration::from_secs(86_400);
/// Timers stand still while the machine sleeps.
const LONGEST_SLEEP_MS: u64 = 60_000;

impl Runner {
    /// Returns once the recovered runs are committed, so that no reader sees them as they were left.
    pub async fn start(library: Rc<Library>) -> Rc<Self> {
        let (state, has_changes, has_earlier_deadline) = Default::default();
        let runner = Rc::new(Self { library, state, has_changes, has_earlier_deadline });
        // A store that cannot be opened says so at each use.
        let mut unfinished: Vec<_> = records::unfinished(&runner.library.store).unwrap_or_default();
        while let Some(id) = unfinished.pop() {
            if let Err(error) = runner.recover(&id) {
                runner.state.borrow_mut().problems.push(error.to_string());
            }
        }
        runner.state.borrow_mut().queue.make_contiguous().sort();
        runner.hold_job();
        task::spawn(runner.clone().keep_committing());
        task::spawn(runner.clone().keep_time());
        task::spawn(runner.clone().keep_pruning());
        while !runner.state.borrow().is_stuck
            && runner
                .state
                .borrow()
                .live
                .values()
                .any(|it| it.shown.borrow().is_none() && it.unstored.is_none())
        {
            task::pause().await;
        }
        runner
    }

    fn recover(&self, id: &str) -> Result<()> {
        let (library, now) = (&self.library, stamp::now_ms());
        if self.watch(id).is_some() {
            return Ok(());
        }
        let Some(context) = records::context(&library.store, id)? else { return Ok(()) };
        context.parent.as_ref().map(|(parent, _)| self.recover(parent)).transpose()?;
        let mut run = records::load(library, id, &context)?;
        run.apply(Input::Interrupted, now);
        let may_go_on = library.settings().auto_recover
            && crate::runs::check_ceilings(run.plan(), library).is_ok();
        match run.head().hold {
            _ if !may_go_on => run.apply(Input::Pause(Reason::Shutdown), now),
            Some(Reason::Shutdown) => run.apply(Input::Resume, now),
            _ => Vec::new(),
        };
        self.add(run, context, None);
        Ok(())
    }

    pub(super) async fn resume_with_owner(self: Rc<Self>, id: String, context: Rc<Context>) {
        let Some(mut watcher) = self.watch(&id) else { return };
        let ended = async { while watcher.changed().await.is_ok() {} };
        task::until(ended, context.owner.arrived()).await;
        self.state.borrow_mut().live.entry(id.clone()).and_modify(|live| live.awaits_owner = false);
        if self.inspect(&id, |run, _| run.head().hold) == Some(Some(Reason::OwnerUnavailable)) {
            self.feed(&id, Input::Resume);
        }
    }

    async fn keep_time(self: Rc<Self>) {
        loop {
            let now = stamp::now_ms();
            let due: Vec<_> = self
                .state
                .borrow()
                .deadlines
                .iter()
                .take_while(|it| it.0 <= now)
                .cloned()
                .collect();
            due.iter().for_each(|(_, id)| self.feed(id, Input::Tick));
            let left = self
                .state
                .borrow()
                .deadlines
                .first()
                .map_or(u64::MAX, |(at, _)| at.saturating_sub(now));
            task::timeout(
                Duration::from_millis(left.clamp(1, LONGEST_SLEEP_MS)),
                self.has_earlier_deadline.notified(),
            )
            .await;
        }
    }

    async fn keep_pruning(self: Rc<Self>) {
        loop {
            let cutoff = stamp::now_ms()
                .saturating_sub(self.library.settings().retention_days * DAY.as_millis() as u64);
            let needed = self
                .state
                .borrow()
                .live
                .values()
                .flat_map(|live| live.run.earlier_runs().map(|id| records::root_of(id).into()))
                .collect();
            match records::prune(&self.library.store, cutoff, &needed)
                .inspect_err(|it| log(Level::Warn, &it.to_string()))
            {
                Ok(true) => task::sleep(Duration::from_millis(100)).await,
                _ => task::sleep(DAY).await,
            }
        }
    }

    /// Every run pauses, and whoever waits for one gets an answer.
    pub async fn stop(self: &Rc<Self>) {
        let ids = || self.state.borrow().live.keys().cloned().collect::<Vec<_>>();
        ids().iter().for_each(|id| self.feed(id, Input::Pause(Reason::Shutdown)));
        let is_busy = || {
            self.state
                .borrow()
                .live
                .values()
                .any(|it| !it.is_queued && it.run.head().pause_reason.is_none())
        };
        task::timeout(STOP_GRACE, async {
            while is_busy() {
                task::sleep(Duration::from_millis(5)).await
            }
        })
        .await;

        let calls: Vec<_> =
            self.state.borrow_mut().live.values_mut().flat_map(|live| live.calls.drain()).collect();
        calls.iter().for_each(|(_, attempt)| attempt.abandon());
        for id in ids() {
            self.feed(&id, Input::Pause(Reason::Shutdown));
            self.feed(&id, Input::Interrupted);
        }
        // What follows a batch that is not on disk cannot be stored either.
        if !self.state.borrow().is_stuck {
            let batch = self.gather();
            self.write(&batch).map(|()| self.announce(batch)).unwrap_or_default();
        }
        *self.state.borrow_mut() = super::State { is_stopped: true, ..Default::default() };
    }
}
