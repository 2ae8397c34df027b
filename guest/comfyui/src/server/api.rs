//! ComfyUI's routes, typed.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use comfyui_graph::{Class, Definitions, Prompt};
use dsh_wasm_sdk::http::{HeaderMap, Method, StatusCode};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Cause, Entry, MAX_JSON_BYTES, Result, Server, ServerError, Verdict, segment};
use crate::media::File;

const DEFINITION_LIFETIME: Duration = Duration::from_secs(60);
const PARALLEL_REQUESTS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Cached,
    Fresh,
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

    /// The definitions of those of `names` that the server has.
    pub async fn definitions(&self, names: &[&str], freshness: Freshness) -> Result<Definitions> {
        self.classes.borrow_mut().retain(|_, (fetched, _)| fetched.elapsed() < DEFINITION_LIFETIME);
        let classes = stream::iter(names).map(async |&name| {
            let cached = self.classes.borrow().get(name).map(|(_, class)| class.clone());
            let class = match cached {
                Some(class) if freshness == Freshness::Cached => class,
                _ => self.fetch_class(name).await?,
            };
            Ok(class.map(|class| (name.to_owned(), class)))
        });
        classes
            .buffer_unordered(PARALLEL_REQUESTS)
            .try_filter_map(async |it| Ok(it))
            .try_collect()
            .await
    }

    async fn fetch_class(&self, name: &str) -> Result<Option<Rc<Class>>> {
        let class = match self
            .get::<HashMap<String, Value>>(&format!("/object_info/{}", segment(name)))
            .await
        {
            Ok(mut classes) => classes.remove(name).map(|class| Rc::new(Class::from_value(class))),
            // A gateway may decode a slash in the name, and a node pack may fail to describe itself.
            Err(error) if error.is_not_found() && name.contains('/') => None,
            Err(error) if error.status() == Some(StatusCode::INTERNAL_SERVER_ERROR) => None,
            Err(error) => return Err(error),
        };
        self.classes.borrow_mut().insert(name.into(), (Instant::now(), class.clone()));
        Ok(class)
    }

    /// All definitions, unparsed.
    pub async fn object_info(&self) -> Result<Vec<u8>> {
        self.get_bytes("/object_info", MAX_JSON_BYTES).await
    }

    pub async fn model_folders(&self) -> Result<Vec<String>> {
        self.get("/models").await
    }

    pub async fn models(&self, folder: &str) -> Result<Vec<String>> {
        self.get(&format!("/models/{}", segment(folder))).await
    }

    /// Without a `client_id` ComfyUI sends no events, and with a null `workflow` its job list breaks.
    pub async fn submit(
        &self,
        prompt_id: &str,
        client_id: &str,
        prompt: &Prompt,
        canvas: Option<&RawValue>,
    ) -> Result<Verdict> {
        #[derive(serde::Serialize)]
        struct Submission<'a, T> {
            prompt_id: &'a str,
            client_id: &'a str,
            prompt: &'a Prompt,
            #[serde(skip_serializing_if = "Option::is_none")]
            extra_data: Option<T>,
        }
        let extra_data =
            canvas.map(|it| HashMap::from([("extra_pnginfo", HashMap::from([("workflow", it)]))]));
        let mut response = self
            .send_json("/prompt", &Submission { prompt_id, client_id, prompt, extra_data })
            .await?;
        if response.status() != StatusCode::BAD_REQUEST {
            response = self.successful("/prompt", response).await?;
        }
        let verdict: Verdict =
            self.parse("/prompt", &self.read("/prompt", response, MAX_JSON_BYTES).await?)?;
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
        // An older server, whose /interrupt may stop whoever runs, whichever id it is given.
        self.post("/queue", &json!({"delete": [prompt_id]})).await?;
        if self.queue().await?.iter().any(|job| job.running && job.prompt_id == prompt_id) {
            self.post("/interrupt", &json!({"prompt_id": prompt_id})).await?;
        }
        Ok(())
    }

    pub async fn free(&self) -> Result<()> {
        self.post("/free", &json!({"unload_models": true, "free_memory": true})).await
    }

    pub fn view_path(file: &File) -> String {
        format!("/view?{}", file.query("filename"))
    }

    /// The server's word that it has no such file, if it gives that.
    pub async fn missing(&self, file: &File) -> Option<ServerError> {
        let path = Self::view_path(file);
        let response = self.send(Method::HEAD, &path, HeaderMap::new(), None).await.ok()?;
        self.successful(&path, response).await.err().filter(ServerError::is_not_found)
    }
}
