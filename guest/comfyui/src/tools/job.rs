//! `comfyui_job`.

use std::rc::Rc;

use comfyui_graph::Object;
use comfyui_graph::embedded::Embedded;
use dsh_wasm_sdk::{Call, Effects, Error, Output, Result, Tool, bail};
use serde_json::json;

use super::report::Report;
use super::wait::{self, Mode};
use super::{Inputs, RUN_TIME_LIMIT};
use crate::Comfy;
use crate::runs::{Draft, Tracker, Values, Workflow};
use crate::server::Queued;

const QUEUE_PAGE: usize = 30;

const DESCRIPTION: &str = "Follow or manage ComfyUI jobs. status: where a job stands, or its result. \
wait: its result once it ends. cancel: stop a job that was started here. rerun: queue it again, \
with the same seeds unless you change them. queue: all running and waiting jobs. free: unload models and empty ComfyUI's cache.";

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Wait,
    Cancel,
    Rerun,
    Queue,
    Free,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: Action,
    /// The job, for all but queue and free.
    #[serde(rename = "promptId")]
    prompt_id: Option<String>,
    /// rerun: as in comfyui_run.
    parameters: Option<Object>,
    /// rerun: as in comfyui_run.
    inputs: Option<Inputs>,
    /// rerun: as in comfyui_run.
    allow_paid: Option<bool>,
    /// rerun: as in comfyui_run.
    mode: Option<Mode>,
    /// wait, rerun: how long to wait.
    #[schemars(range(min = 5000, max = 3_600_000))]
    timeout_ms: Option<u64>,
    /// status, queue: how many files or jobs to skip.
    offset: Option<usize>,
}

pub fn tool() -> Tool<Comfy> {
    let effects = Effects::OPEN_WORLD | Effects::DESTRUCTIVE;
    Tool::new("comfyui_job", "Follow or manage jobs", job)
        .description(DESCRIPTION)
        .effects(effects)
        .time_limit(RUN_TIME_LIMIT)
}

async fn job(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments { action, prompt_id, parameters, inputs, allow_paid, mode, timeout_ms, offset } =
        arguments;
    let (tracker, offset) = (comfy.tracker(), offset.unwrap_or_default());
    let prompt_id = prompt_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
    let prompt_id = prompt_id.ok_or_else(|| {
        Error::new("This action needs a promptId, which comfyui_run and the action queue give.")
    });
    match action {
        Action::Status => {
            let watch = tracker.find(prompt_id?).await?;
            if !watch.state.borrow().is_over() {
                tracker.sweep().await?;
            }
            // The question was answered, whatever became of the job.
            Ok(Report::of(&tracker, &watch, offset, call).await?.output()?.failed(false))
        }
        Action::Wait => {
            wait::observe(&tracker, &*tracker.find(prompt_id?).await?, timeout_ms, call).await
        }
        Action::Cancel => wait::cancel(&tracker, &*tracker.find(prompt_id?).await?, call).await,
        Action::Rerun => {
            let (parameters, overrides) =
                (parameters.unwrap_or_default(), inputs.into_iter().flatten().collect());
            let values = Values {
                parameters,
                overrides,
                allow_paid: allow_paid == Some(true),
                ..Values::default()
            };
            let draft = again(comfy, &tracker, prompt_id?, values).await?;
            wait::launch(&tracker, draft, mode, timeout_ms, call).await
        }
        Action::Queue => queue(&tracker, offset).await,
        Action::Free => {
            tracker.server.free().await?;
            Output::text("ComfyUI unloads its models and empties its cache as soon as no job runs.")
                .structured(&json!({"action": "free", "ok": true}))
        }
    }
}

/// From the server's history, or from our record where that has been emptied.
async fn again(comfy: &Comfy, tracker: &Tracker, prompt_id: &str, values: Values) -> Result<Draft> {
    let entry = tracker.server.history(prompt_id).await?;
    let prompt = match (comfy.records.prompt(prompt_id)?, &entry) {
        (Some(prompt), _) => serde_json::to_string(&prompt)?,
        (None, Some(entry)) => entry.prompt().to_string(),
        (None, None) => bail!(
            "There is no record of job {prompt_id}, here or in ComfyUI's history. Use comfyui_run."
        ),
    };
    let canvas = entry.as_ref().and_then(|entry| entry.canvas()).map(ToString::to_string);
    let workflow = Workflow::Recorded(Embedded { prompt: Some(prompt), workflow: canvas });
    let name = comfy
        .records
        .run(prompt_id)?
        .map_or_else(|| "comfyui custom workflow".into(), |run| run.name);
    Ok(Draft { name, source: "rerun", workflow, origin: format!("Job {prompt_id}"), values })
}

async fn queue(tracker: &Rc<Tracker>, offset: usize) -> Result<Output> {
    let jobs = tracker.server.queue().await?;
    let (mut running, mut pending) = (Vec::new(), Vec::new());
    let started = jobs.iter().filter(|job| job.running).count();
    let mut lines = vec![format!("{started} running, {} waiting.", jobs.len() - started)];
    for Queued { prompt_id, running: is_running } in jobs.iter().skip(offset).take(QUEUE_PAGE) {
        let ours = tracker.watch(prompt_id).filter(|watch| watch.state.borrow().run.is_ours());
        let name = ours.as_ref().map(|watch| watch.state.borrow().run.name.clone());
        let step = ours.as_ref().and_then(|watch| watch.state.borrow().phase.step());
        let (list, word) =
            if *is_running { (&mut running, "running") } else { (&mut pending, "waiting") };
        let step_text =
            step.map(|(value, max)| format!(", step {value} of {max}")).unwrap_or_default();
        lines.push(format!(
            "{word}: {prompt_id} ({}{step_text})",
            name.as_deref().unwrap_or("not started from here")
        ));
        let progress = step.map(|(value, max)| json!({"value": value as u64, "max": max as u64}));
        list.push(json!({"promptId": prompt_id, "ours": ours.is_some(), "workflowName": name, "progress": progress}));
    }
    let next = offset.saturating_add(QUEUE_PAGE);
    if next < jobs.len() {
        lines.push(format!("For the rest, pass offset {next}."));
    }
    Output::text(lines.join("\n")).structured(
        &json!({"action": "queue", "total": jobs.len(), "running": running, "pending": pending}),
    )
}
