//! One run as it is now, for whoever waits on it.

use std::cell::RefCell;
use std::rc::Rc;

use comfyui_graph::Prompt;
use dsh_wasm_sdk::{Error, Job, Result};
use tokio::sync::watch;

use super::Run;

#[derive(Clone, PartialEq)]
pub enum Phase {
    Queued { ahead: Option<usize> },
    Running { node: Option<String>, step: Option<(f64, f64)> },
}

impl Phase {
    /// The current node's step, and how many it has.
    pub fn step(&self) -> Option<(f64, f64)> {
        match self {
            Self::Running { step, .. } => *step,
            Self::Queued { .. } => None,
        }
    }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Progress {
    pub value: u64,
    pub max: u64,
}

/// What is known here about any job.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    pub prompt_id: String,
    pub ours: bool,
    pub workflow_name: Option<String>,
    pub progress: Option<Progress>,
}

#[derive(Clone)]
pub struct State {
    pub run: Run,
    pub phase: Phase,
    /// `POST /prompt` has not been answered yet. Events can overtake that answer.
    pub submitting: bool,
    /// The socket has reported the end.
    pub heard_end: bool,
    /// Why the last look at the server failed.
    pub trouble: Option<String>,
    /// Why the run is no longer followed, without having an end.
    pub dropped: Option<String>,
}

impl State {
    /// `queued`, `running`, or how it ended.
    pub fn status(&self) -> &'static str {
        match (&self.run.end, &self.phase) {
            (Some(end), _) => end.status.name(),
            (None, Phase::Queued { .. }) => "queued",
            (None, Phase::Running { .. }) => "running",
        }
    }

    pub fn progress(&self) -> Option<Progress> {
        let step = self.phase.step().filter(|_| !self.is_over());
        step.map(|(value, max)| Progress { value: value as u64, max: max as u64 })
    }

    pub fn is_sent(&self) -> bool {
        self.is_over() || !self.submitting
    }

    pub fn is_over(&self) -> bool {
        self.run.end.is_some() || self.dropped.is_some()
    }
}

pub struct Watch {
    pub state: watch::Sender<State>,
    pub(super) prompt: Prompt,
    /// Keeps the harness alive while the run is worth staying for.
    job: RefCell<Option<Job>>,
}

impl Watch {
    pub(super) fn new(run: Run, prompt: Prompt, submitting: bool) -> Rc<Self> {
        let state = State {
            run,
            phase: Phase::Queued { ahead: None },
            submitting,
            heard_end: false,
            trouble: None,
            dropped: None,
        };
        Rc::new(Self { state: watch::Sender::new(state), prompt, job: None.into() })
    }

    pub fn prompt_id(&self) -> String {
        self.state.borrow().run.prompt_id.clone()
    }

    pub fn unless_dropped(self: Rc<Self>) -> Result<Rc<Self>> {
        let dropped = self.state.borrow().dropped.clone();
        dropped.map_or(Ok(self), |reason| Err(Error::upstream(reason)))
    }

    pub fn job_id(&self) -> Option<String> {
        self.job.borrow().as_ref().map(Job::id)
    }

    pub(super) fn hold_harness(&self, hold: bool) {
        let (state, mut job) = (self.state.borrow(), self.job.borrow_mut());
        if hold && state.run.is_ours() && !state.is_over() {
            job.get_or_insert_with(|| {
                Job::new(&format!("the ComfyUI job {}", state.run.prompt_id))
            });
        } else {
            *job = None;
        }
    }

    pub async fn until(&self, condition: impl FnMut(&State) -> bool) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.state.subscribe().wait_for(condition).await;
    }

    /// Where the run stands, in a few words.
    pub fn describe(&self, phase: &Phase) -> String {
        match phase {
            Phase::Queued { ahead: None | Some(0) } => "queued".into(),
            Phase::Queued { ahead: Some(ahead) } => format!("queued behind {ahead}"),
            Phase::Running { node: None, .. } => "running".into(),
            Phase::Running { node: Some(id), step } => {
                let class = self.prompt.nodes.get(id).map_or("", |node| &node.class_type);
                let step =
                    step.map(|(value, max)| format!(", step {value} of {max}")).unwrap_or_default();
                format!("{class} (node {id}){step}").trim_start().into()
            }
        }
    }
}
