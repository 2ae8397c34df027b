//! The routes of the queue and of jobs. They act for the user, and so on anybody's jobs.

use comfyui_graph::Object;
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, routes};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{body, soft};
use crate::Comfy;
use crate::media::Media;
use crate::runs::{Draft, Phase, Values};
use crate::server::{End, Freshness, Status};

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

/// Queues a run for the page.
pub async fn start(comfy: &Comfy, mut draft: Draft) -> Result<Value> {
    let tracker = comfy.tracker();
    tracker.warm_up();
    let watch = tracker
        .queue(comfy.prepare(&mut draft, Freshness::Cached, None).await?.without_faults()?)
        .await?;
    let run = &watch.state.borrow().run;
    let notes: Vec<_> = run.rejection.iter().chain(&run.notes).collect();
    Ok(json!({"promptId": run.prompt_id, "workflowName": run.name, "notes": notes}))
}

pub async fn queue(comfy: &Comfy, _: Request) -> Result<Response> {
    let tracker = comfy.tracker();
    tracker.catch_up_index().await;
    let listing = async {
        let jobs = tracker.server.queue().await?;
        let list = |running| {
            let jobs = jobs.iter().filter(|job| job.running == running);
            jobs.map(|job| tracker.brief(&job.prompt_id, json!({"promptId": job.prompt_id})))
                .collect::<Vec<_>>()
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
        let jobs: Vec<_> = jobs.iter().map(|job| tracker.brief(&job.id, json!(job))).collect();
        json!({"total": total, "hasMore": offset.saturating_add(jobs.len()) < total, "jobs": jobs})
    }))
}

pub async fn media(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Query {
        prompt_id: String,
    }
    soft(outcome(comfy, &routes::query::<Query>(&request)?.prompt_id).await)
}

async fn outcome(comfy: &Comfy, prompt_id: &str) -> Result<Value> {
    let tracker = comfy.tracker();
    let indexed = comfy.assets.get(prompt_id)?.map(|it| End {
        status: Status::Completed,
        media: it.media,
        ..End::default()
    });
    let mut end = indexed.or(tracker.run(prompt_id)?.and_then(|run| run.end));
    if end.is_none() {
        if let Some(job) =
            tracker.server.queue().await?.iter().find(|job| job.prompt_id == prompt_id)
        {
            return Ok(json!({"status": if job.running { "running" } else { "queued" }}));
        }
        end = tracker.server.history(prompt_id).await?.map(|entry| entry.end());
    }
    let End { status, error, mut media, .. } = end.unwrap_or_default();
    media.iter_mut().for_each(Media::link);
    Ok(match status {
        Status::Completed | Status::Partial => json!({"status": "completed", "media": media}),
        Status::Failed => {
            json!({"status": "failed", "error": error.as_deref().unwrap_or("ComfyUI gave no reason.")})
        }
        Status::Interrupted => {
            json!({"status": "failed", "error": "It was cancelled.", "interrupted": true})
        }
        Status::Lost => json!({"status": "unknown"}),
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
            return start(comfy, comfy.again(&job_id, values).await?).await;
        }
    }
    tracker.look_now();
    comfy.data.events.send("jobs", json!({}));
    Ok(json!({}))
}
