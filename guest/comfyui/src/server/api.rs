//! ComfyUI's routes, typed.

use std::collections::HashMap;

use comfyui_graph::Prompt;
use dsh_wasm_sdk::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Cause, Entry, MAX_JSON_BYTES, Result, Server, Verdict, segment};

/// One run, as `POST /prompt` takes it.
#[derive(Serialize)]
pub struct Submission<'a> {
    pub prompt_id: &'a str,
    /// Without it ComfyUI sends no events.
    pub client_id: &'a str,
    pub prompt: &'a Prompt,
    pub extra_data: &'a ExtraData,
}

/// A key that is not known is left out: a null `workflow` breaks the server's list of jobs.
#[derive(Serialize)]
pub struct ExtraData {
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_pnginfo: Option<HashMap<&'static str, Box<RawValue>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api_key_comfy_org: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview_method: Option<&'static str>,
}

impl ExtraData {
    pub fn new(
        canvas: Option<String>,
        api_key_comfy_org: Option<String>,
        previews: bool,
    ) -> serde_json::Result<Self> {
        let canvas = canvas.map(RawValue::from_string).transpose()?;
        Ok(Self {
            extra_pnginfo: canvas.map(|canvas| [("workflow", canvas)].into()),
            api_key_comfy_org,
            preview_method: previews.then_some("latent2rgb"),
        })
    }
}

/// A job in ComfyUI's queue.
pub struct Queued {
    pub prompt_id: String,
    pub running: bool,
}

impl Server {
    pub async fn version(&self) -> Result<String> {
        let stats: Value = self.get("/system_stats").await?;
        let system =
            stats.get("system").ok_or_else(|| self.error("/system_stats", Cause::Garbled))?;
        Ok(system["comfyui_version"].as_str().unwrap_or("unknown").into())
    }

    pub async fn model_folders(&self) -> Result<Vec<String>> {
        self.get("/models").await
    }

    pub async fn models(&self, folder: &str) -> Result<Vec<String>> {
        self.get(&format!("/models/{}", segment(folder))).await
    }

    pub async fn submit(&self, submission: &Submission<'_>) -> Result<Verdict> {
        let mut response = self.send_json("/prompt", submission).await?;
        if response.status() != StatusCode::BAD_REQUEST {
            response = self.successful("/prompt", response).await?;
        }
        let verdict: Verdict = self
            .parse("/prompt", &self.read("/prompt", response.into_body(), MAX_JSON_BYTES).await?)?;
        if verdict.prompt_id.is_none() && !verdict.is_refusal() {
            return Err(self.error("/prompt", Cause::Garbled));
        }
        Ok(verdict)
    }

    /// The running job first, then the others in the order in which they will run.
    pub async fn queue(&self) -> Result<Vec<Queued>> {
        type Items = Vec<Vec<Box<RawValue>>>;
        #[derive(Deserialize)]
        struct Queue {
            queue_running: Items,
            queue_pending: Items,
        }
        let queue: Queue = self.get("/queue").await?;
        let read = |items: Items, running| {
            items.into_iter().filter_map(move |item| {
                let number: f64 = item.first()?.get().parse().ok()?;
                Some((
                    number,
                    Queued { prompt_id: serde_json::from_str(item.get(1)?.get()).ok()?, running },
                ))
            })
        };
        let mut pending: Vec<_> = read(queue.queue_pending, false).collect();
        pending.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(read(queue.queue_running, true).chain(pending).map(|(_, job)| job).collect())
    }

    /// `None` until the job has ended.
    pub async fn history(&self, prompt_id: &str) -> Result<Option<Entry>> {
        let mut entries: HashMap<String, Entry> =
            self.get(&format!("/history/{}", segment(prompt_id))).await?;
        Ok(entries.remove(prompt_id))
    }

    /// Takes one job out of the queue, or interrupts it if it runs. No other job is touched.
    pub async fn cancel(&self, prompt_id: &str) -> Result<()> {
        match self.post(&format!("/api/jobs/{}/cancel", segment(prompt_id)), &json!({})).await {
            Err(error)
                if matches!(
                    error.status(),
                    Some(StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED)
                ) => {}
            done => return done,
        }
        self.post("/queue", &json!({"delete": [prompt_id]})).await?;
        self.interrupt(prompt_id).await
    }

    /// An older server's `/interrupt` stops whoever runs, whichever id it is given.
    pub async fn interrupt(&self, prompt_id: &str) -> Result<()> {
        if self.queue().await?.iter().any(|job| job.running && job.prompt_id == prompt_id) {
            self.post("/interrupt", &json!({"prompt_id": prompt_id})).await?;
        }
        Ok(())
    }

    pub async fn free(&self, unload_models: bool, free_memory: bool) -> Result<()> {
        self.post("/free", &json!({"unload_models": unload_models, "free_memory": free_memory}))
            .await
    }
}
