//! Learning what became of the open runs: at once from the socket, and by polling where that fails.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_wasm_sdk::stamp::new_id;
use dsh_wasm_sdk::websocket::Socket;
use dsh_wasm_sdk::{Level, Result, log, task};

use super::submit::{ARRIVAL_TIME, SENDING_MS};
use super::{Phase, Tracker, Watch};
use crate::events::Event as News;
use crate::server::Event;

const RECONNECT_DELAY: Duration = Duration::from_secs(3);
/// With the server out of reach for longer, the harness may leave. Its next start collects the runs.
const PATIENCE: Duration = Duration::from_secs(30);

impl Tracker {
    pub(super) async fn poll(self: &Rc<Self>) {
        loop {
            self.has_runs().await;
            let interval = self.server.settings().poll_interval();
            let on_timer = task::timeout(interval, self.look.notified()).await.is_none();
            let open = self.open();
            let trouble = self.sweep().await.err().map(|error| error.to_string());
            for watch in &open {
                watch.hold_harness(self.server.answered_within(PATIENCE));
                watch.state.send_if_modified(|state| {
                    std::mem::replace(&mut state.trouble, trouble.clone()) != trouble
                });
                let state = watch.state.borrow();
                if on_timer && state.run.end.is_some() && state.run.is_ours() && !state.heard_end {
                    self.socket_failed.notify_waiters();
                }
            }
        }
    }

    /// Looks up each open run. The queue is read first: a job leaves it only for the history.
    pub async fn sweep(self: &Rc<Self>) -> Result<()> {
        let mut watches = self.open();
        watches.retain(|watch| !watch.state.borrow().submitting);
        if watches.is_empty() {
            return Ok(());
        }
        // The last instance may have ended with a request on its way.
        let is_early = self.started.elapsed() < ARRIVAL_TIME;
        let queue = self.server.queue().await?;
        let places: HashMap<_, _> =
            queue.iter().enumerate().map(|(place, job)| (job.prompt_id.as_str(), place)).collect();
        let mut outcome = Ok(());
        // Those that wait go first, so that none starts while its neighbour is being cancelled.
        watches.sort_by_key(|watch| {
            std::cmp::Reverse(places.get(watch.prompt_id().as_str()).copied())
        });
        for watch in watches {
            let prompt_id = watch.prompt_id();
            let done = match places.get(prompt_id.as_str()) {
                None => self.server.history(&prompt_id).await.map(|entry| {
                    if entry.is_some() || !(is_early && self.is_inherited(&watch)) {
                        self.settle(&watch, entry);
                    }
                }),
                Some(_) if watch.state.borrow().run.cancelled => {
                    self.server.cancel(&prompt_id).await
                }
                Some(&ahead) => {
                    let running = Phase::Running { node: None, step: None };
                    let phase = if queue[ahead].running {
                        running
                    } else {
                        Phase::Queued { ahead: Some(ahead) }
                    };
                    // The socket knows more about a run that has started.
                    watch.state.send_if_modified(|state| {
                        matches!(state.phase, Phase::Queued { .. })
                            && std::mem::replace(&mut state.phase, phase.clone()) != phase
                    });
                    Ok(())
                }
            };
            outcome = outcome.and(done);
        }
        Ok(outcome?)
    }

    fn is_inherited(&self, watch: &Watch) -> bool {
        let age_ms = watch.state.borrow().run.age_ms();
        (self.started.elapsed().as_millis() as u64 + 1..SENDING_MS).contains(&age_ms)
    }

    /// Keeps one socket, from the first run or page on.
    pub(super) async fn listen(self: &Rc<Self>) {
        loop {
            if self.data.events.readers() == 0 {
                task::until(self.socket_wanted.notified(), self.has_runs()).await;
            }
            let client_id = self.client_id.borrow().clone();
            let socket = match self.server.connect(&client_id).await {
                Ok(socket) => socket,
                Err(error) => {
                    log(Level::Debug, &format!("no progress socket: {error}"));
                    self.data.events.send(News::Server { connected: false });
                    task::sleep(RECONNECT_DELAY).await;
                    continue;
                }
            };
            let opened = Instant::now();
            let silent =
                task::until(self.socket_failed.notified(), self.read(&socket)).await.is_none();
            // When a socket closes, the server silences any newer one with the same id. So the id is
            // kept only for runs that need it, and then the old socket is closed first.
            if self.open().is_empty() {
                self.client_id.replace(new_id());
            } else {
                socket.close().await;
            }
            drop(socket);
            if !silent {
                task::sleep(RECONNECT_DELAY.saturating_sub(opened.elapsed())).await;
            }
        }
    }

    async fn read(self: &Rc<Self>, socket: &Socket) {
        let (events, mut running) = (&self.data.events, None);
        while let Some(event) = Event::next(socket).await {
            match event {
                Event::Queue { remaining, is_first } => {
                    if is_first {
                        events.send(News::Server { connected: true });
                    }
                    events.send(News::Queue { remaining });
                    if is_first && !self.open().is_empty() {
                        task::spawn(self.clone().catch_up());
                    }
                }
                Event::Preview { mime_type, bytes } => {
                    if let Some(prompt_id) = running.clone().filter(|_| events.readers() > 0) {
                        let url =
                            format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(bytes));
                        events.send(News::Preview { prompt_id, url });
                    }
                }
                Event::Running { prompt_id, node, step } => {
                    let Some(watch) = self.watch(&prompt_id) else { continue };
                    let (value, max) = step.map(|(value, max)| (value as u64, max as u64)).unzip();
                    let progress = News::Progress {
                        prompt_id: prompt_id.clone(),
                        node: node.clone(),
                        value,
                        max,
                    };
                    watch.state.send_modify(|state| state.phase = Phase::Running { node, step });
                    if running.replace(prompt_id.clone()) != Some(prompt_id) {
                        self.announce(&watch);
                    }
                    events.send(progress);
                }
                Event::Blocked { prompt_id, reason } => {
                    if let Some(watch) = self.watch(&prompt_id) {
                        watch
                            .state
                            .send_modify(|state| _ = state.run.rejection.get_or_insert(reason));
                    }
                }
                Event::Ended { prompt_id } => {
                    if let Some(watch) = self.watch(&prompt_id) {
                        watch.state.send_modify(|state| state.heard_end = true);
                        task::spawn(self.clone().collect(watch));
                    }
                }
            }
        }
    }

    /// A run may have ended before the socket was there, even one that is still being submitted.
    async fn catch_up(self: Rc<Self>) {
        for watch in self.open() {
            watch.until(|state| !state.submitting).await;
        }
        self.look_now();
    }

    async fn collect(self: Rc<Self>, watch: Rc<Watch>) {
        let entry = self.server.history(&watch.prompt_id()).await;
        watch.until(|state| !state.submitting).await;
        match entry {
            Ok(Some(entry)) => self.settle(&watch, Some(entry)),
            Ok(None) | Err(_) => self.look_now(),
        }
    }
}
