//! The real ComfyUI that the tests take turns with, and direct access to it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};
use xtask::comfyui::Server;

use crate::eventually;

static SERVER: Mutex<Option<Server>> = Mutex::const_new(None);

/// Sole use of the server, whose queue and cache all jobs share.
pub struct Comfy {
    pub url: String,
    server: MutexGuard<'static, Option<Server>>,
}

impl Comfy {
    /// Waits for its turn, and leaves the queue empty.
    pub async fn take() -> Self {
        let mut server = SERVER.lock().await;
        let url = server.get_or_insert_with(|| Server::start(&fresh_base(), 0).unwrap()).url();
        let comfy = Self { url, server };
        comfy.post("/queue", json!({"clear": true})).await;
        eventually("the last test's job ends", async || {
            let idle = comfy.queue().await.is_empty();
            if !idle {
                comfy.post("/interrupt", json!({})).await;
            }
            idle
        })
        .await;
        comfy
    }

    /// Kills the server and starts it again at the same address.
    pub async fn restart(&mut self) {
        let server = self.server.take().unwrap();
        let (base, port) = (server.base.clone(), server.port);
        drop(server);
        let starting = tokio::task::spawn_blocking(move || Server::start(&base, port));
        *self.server = Some(starting.await.unwrap().unwrap());
    }

    /// A path in the server's own folder.
    pub fn path(&self, path: &str) -> PathBuf {
        self.server.as_ref().unwrap().base.join(path)
    }

    /// Saves a canvas as the editor does.
    pub fn save_canvas(&self, name: &str, canvas: &Value) {
        let path = self.path("user/default/workflows").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, canvas.to_string()).unwrap();
    }

    pub async fn get(&self, path: &str) -> Value {
        let response = reqwest::get(format!("{}{path}", self.url)).await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let response = reqwest::Client::new()
            .post(format!("{}{path}", self.url))
            .json(&body)
            .send()
            .await
            .unwrap();
        response.error_for_status().unwrap().json().await.unwrap_or_default()
    }

    /// Queues a job as somebody else would.
    pub async fn submit(&self, prompt: Value) -> String {
        self.post("/prompt", json!({ "prompt": prompt })).await["prompt_id"]
            .as_str()
            .unwrap()
            .into()
    }

    /// The ids of the running job and of those that wait.
    pub async fn queue(&self) -> Vec<String> {
        let queue = self.get("/queue").await;
        let jobs = ["queue_running", "queue_pending"]
            .into_iter()
            .flat_map(|key| queue[key].as_array().unwrap());
        jobs.map(|job| job[1].as_str().unwrap().into()).collect()
    }

    /// Waits until a job runs, and returns its id.
    pub async fn running(&self) -> String {
        eventually("a job runs", async || self.get("/queue").await["queue_running"][0].is_array())
            .await;
        self.queue().await.remove(0)
    }

    /// Waits for a job's end, and returns its history entry.
    pub async fn ended(&self, prompt_id: &str) -> Value {
        let entry = async || self.get(&format!("/history/{prompt_id}")).await[prompt_id].clone();
        eventually("the job ends", async || entry().await.is_object()).await;
        entry().await
    }

    /// The name of the last event of a job, such as `execution_success`.
    pub async fn outcome(&self, prompt_id: &str) -> Value {
        self.ended(prompt_id).await["status"]["messages"].as_array().unwrap().last().unwrap()[0]
            .clone()
    }
}

fn fresh_base() -> PathBuf {
    let base = xtask::target().join("tmp/comfyui");
    if base.exists() {
        fs::remove_dir_all(&base).unwrap();
    }
    fs::create_dir_all(base.join("custom_nodes")).unwrap();
    fs::write(
        base.join("custom_nodes/dsh_test_nodes.py"),
        include_str!("../nodes/dsh_test_nodes.py"),
    )
    .unwrap();
    base
}
