//! The open runs of one server: finding, cancelling and settling them.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use comfyui_graph::Prompt;
use dsh_wasm_sdk::stamp::{new_id, now_ms};
use dsh_wasm_sdk::{Error, Level, Result, bail, log, task};

use tokio::sync::{Notify, watch};

use super::{Brief, Records, Run, Watch};
use crate::assets::Assets;
use crate::data::Data;
use crate::events::Event;
use crate::media::File;
use crate::server::{End, Entry, Server, Status};

/// An end is stored this much later, after its caller has been answered. A crash in between loses
/// nothing: the run is still recorded as open, and is collected again.
const STORE_DELAY: Duration = Duration::from_millis(25);

const MAX_DELIVERED: usize = 1000;

pub struct Tracker {
    pub server: Rc<Server>,
    pub(super) data: Rc<Data>,
    pub(super) records: Records,
    pub(super) assets: Assets,
    /// The newest links and copies that callers were given, with their files.
    delivered: RefCell<VecDeque<(String, File)>>,
    pub(super) client_id: RefCell<String>,
    /// Runs stay here until their end is stored.
    pub(super) watches: watch::Sender<HashMap<String, Rc<Watch>>>,
    pub(super) look: Notify,
    pub(super) socket_wanted: Notify,
    pub(super) socket_failed: Notify,
    pub(super) started: Instant,
    closed: watch::Sender<bool>,
}

impl Tracker {
    /// Takes up the recorded runs of this server that have no end yet.
    pub fn start(server: Rc<Server>, data: Rc<Data>) -> Rc<Self> {
        let (records, assets) = (Records::new(data.clone()), Assets::new(data.clone()));
        // A store that cannot be read says so to whoever needs it.
        let mut runs = records.open_runs().unwrap_or_default();
        runs.retain(|run| run.is_from(&server.address));
        // With their socket's id, their progress reaches us again.
        let client_id =
            runs.iter().filter_map(|run| run.client_id.clone()).find(|id| !id.is_empty());
        let (watches, look, socket_wanted, socket_failed, closed, delivered) = Default::default();
        let tracker = Rc::new(Self {
            server,
            data,
            records,
            assets,
            delivered,
            client_id: client_id.unwrap_or_else(new_id).into(),
            watches,
            look,
            socket_wanted,
            socket_failed,
            started: Instant::now(),
            closed,
        });
        for run in runs {
            let prompt = tracker.records.prompt(&run.prompt_id).ok().flatten().unwrap_or_default();
            tracker.follow(Watch::new(run, prompt, false));
            tracker.look_now();
        }
        let running = tracker.clone();
        task::spawn(async move {
            let mut closed = running.closed.subscribe();
            let following = futures::future::join(running.poll(), running.listen());
            task::until(closed.wait_for(|closed| *closed), following).await;
        });
        tracker
    }

    /// Stores what is left and answers those who wait. The runs go on, and stay recorded as open.
    pub fn close(&self) {
        self.closed.send_replace(true);
        for watch in self.watches.send_replace(HashMap::new()).into_values() {
            if watch.state.borrow().run.end.is_some() {
                self.store(&watch);
                continue;
            }
            let (prompt_id, address) = (watch.prompt_id(), &self.server.address);
            let reason = format!(
                "The plugin stopped or its settings changed. Job {prompt_id} goes on at {address}: \
                 call comfyui_job with action wait while comfyui.baseUrl is that address."
            );
            watch.state.send_modify(|state| state.dropped = Some(reason));
            watch.hold_harness(false);
        }
    }

    /// Opens the socket ahead of a run.
    pub fn warm_up(&self) {
        self.socket_wanted.notify_one();
    }

    pub fn note_delivery(&self, place: &str, file: &File) {
        let mut delivered = self.delivered.borrow_mut();
        delivered.truncate(MAX_DELIVERED - 1);
        delivered.push_front((place.into(), file.clone()));
    }

    pub fn delivered(&self, place: &str) -> Option<File> {
        self.delivered
            .borrow()
            .iter()
            .find(|(known, _)| known == place)
            .map(|(_, file)| file.clone())
    }

    pub fn watch(&self, prompt_id: &str) -> Option<Rc<Watch>> {
        self.watches.borrow().get(prompt_id).cloned()
    }

    /// What is known here about a run. An end is in memory before it is stored.
    pub fn run(&self, prompt_id: &str) -> Result<Option<Run>> {
        match self.watch(prompt_id) {
            Some(watch) => Ok(Some(watch.state.borrow().run.clone())),
            None => self.records.run(prompt_id),
        }
    }

    /// A run of ours, or any job that the server knows.
    pub async fn find(&self, prompt_id: &str) -> Result<Rc<Watch>> {
        if let Some(watch) = self.watch(prompt_id) {
            return Ok(watch);
        }
        let address = &self.server.address;
        if let Some(run) = self.records.run(prompt_id)? {
            if !run.is_from(address) {
                bail!(
                    "Job {prompt_id} was sent to {}, and comfyui.baseUrl is now {address}. Set it back to reach the job.",
                    run.server
                );
            }
            let (open, watch) = (run.end.is_none(), Watch::new(run, Prompt::default(), false));
            return Ok(if open { self.follow(watch) } else { watch });
        }
        let mut run = Run { prompt_id: prompt_id.into(), queued_at_ms: now_ms(), ..Run::default() };
        if self.server.queue().await?.iter().any(|job| job.prompt_id == prompt_id) {
            return Ok(self.follow(Watch::new(run, Prompt::default(), false)));
        }
        match self.server.history(prompt_id).await? {
            Some(entry) => run.end = Some(entry.end()),
            None => bail!(
                "There is no job {prompt_id}, here or at {address}. The action queue lists the current ones, and comfyui_media the past ones."
            ),
        }
        Ok(Watch::new(run, Prompt::default(), false))
    }

