//! The time that we add to a job. The floor is a bare client: `POST /prompt` until `executing` null.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Mcp, prompts};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;

use crate::{median, row, timed};

struct Floor {
    url: String,
    http: reqwest::Client,
    socket: WebSocketStream<TcpStream>,
}

impl Floor {
    async fn connect(comfy: &Comfy) -> Self {
        let stream = TcpStream::connect(&comfy.url["http://".len()..]).await.unwrap();
        let url = format!("{}/ws?clientId=floor", comfy.url.replace("http", "ws"));
        let (socket, _) = tokio_tungstenite::client_async(url, stream).await.unwrap();
        Self { url: format!("{}/prompt", comfy.url), http: reqwest::Client::new(), socket }
    }

    async fn run(&mut self, prompt: Value) {
        let body = json!({"prompt": prompt, "client_id": "floor"});
        let answer: Value =
            self.http.post(&self.url).json(&body).send().await.unwrap().json().await.unwrap();
        while let Some(message) = self.socket.next().await {
            let event: Value =
                serde_json::from_slice(&message.unwrap().into_data()).unwrap_or_default();
            if event["type"] == "executing"
                && event["data"]["node"].is_null()
                && event["data"]["prompt_id"] == answer["prompt_id"]
            {
                return;
            }
        }
    }

    /// Runs each job once bare and once through `ours`, in turn, and prints the median difference.
    async fn compare(
        &mut self,
        measure: &str,
        target: Option<f64>,
        pairs: usize,
        job: impl Fn(usize) -> Value,
        ours: impl AsyncFn(Value),
    ) {
        ours(job(0)).await;
        let (mut floors, mut added) = (Vec::new(), Vec::new());
        for pair in 0..pairs {
            let (floor, ()) = timed(self.run(job(pair))).await;
            added.push(timed(ours(job(pair))).await.0 - floor);
            floors.push(floor);
            // What we do after answering must not count against the next floor.
            tokio::time::sleep(std::time::Duration::from_millis(40)).await;
        }
        row(
            measure,
            median(added),
            "ms",
            &format!("ComfyUI alone: {:.1} ms", median(floors)),
            target,
        );
    }
}

pub async fn measure(comfy: &Comfy) {
    let (mut floor, home) = (Floor::connect(comfy).await, Home::at(&comfy.url).await);
    let tiny = |_| prompts::picture();
    // Spread evenly over 50 to 650 ms, in an order that no poller could be in step with.
    let random = |pair| prompts::slow(0.05 + (pair as f64 * 0.618_034).fract() * 0.6);
    let large = |_| {
        let mut prompt = prompts::picture();
        (prompt["1"]["inputs"]["width"], prompt["1"]["inputs"]["height"]) =
            (2048.into(), 2048.into());
        prompt
    };
    let terminal = async |workflow: Value| {
        drop(home.call("comfyui_run", json!({ "workflow": workflow })).await.ok())
    };
    floor
        .compare(
            "Added to a tiny job, `dsh-wasm call` with no owner running",
            None,
            41,
            tiny,
            terminal,
        )
        .await;

    let (stdio, served) = (home.mcp().await, home.serve().await);
    let http = Mcp::over_http(&served, true).await;
    let shown = async |mcp: &Mcp, prompt| assert_eq!(mcp.run(prompt).await.ok().images.len(), 1);
    floor
        .compare(
            "Added to a tiny job, MCP on stdio, picture included",
            Some(9.0),
            201,
            tiny,
            async |it| shown(&stdio, it).await,
        )
        .await;
    floor
        .compare(
            "Added to a job of random length, MCP on stdio",
            Some(9.0),
            41,
            random,
            async |it| shown(&stdio, it).await,
        )
        .await;
    floor
        .compare("Added to a tiny job, MCP over HTTP", Some(9.0), 101, tiny, async |it| {
            shown(&http, it).await
        })
        .await;
    floor
        .compare("Added to a tiny job, `dsh-wasm call` beside an owner", None, 41, tiny, terminal)
        .await;
    floor
        .compare(
            "Added to a 2048 × 2048 picture, scaled for the model",
            None,
            11,
            large,
            async |it| shown(&stdio, it).await,
        )
        .await;
}
