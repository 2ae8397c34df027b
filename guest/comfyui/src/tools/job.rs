//! `comfyui_job`.

use comfyui_graph::Object;
use dsh_wasm_sdk::{Call, Effects, Error, Output, Result, Tool, bail};
use serde_json::json;

use super::batch::Batch;
use super::report::{Report, Room};
use super::wait::{self, Mode, Options, Waited};
use super::{Inputs, RUN_TIME_LIMIT, page};
use crate::Comfy;
use crate::runs::{Tracker, Values};

const QUEUE_PAGE: usize = 30;

const DESCRIPTION: &str = "Follow jobs and batches by promptId. status, wait: the result. cancel: stop one \
started here. rerun: the same again, seeds too; parameters and count vary it as in comfyui_run. queue: list \
jobs. free: unload models, empty the cache.";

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
    #[serde(rename = "promptId")]
    prompt_id: Option<String>,
    parameters: Option<Object>,
    inputs: Option<Inputs>,
    count: Option<usize>,
    allow_paid: Option<bool>,
    mode: Option<Mode>,
    #[schemars(range(min = 5000, max = 3_600_000))]
    timeout_ms: Option<u64>,
    offset: Option<usize>,
}

pub fn tool() -> Tool<Comfy> {
    let effects = Effects::OPEN_WORLD | Effects::DESTRUCTIVE;
    Tool::new("comfyui_job", "Follow jobs", job)
        .description(DESCRIPTION)
        .effects(effects)
        .time_limit(RUN_TIME_LIMIT)
}

async fn job(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments {
        action,
        prompt_id,
        parameters,
        inputs,
        count,
        allow_paid,
        mode,
        timeout_ms,
        offset,
    } = arguments;
    let (tracker, offset) = (comfy.tracker(), offset.unwrap_or_default());
    let prompt_id = prompt_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
    let prompt_id = prompt_id.ok_or_else(|| {
        Error::new("This action needs a promptId, which comfyui_run and the action queue give.")
    });
    if let Ok(id) = prompt_id
        && let Some(batch) = Batch::find(comfy, id).await?
    {
        match action {
            Action::Status => {
                return Ok(batch.report(&tracker, Waited::Over, call).await?.failed(false));
            }
            Action::Wait => {
                return batch
                    .report(&tracker, batch.wait(&tracker, timeout_ms, call).await, call)
                    .await;
            }
            Action::Cancel => return batch.cancel(&tracker, call).await,
            Action::Rerun => {
                bail!("{id} is a batch. Rerun one of its jobs, which the action status lists.")
            }
            Action::Queue | Action::Free => {}
        }
    }
    match action {
        Action::Status => {
            let watch = tracker.find(prompt_id?).await?;
            if !watch.state.borrow().is_over() {
                tracker.sweep().await?;
            }
            // The question was answered, whatever became of the job.
            Ok(Report::of(&tracker, &watch, Room::all(offset), call).await?.output()?.failed(false))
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
            let draft = comfy.again(prompt_id?, values).await?;
            wait::launch(comfy, draft, Options { mode, timeout_ms, count }, call).await
        }
        Action::Queue => queue(&tracker, offset).await,
        Action::Free => {
            tracker.server.free(true, true).await?;
            Output::text("ComfyUI unloads its models and empties its cache as soon as no job runs.")
                .structured(&json!({"action": "free", "ok": true}))
        }
    }
}

async fn queue(tracker: &Tracker, offset: usize) -> Result<Output> {
    let jobs = tracker.server.queue().await?;
    let (mut running, mut pending) = (Vec::new(), Vec::new());
    let started = jobs.iter().filter(|job| job.running).count();
    let mut lines = vec![format!("{started} running, {} waiting.", jobs.len() - started)];
    let (shown, more) = page(&jobs, offset, QUEUE_PAGE);
    for job in shown {
        let brief = tracker.brief(&job.prompt_id);
        let (list, word) =
            if job.running { (&mut running, "running") } else { (&mut pending, "waiting") };
        let step = brief.progress.as_ref().map(|it| format!(", step {} of {}", it.value, it.max));
        let name = brief.workflow_name.as_deref().unwrap_or("not started from here");
        lines.push(format!("{word}: {} ({name}{})", job.prompt_id, step.unwrap_or_default()));
        list.push(brief);
    }
    lines.extend(more);
    Output::text(lines.join("\n")).structured(
        &json!({"action": "queue", "total": jobs.len(), "running": running, "pending": pending}),
    )
}
