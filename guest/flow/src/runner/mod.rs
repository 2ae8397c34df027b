//! Drives the unfinished runs: it feeds their schedulers, commits for all at once, and makes their calls.

mod calls;
mod commits;
mod lifecycle;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use dsh_wasm_sdk::{Job, Result, stamp};
use flow_engine::run::{Input, NodeStatus, Run, Status};
use serde_json::Value;
use tokio::sync::{Notify, watch};

use self::calls::Attempt;
use crate::library::Library;
use crate::records::Context;
use crate::refusal;
use crate::views::Overview;

/// A run as it was last committed, or why that failed. It closes when the run leaves memory.
pub type Watcher = watch::Receiver<Option<Result<Overview>>>;

pub struct Runner {
    library: Rc<Library>,
    state: RefCell<State>,
    has_changes: Notify,
    has_earlier_deadline: Notify,
}

#[derive(Default)]
struct State {
    live: HashMap<String, Live>,
    /// Those with something to commit.
    changed: BTreeSet<String>,
    deadlines: BTreeSet<(u64, String)>,
    /// Root runs that wait their turn, and those that have it.
    queue: VecDeque<String>,
    active: HashSet<String>,
    /// Runs that could not be loaded.
    problems: Vec<String>,
    /// Keeps the harness alive while any run can go on by itself.
    job: Option<Job>,
    /// The last commit failed, and is tried again.
    is_stuck: bool,
    is_stopped: bool,
}

struct Live {
    run: Run,
    context: Rc<Context>,
    /// `Some` until its first commit. A test run has its template inside.
    unstored: Option<Option<Value>>,
    /// Both by node. A child stays listed until its container has taken its result.
    calls: HashMap<usize, Rc<Attempt>>,
    children: BTreeMap<usize, BTreeSet<String>>,
    deadline: Option<u64>,
    is_queued: bool,
    awaits_owner: bool,
    shown: watch::Sender<Option<Result<Overview>>>,
}

impl Runner {
    /// `template` is that of a test run.
    pub fn begin(&self, run: Run, context: Context, template: Option<Value>) -> Watcher {
        self.add(run, context, Some(template))
    }

    fn add(&self, run: Run, context: Context, unstored: Option<Option<Value>>) -> Watcher {
        let (id, (shown, watcher)) = (run.head().id.clone(), watch::channel(None));
        let is_queued = context.parent.is_none() && run.head().status == Status::Running;
        let mut state = self.state.borrow_mut();
        if let Some((parent, node)) = &context.parent
            && let Some(parent) = state.live.get_mut(parent)
        {
            parent.children.entry(*node).or_default().insert(id.clone());
        }
        state.queue.extend(is_queued.then(|| id.clone()));
        let (calls, children) = Default::default();
        let live = Live {
            run,
            context: context.into(),
            unstored,
            calls,
            children,
            deadline: None,
            is_queued,
            awaits_owner: false,
            shown,
        };
        state.live.insert(id.clone(), live);
        drop(state);
        self.feed(&id, if is_queued { Input::Tick } else { Input::Admit });
        watcher
    }

    /// Its effect is on disk once the run's watchers next hear of it.
    pub fn feed(&self, id: &str, input: Input) {
        let mut state = self.state.borrow_mut();
        let State { live, changed, deadlines, active, .. } = &mut *state;
        let Some(live) = live.get_mut(id) else { return };
        for node in live.run.apply(input, stamp::now_ms()) {
            live.calls.remove(&node).inspect(|attempt| attempt.cancel());
        }

        // A container that was interrupted finds its children again. Any other is done with them.
        let run = &live.run;
        let goes_on = |node: usize| {
            run.is_calling(node)
                || run.nodes()[node].status == NodeStatus::Ready && run.nodes()[node].is_begun
        };
        let orphans: Vec<_> = live
            .children
            .extract_if(.., |node, _| !goes_on(*node))
            .flat_map(|(_, ids)| ids)
            .collect();

        let deadline = run.deadline();
        if deadline != live.deadline {
            if deadline.is_some_and(|new| deadlines.first().is_none_or(|(first, _)| new < *first)) {
                self.has_earlier_deadline.notify_one();
            }
            std::mem::replace(&mut live.deadline, deadline)
                .map(|old| deadlines.remove(&(old, id.into())));
            deadlines.extend(deadline.map(|new| (new, id.into())));
        }
        if run.head().status != Status::Running {
            active.remove(id);
        } else if live.context.parent.is_none() && !live.is_queued && !active.contains(id) {
            active.insert(id.into());
        }
        changed.insert(id.into());
        drop(state);
        orphans.iter().for_each(|orphan| self.feed(orphan, Input::Cancel));
        self.wake();
    }

    pub fn wake(&self) {
        self.has_changes.notify_one();
    }

    /// `None` for a run that is not in memory.
    pub fn inspect<T>(&self, id: &str, look: impl FnOnce(&Run, &Context) -> T) -> Option<T> {
        self.state.borrow().live.get(id).map(|live| look(&live.run, &live.context))
    }

    pub fn watch(&self, id: &str) -> Option<Watcher> {
        self.state.borrow().live.get(id).map(|live| live.shown.subscribe())
    }

    /// A run, and then the unfinished runs below it.
    pub fn tree(&self, id: &str) -> Vec<String> {
        let (state, mut tree, mut done) = (self.state.borrow(), vec![id.to_owned()], 0);
        while let Some(next) = tree.get(done) {
            tree.extend(
                state
                    .live
                    .get(next)
                    .into_iter()
                    .flat_map(|live| live.children.values().flatten())
                    .cloned(),
            );
            done += 1;
        }
        tree
    }

    /// Adds what the runs below it have committed.
    pub fn with_children(&self, mut overview: Overview) -> Overview {
        for id in self.tree(&overview.result.run_id).iter().skip(1) {
            if let Some(live) = self.state.borrow().live.get(id)
                && let Some(Ok(child)) = &*live.shown.borrow()
            {
                overview.include(child);
            }
        }
        overview
    }

    /// A run with this key that has not been committed yet.
    pub fn unstored_with_key(&self, conversation: &Option<String>, key: &str) -> Option<String> {
        let has_key = |live: &Live| {
            live.context.idempotency_key.as_deref() == Some(key)
                && live.context.owner.conversation == *conversation
        };
        self.state.borrow().live.iter().find(|(_, live)| has_key(live)).map(|(id, _)| id.clone())
    }

    pub fn problems(&self) -> Vec<String> {
        self.state.borrow().problems.clone()
    }

    pub fn ensure_open(&self) -> Result<()> {
        let stopped = || refusal::coded("INTERNAL", "The flow plugin is stopping. Call again.");
        (!self.state.borrow().is_stopped).then_some(()).ok_or_else(stopped)
    }
}

/// The run as of its next commit. `None` if there will be none.
pub async fn next(watcher: &mut Watcher) -> Option<Result<Overview>> {
    watcher.changed().await.ok()?;
    watcher.borrow_and_update().clone()
}
