//! A call's side of a run: starting it, relaying its progress, and answering in time.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Call, Error, Output, Result, bail, task};
use serde_json::json;

use super::batch::{self, Batch};
use super::report::{Report, Room};
use crate::Comfy;
use crate::runs::{Draft, Prepared, State, Tracker, Watch};
use crate::server::Freshness;

/// An interrupt lands at the next step of the node that runs.
const CANCEL_WAIT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Sync,
    Async,
}

pub struct Options {
    pub mode: Option<Mode>,
    pub timeout_ms: Option<u64>,
    pub count: Option<usize>,
}

pub enum Waited {
    Over,
    Cancelled,
    /// The caller's own limit, which is no fault of the job.
    CallerLimit,
    TimedOut(Duration),
}

/// Queues a run and, unless `mode` is async, waits for it. Cancelling the call cancels the run.
pub async fn launch(comfy: &Comfy, draft: Draft, options: Options, call: &Call) -> Result<Output> {
    let (tracker, mut runs) = (&comfy.tracker(), batch::expand(draft, options.count)?);
    tracker.warm_up();
    let [(_, draft)] = runs.as_mut_slice() else {
        return Batch::launch(comfy, runs, options, call).await;
    };
    let watch = tracker.submit(prepare(comfy, draft, call).await?)?;
    let job_id = watch.job_id();
    let in_background = options.mode == Some(Mode::Async);
    let enough = |state: &State| state.is_over() || in_background && !state.submitting;
    match within_limits(tracker, options.timeout_ms, call, relay(&watch, "", call, enough)).await {
        Waited::Cancelled => cancel(tracker, &watch, call).await,
        Waited::Over if in_background => background(&watch, job_id),
        waited => answer(tracker, &watch, waited, call).await,
    }
}

pub async fn prepare(comfy: &Comfy, draft: &mut Draft, call: &Call) -> Result<Prepared> {
    let preparing =
        task::timeout(call.time_left(), comfy.prepare(draft, Freshness::Cached, Some(call)));
    match task::until(call.cancelled(), preparing).await {
        Some(Some(prepared)) => prepared?.without_faults(),
        Some(None) => bail!(
            "Nothing was queued: ComfyUI at {} did not answer in time. Check it, then try again.",
            comfy.server().address
        ),
        None => bail!("Cancelled. Nothing was queued."),
    }
}

/// Waits for a run that another call started. Cancelling this call ends only the wait.
pub async fn observe(
    tracker: &Tracker,
    watch: &Watch,
    timeout_ms: Option<u64>,
    call: &Call,
) -> Result<Output> {
    let waited =
        within_limits(tracker, timeout_ms, call, relay(watch, "", call, State::is_over)).await;
    answer(tracker, watch, waited, call).await
}

pub async fn cancel(tracker: &Rc<Tracker>, watch: &Watch, call: &Call) -> Result<Output> {
    stop(tracker, &[watch], call).await?;
    Report::of(tracker, watch, Room::all(0), call).await?.output()
}

/// Cancels runs, and gives them a moment to end.
pub async fn stop(tracker: &Rc<Tracker>, watches: &[&Watch], call: &Call) -> Result<()> {
    tracker.cancel(watches).await?;
    let ends = futures::future::join_all(watches.iter().map(|watch| watch.until(State::is_over)));
    task::timeout(CANCEL_WAIT.min(call.time_left()), ends).await;
    Ok(())
}

/// Passes a run's progress on to the caller, after `prefix`.
pub async fn relay(watch: &Watch, prefix: &str, call: &Call, enough: impl Fn(&State) -> bool) {
    let relaying = watch.until(|state| {
        if !state.is_over() {
            let step = state.phase.step();
            let message = state.trouble.clone().unwrap_or_else(|| watch.describe(&state.phase));
            call.progress(
                step.map_or(0.0, |step| step.0),
                step.map(|step| step.1),
                &format!("{prefix}{message}"),
            );
        }
        enough(state)
    });
    relaying.await;
}

pub async fn within_limits(
    tracker: &Tracker,
    timeout_ms: Option<u64>,
    call: &Call,
    relaying: impl Future<Output = ()>,
) -> Waited {
    let timeout = Duration::from_millis(timeout_ms.unwrap_or(tracker.server.settings().timeout_ms));
    let limit = call.time_left();
    match task::until(call.cancelled(), task::timeout(timeout.min(limit), relaying)).await {
        Some(Some(())) => Waited::Over,
        Some(None) if limit < timeout => Waited::CallerLimit,
        Some(None) => Waited::TimedOut(timeout),
        None => Waited::Cancelled,
    }
}

async fn answer(tracker: &Tracker, watch: &Watch, waited: Waited, call: &Call) -> Result<Output> {
    let mut report = Report::of(tracker, watch, Room::all(0), call).await?;
    report.after_wait(match waited {
        Waited::TimedOut(timeout) => Some(timeout),
        Waited::Over | Waited::Cancelled | Waited::CallerLimit => None,
    });
    report.output()
}

fn background(watch: &Watch, job_id: Option<String>) -> Result<Output> {
    let State { run, dropped, .. } = watch.state.borrow().clone();
    if let Some(reason) = dropped {
        return Err(Error::new(reason));
    }
    let heading = format!(
        "Queued as job {}. Get its result from comfyui_job, with action wait.",
        run.prompt_id
    );
    let lines: Vec<_> = [&heading]
        .into_iter()
        .chain(&run.rejection)
        .chain(&run.notes)
        .map(String::as_str)
        .collect();
    let mut result = json!({"kind": "background", "jobId": job_id, "promptId": run.prompt_id, "label": run.name});
    if let Some(rejection) = &run.rejection {
        result["error"] = rejection.as_str().into();
    }
    if !run.notes.is_empty() {
        result["notes"] = run.notes.clone().into();
    }
    let output = Output::text(lines.join("\n")).structured(&result)?;
    Ok(with_follow_up(output, &run.name, &run.prompt_id).failed(run.rejection.is_some()))
}

/// `id` is that of a run or of a batch.
pub fn with_follow_up(output: Output, label: &str, id: &str) -> Output {
    let call = |action| ("comfyui_job", json!({"action": action, "promptId": id}));
    output.follow_up(label, call("wait"), call("cancel"))
}
