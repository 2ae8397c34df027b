//! A turn is one message and its reply: a log of events that readers follow, rejoin or stop.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::events::{self, Log, frame};
use dsh_wasm_sdk::http::{Response, StatusCode};
use dsh_wasm_sdk::{Error, Job, Result, stamp, task};
use futures::FutureExt;
use futures::future::{join_all, select_all};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::settings::Settings;
use crate::views::Stopped;

const MAX_LOG_BYTES: usize = 16 << 20;
/// Those that have ended, for readers that come back.
const MAX_ENDED: usize = 8;
const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Turns(RefCell<Vec<Rc<Turn>>>);

pub struct Turn {
    pub id: String,
    log: Log,
    /// The conversations that it has to itself.
    claims: RefCell<Vec<String>>,
    /// How many readers it has had. A tool's turn has none, and needs none.
    joins: Cell<u32>,
    stop: watch::Sender<Option<Stopped>>,
    outcome: watch::Sender<Option<Result<Value>>>,
}

/// The turn ends when this is dropped.
pub struct Running {
    turn: Rc<Turn>,
    turns: Rc<Turns>,
    _job: Job,
}

impl Turns {
    pub fn begin(self: &Rc<Self>, settings: &Settings, claim: Option<String>) -> Result<Running> {
        claim.iter().try_for_each(|it| self.check_free(it))?;
        let running = self.running().len();
        if running >= settings.max_concurrent_turns {
            let message = format!(
                "{running} replies are running. Wait for one, or raise wb-chat.maxConcurrentTurns."
            );
            return Err(Error::with_status(StatusCode::TOO_MANY_REQUESTS, message));
        }
        let turn = Rc::new(Turn {
            id: stamp::new_id(),
            log: Log::after(0, usize::MAX, MAX_LOG_BYTES),
            claims: Vec::from_iter(claim).into(),
            joins: Cell::new(0),
            stop: watch::Sender::new(None),
            outcome: watch::Sender::new(None),
        });
        self.0.borrow_mut().push(turn.clone());
        Ok(Running { turn, turns: self.clone(), _job: Job::new("a reply of CodeBuddy") })
    }

    pub fn check_free(&self, claim: &str) -> Result<()> {
        match self.running().iter().find(|turn| turn.holds(claim)) {
            Some(turn) => Err(Error::conflict(format!(
                "A reply is still running in {claim}. Wait for it, or stop the turn {}.",
                turn.id
            ))),
            None => Ok(()),
        }
    }

    pub fn find(&self, id: &str) -> Result<Rc<Turn>> {
        let found = self.0.borrow().iter().find(|turn| turn.id == id).cloned();
        found.ok_or_else(|| {
            Error::not_found("There is no such turn any more. Send the message again.")
        })
    }

    /// Returns when their processes are gone.
    pub async fn end_all(&self) {
        join_all(self.running().iter().map(|turn| turn.stop(Stopped::Unload))).await;
    }

    fn running(&self) -> Vec<Rc<Turn>> {
        self.0.borrow().iter().filter(|turn| turn.is_running()).cloned().collect()
    }
}

impl Turn {
    pub fn send(&self, event: impl Serialize) {
        let event = json!(event);
        self.log.send(event["type"].as_str().unwrap_or_default(), &event);
    }

    pub fn stream(&self, after: u64) -> Result<Response> {
        self.joins.set(self.joins.get() + 1);
        let gap = |_| {
            frame(
                "error",
                json!({"type": "error", "message": "Part of this reply is no longer kept."}),
            )
        };
        events::respond_as(
            "text/event-stream",
            (": ping\n\n", HEARTBEAT),
            self.log.follow(Some(after), gap),
        )
    }

    /// Returns when it has ended.
    pub async fn stop(&self, why: Stopped) {
        self.stop.send_replace(Some(why));
        drop(self.outcome().await);
    }

    pub async fn outcome(&self) -> Result<Value> {
        let mut outcome = self.outcome.subscribe();
        outcome.wait_for(Option::is_some).await?.clone().expect("it was waited for")
    }

    fn is_running(&self) -> bool {
        self.outcome.borrow().is_none()
    }

    fn holds(&self, claim: &str) -> bool {
        self.claims.borrow().iter().any(|it| it == claim)
    }
}

impl Running {
    pub fn turn(&self) -> Rc<Turn> {
        self.turn.clone()
    }

    pub fn claim(&self, claim: String) -> Result<()> {
        if !self.holds(&claim) {
            self.turns.check_free(&claim)?;
            self.claims.borrow_mut().push(claim);
        }
        Ok(())
    }

    /// Does `work` until it ends or the turn is interrupted.
    pub async fn run<T>(
        &self,
        limit_ms: u64,
        grace_ms: u64,
        work: impl Future<Output = T>,
    ) -> Result<T, Stopped> {
        let stopped = async {
            let mut stop = self.stop.subscribe();
            stop.wait_for(Option::is_some).await.ok().and_then(|it| *it).unwrap_or(Stopped::Stop)
        };
        let endings = [
            work.map(Ok).boxed_local(),
            stopped.map(Err).boxed_local(),
            task::sleep(Duration::from_millis(limit_ms))
                .map(|()| Err(Stopped::Timeout))
                .boxed_local(),
            self.deserted(Duration::from_millis(grace_ms))
                .map(|()| Err(Stopped::Disconnect))
                .boxed_local(),
        ];
        select_all(endings).await.0
    }

    /// Returns when its readers have gone, and none has come within `grace`.
    async fn deserted(&self, grace: Duration) {
        if self.joins.get() == 0 {
            std::future::pending::<()>().await;
        }
        let mut joins = 0;
        while joins != self.joins.get() {
            self.log.deserted().await;
            joins = self.joins.get();
            task::sleep(grace).await;
        }
    }

    pub fn finish(self, outcome: Result<Value>) {
        self.outcome.send_replace(Some(outcome));
    }
}

impl Deref for Running {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.turn
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.log.end();
        let mut turns = self.turns.0.borrow_mut();
        if self.is_running() {
            // It was refused, and nobody has its id.
            self.outcome.send_replace(Some(Err(Error::new("The turn did not start."))));
            turns.retain(|turn| turn.id != self.id);
        }
        let excess =
            turns.iter().filter(|turn| !turn.is_running()).count().saturating_sub(MAX_ENDED);
        turns.extract_if(.., |turn| !turn.is_running()).take(excess).for_each(drop);
    }
}
