//! The routes of the queue and of jobs. They act for the user, and so on anybody's jobs.

use comfyui_graph::Object;
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{body, soft};
use crate::Comfy;
use crate::events::Event;
use crate::media::{Media, Text};
use crate::runs::{Brief, Draft, Phase, Values};
use crate::server::{End, Freshness, Job, Status};

const STATUSES: [&str; 5] = ["pending", "in_progress", "completed", "failed", "cancelled"];
const MAX_PAGE: usize = 1000;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Action {
    Delete {
        ids: Vec<String>,
    },
    Clear,
    Interrupt {
        prompt_id: Option<String>,
    },
    Cancel {
        job_id: String,
    },
    CancelBatch {
        ids: Vec<String>,
    },
    ClearHistory,
    DeleteHistory {
        ids: Vec<String>,
    },
    Free {
        unload_models: Option<bool>,
        free_memory: Option<bool>,
    },
    Rerun {
        job_id: String,
        parameters: Option<Object>,
        vary: Option<bool>,
        allow_paid: Option<bool>,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    prompt_id: String,
    workflow_name: String,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobPage {
    total: usize,
    has_more: bool,
    jobs: Vec<ListedJob>,
}

#[derive(Serialize, JsonSchema)]
struct ListedJob {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    brief: Brief,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum JobState {
    Queued,
    Running,
    Completed { media: Vec<Media>, texts: Vec<Text> },
    Failed { error: String, interrupted: bool },
    Unknown,
}

/// Queues a run for the page.
pub async fn start(comfy: &Comfy, mut draft: Draft) -> Result<Started> {
    let tracker = comfy.tracker();
    tracker.warm_up();
    let watch = tracker
        .queue(comfy.prepare(&mut draft, Freshness::Cached, None).await?.without_faults()?)
        .await?;
    let run = &watch.state.borrow().run;
    let notes = run.rejection.iter().chain(&run.notes).cloned().collect();
    Ok(Started { prompt_id: run.prompt_id.clone(), workflow_name: run.name.clone(), notes })
}

pub async fn queue(comfy: &Comfy, _: Request) -> Result<Response> {
    let tracker = comfy.tracker();
    tracker.catch_up_index().await;
    let listing = async {
        let jobs = tracker.server.queue().await?;
        let list = |running| {
            let jobs = jobs.iter().filter(|job| job.running == running);
            jobs.map(|job| tracker.brief(&job.prompt_id)).collect::<Vec<_>>()
        };
        Ok(
            json!({"running": list(true), "pending": list(false), "tracked": comfy.records.recent()?}),
        )
    };
    soft(listing.await)
}

pub async fn list(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Query {
        status: Option<String>,
        limit: Option<usize>,
        offset: Option<usize>,
    }
    let (tracker, Query { status, limit, offset }) = (comfy.tracker(), routes::query(&request)?);
    let statuses = status.iter().flat_map(|list| list.split(',')).map(str::trim);
    let statuses: Vec<_> = statuses.filter(|status| !matches!(*status, "" | "all")).collect();
    if !statuses.iter().all(|status| STATUSES.contains(status)) {
        return Err(Error::invalid(format!("status is all, or some of {}.", STATUSES.join(", "))));
    }
    let offset = offset.unwrap_or(0);
    let page =
        tracker.server.jobs(&statuses, offset, limit.unwrap_or(100).clamp(1, MAX_PAGE)).await;
    soft(page.map_err(Error::upstream).map(|(jobs, total)| {
        let jobs: Vec<_> =
            jobs.into_iter().map(|job| ListedJob { brief: tracker.brief(&job.id), job }).collect();
        JobPage { total, has_more: offset.saturating_add(jobs.len()) < total, jobs }
    }))
}

pub async fn media(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Query {
        prompt_id: String,
    }
    soft(state(comfy, &routes::query::<Query>(&request)?.prompt_id).await)
}

/// A batch has the files of all its runs once they have ended, and has failed only if all did.
async fn state(comfy: &Comfy, id: &str) -> Result<JobState> {
    let Some(members) = comfy.records.batch(id)? else { return state_of_run(comfy, id).await };
    let (mut all, mut failure) = (None::<(Vec<_>, Vec<_>)>, JobState::Unknown);
    for member in members.iter().filter(|member| member.refusal.is_none()) {
        match state_of_run(comfy, &member.prompt_id).await? {
            JobState::Queued | JobState::Running => return Ok(JobState::Running),
            JobState::Completed { media, texts } => {
                all.get_or_insert_default().extend([(media, texts)])
            }
            other => failure = other,
        }
    }
    Ok(all.map_or(failure, |(media, texts)| JobState::Completed {
        media: media.concat(),
        texts: texts.concat(),
    }))
}

async fn state_of_run(comfy: &Comfy, prompt_id: &str) -> Result<JobState> {
    let tracker = comfy.tracker();
    let run = tracker.run(prompt_id)?;
    let is_open =
        run.as_ref().is_some_and(|run| run.end.is_none() && run.is_from(&tracker.server.address));
    let mut end = run.and_then(|run| run.end);
    if let Some(asset) = comfy.assets.get(prompt_id)? {
        end =
            Some(End { status: Status::Completed, media: asset.media, ..end.unwrap_or_default() });
    }
    if end.is_none() {
        if let Some(job) =
            tracker.server.queue().await?.iter().find(|job| job.prompt_id == prompt_id)
        {
            return Ok(if job.running { JobState::Running } else { JobState::Queued });
        }
        end = tracker.server.history(prompt_id).await?.map(|entry| entry.end());
    }
    let Some(End { status, error, mut media, texts, .. }) = end else {
        return Ok(if is_open { JobState::Queued } else { JobState::Unknown });
    };
    media.iter_mut().for_each(Media::link);
    let failed = |error: &str, interrupted| JobState::Failed { error: error.into(), interrupted };
    Ok(match status {
        Status::Completed | Status::Partial => JobState::Completed { media, texts },
        Status::Failed => failed(error.as_deref().unwrap_or("ComfyUI gave no reason."), false),
        Status::Interrupted => failed("It was cancelled.", true),
        Status::Lost => JobState::Unknown,
    })
}

pub async fn act(comfy: &Comfy, request: Request) -> Result<Response> {
    soft(perform(comfy, body(request).await?).await)
}

async fn perform(comfy: &Comfy, action: Action) -> Result<Value> {
    let tracker = comfy.tracker();
    let server = &tracker.server;
    // A waiting job leaves no trace when it is removed, so our own are marked, and not taken for lost.
    let mark_waiting = |ids: Option<&[String]>| {
        let waiting = tracker
            .open()
            .into_iter()
            .filter(|it| matches!(it.state.borrow().phase, Phase::Queued { .. }));
        waiting
            .filter(|it| ids.is_none_or(|ids| ids.contains(&it.prompt_id())))
            .for_each(|it| tracker.mark_cancelled(&it));
    };
    // The runs that have ended are indexed before their history goes.
    tracker.sweep().await?;
    match action {
        Action::Delete { ids } => {
            mark_waiting(Some(&ids));
            server.post("/queue", &json!({ "delete": ids })).await?;
        }
        Action::Clear => {
            mark_waiting(None);
            server.post("/queue", &json!({"clear": true})).await?;
        }
        Action::Interrupt { prompt_id: None } => server.post("/interrupt", &json!({})).await?,
        Action::Interrupt { prompt_id: Some(id) } => server.interrupt(&id).await?,
        Action::Cancel { job_id } => {
            mark_waiting(Some(std::slice::from_ref(&job_id)));
            server.cancel(&job_id).await?;
        }
        Action::CancelBatch { ids } => {
            mark_waiting(Some(&ids));
            server.post("/queue", &json!({ "delete": ids })).await?;
            for job in server.queue().await?.iter().filter(|job| ids.contains(&job.prompt_id)) {
                server.cancel(&job.prompt_id).await?;
            }
        }
        Action::ClearHistory => server.post("/history", &json!({"clear": true})).await?,
        Action::DeleteHistory { ids } => server.post("/history", &json!({ "delete": ids })).await?,
        Action::Free { unload_models, free_memory } => {
            server.free(unload_models != Some(false), free_memory != Some(false)).await?
        }
        Action::Rerun { job_id, parameters, vary, allow_paid } => {
            let values = Values {
                parameters: parameters.unwrap_or_default(),
                repeat: (vary == Some(true)).then_some(0),
                allow_paid: allow_paid == Some(true),
                ..Values::default()
            };
            return Ok(json!(start(comfy, comfy.again(&job_id, values).await?).await?));
        }
    }
    tracker.look_now();
    comfy.data.events.send(Event::Jobs);
    Ok(json!({}))
}
