//! The time that we add to a job. The floor is a bare client: `POST /prompt` until `executing` null.

use std::time::Duration;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Mcp, prompts};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use xtask::rivals::Rival;

use crate::{median, rivals, row, timed};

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

    /// Runs each job once bare and once through `ours`, in turn. Gives the medians of the difference and of the floor.
    async fn added(
        &mut self,
        pairs: usize,
        job: impl Fn(usize) -> Value,
        ours: impl AsyncFn(Value),
    ) -> (f64, f64) {
        ours(job(0)).await;
        let (mut floors, mut added) = (Vec::new(), Vec::new());
        for pair in 0..pairs {
            let (floor, ()) = timed(self.run(job(pair))).await;
            added.push(timed(ours(job(pair))).await.0 - floor);
            floors.push(floor);
            // What we do after answering must not count against the next floor.
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        (median(added), median(floors))
    }
}

fn show(measure: &str, (added, floor): (f64, f64)) {
    row(measure, added, "ms", &format!("ComfyUI alone: {floor:.1} ms"), None);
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
    show(
        "Added to a tiny job, `dsh-wasm call` with no owner running",
        floor.added(41, tiny, terminal).await,
    );

    let (stdio, served) = (home.mcp().await, home.serve().await);
    let http = Mcp::over_http(&served, true).await;
    let shown = async |mcp: &Mcp, prompt| assert_eq!(mcp.run(prompt).await.ok().images.len(), 1);
    let over_stdio = async |it| shown(&stdio, it).await;
    show(
        "Added to a tiny job, MCP on stdio, picture included",
        floor.added(201, tiny, over_stdio).await,
    );
    show(
        "Added to a tiny job, MCP over HTTP",
        floor.added(101, tiny, async |it| shown(&http, it).await).await,
    );
    show(
        "Added to a tiny job, `dsh-wasm call` beside an owner",
        floor.added(41, tiny, terminal).await,
    );
    show(
        "Added to a 2048 × 2048 picture, scaled for the model",
        floor.added(11, large, over_stdio).await,
    );

    let mut theirs = Vec::new();
    for (rival, pause, pairs) in [(Rival::Npm, 20, 21), (Rival::Pypi, 0, 7), (Rival::Npm, 2, 21)] {
        let mcp = rivals::start(rival, comfy).await;
        let running = async |it| rivals::run(rival, &mcp, it, Duration::from_millis(pause)).await;
        theirs.push((rival, floor.added(pairs, random, running).await.0));
    }
    let (_, hammered) = theirs.pop().unwrap();
    row("Added by comfyui-mcp, polled every 2 ms and not every 20", hammered, "ms", "", None);
    let (beside, best) = rivals::beside(&theirs, "ms");
    let (added, _) = floor.added(41, random, over_stdio).await;
    row(
        "Added to a job of random length, MCP on stdio, picture included",
        added,
        "ms",
        &beside,
        Some(best / 2.0),
    );
}