    /// Asks the server to stop runs of ours. Polling asks again for as long as one is in the queue.
    pub async fn cancel(self: &Rc<Self>, watches: &[&Watch]) -> Result<()> {
        let open: Vec<_> = watches.iter().filter(|watch| !watch.state.borrow().is_over()).collect();
        if let Some(other) = open.iter().find(|watch| !watch.state.borrow().run.is_ours()) {
            bail!(
                "Job {} was not started from here, so it is left alone. Cancel it in ComfyUI.",
                other.prompt_id()
            );
        }
        open.iter().for_each(|watch| self.mark_cancelled(watch));
        if open.iter().any(|watch| !watch.state.borrow().submitting) {
            self.sweep().await?;
            self.look_now();
        }
        Ok(())
    }

    /// A job that is cancelled while it waits leaves no trace, so the reason is stored first.
    pub fn mark_cancelled(&self, watch: &Watch) {
        watch.state.send_modify(|state| state.run.cancelled = true);
        self.store(watch);
    }

    pub fn brief(&self, prompt_id: &str) -> Brief {
        let run = self.run(prompt_id).ok().flatten().filter(Run::is_ours);
        let name = run
            .map(|run| Some(run.name))
            .or_else(|| Some(self.assets.get(prompt_id).ok()??.workflow_name));
        let progress = self.watch(prompt_id).and_then(|watch| watch.state.borrow().progress());
        Brief {
            prompt_id: prompt_id.into(),
            ours: name.is_some(),
            workflow_name: name.flatten(),
            progress,
        }
    }

    pub fn look_now(&self) {
        self.look.notify_one();
    }

    /// Those that have no end yet.
    pub fn open(&self) -> Vec<Rc<Watch>> {
        self.watches
            .borrow()
            .values()
            .filter(|watch| !watch.state.borrow().is_over())
            .cloned()
            .collect()
    }

    pub(super) async fn has_runs(&self) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.watches.subscribe().wait_for(|watches| !watches.is_empty()).await;
    }

    pub(super) fn follow(&self, watch: Rc<Watch>) -> Rc<Watch> {
        let mut followed = watch.clone();
        self.watches.send_modify(|watches| {
            followed = watches.entry(watch.prompt_id()).or_insert(watch).clone()
        });
        followed.hold_harness(true);
        if *self.closed.borrow() {
            self.close();
        }
        followed
    }

    /// For a server that gave the run an id of its own.
    pub(super) fn rename(&self, watch: &Rc<Watch>, prompt_id: &str) {
        let ours = watch.prompt_id();
        self.forget(&ours);
        watch.state.send_modify(|state| state.run.prompt_id = prompt_id.into());
        report(
            self.records
                .add(&watch.state.borrow().run, &watch.prompt)
                .and_then(|()| self.records.remove(&ours)),
        );
        self.follow(watch.clone());
        self.look_now();
    }

    /// For a run that never got into the queue.
    pub(super) fn discard(&self, watch: &Watch, reason: &Error) {
        report(self.records.remove(&watch.prompt_id()));
        self.forget(&watch.prompt_id());
        watch.state.send_modify(|state| {
            (state.dropped, state.submitting) = (Some(reason.to_string()), false)
        });
        watch.hold_harness(false);
    }

    /// Ends a run with its history entry, or with none if the server has no trace of it.
    pub(super) fn settle(self: &Rc<Self>, watch: &Rc<Watch>, entry: Option<Entry>) {
        if watch.state.borrow().is_over() {
            return;
        }
        watch.state.send_modify(|state| {
            let run = &mut state.run;
            let status = if run.cancelled { Status::Interrupted } else { Status::Lost };
            let mut end = entry.as_ref().map_or(End { status, ..End::default() }, Entry::end);
            end.elapsed_ms.get_or_insert(run.age_ms());
            // Where the answer that named the dropped outputs was lost, history still shows them.
            if let Some(accepted) = entry.as_ref().and_then(Entry::accepted_outputs)
                && let Some(dropped) =
                    run.outputs.iter().find(|id| !accepted.contains(&id.as_str()))
            {
                run.rejection.get_or_insert(format!(
                    "ComfyUI refused output node {dropped} and ran the rest. Its log says why."
                ));
            }
            if end.status == Status::Completed && run.rejection.is_some() {
                end.status = Status::Partial;
            }
            run.end = Some(end);
        });
        watch.hold_harness(false);
        self.announce(watch);
        let (tracker, watch) = (self.clone(), watch.clone());
        task::spawn(async move {
            task::sleep(STORE_DELAY).await;
            tracker.file(&watch).await;
        });
    }

    /// Tells pages where a run stands.
    pub(super) fn announce(&self, watch: &Watch) {
        let state = watch.state.borrow();
        let (run, error) = (&state.run, state.run.end.as_ref().and_then(|end| end.error.as_ref()));
        self.data.events.send(Event::Run {
            prompt_id: run.prompt_id.clone(),
            workflow_id: run.workflow_id.clone(),
            workflow_name: run.name.clone(),
            status: state.status(),
            error: error.cloned(),
        });
    }

    /// Whether it was still there.
    pub(super) fn forget(&self, prompt_id: &str) -> bool {
        self.watches.send_if_modified(|watches| watches.remove(prompt_id).is_some())
    }
}

/// The run is in the server's hands by now, so a full disk must not fail it.
pub(super) fn report(stored: Result<()>) {
    if let Err(error) = stored {
        log(Level::Error, &format!("cannot store a run: {error}"));
    }
}
