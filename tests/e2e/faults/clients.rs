//! The three kinds of client. Each connects again after the harness has gone.

use dsh_wasm_tests::{Mcp, Served};
use reqwest::Method;
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};

use super::Run;

/// What a client whose connection ends can tell its user.
const GONE: &str = "The harness has ended";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Mcp,
    Terminal,
    /// It queues through the routes, and follows the job from a terminal.
    Routes,
}

pub struct Client {
    kind: Kind,
    mcp: Option<Mcp>,
    served: Option<Served>,
}

type Told = Result<Value, String>;

impl Client {
    pub fn new(kind: Kind) -> Self {
        Self { kind, mcp: None, served: None }
    }

    pub async fn submit(&mut self, run: &Run, workflow: Value, in_background: bool) -> Told {
        if self.kind == Kind::Routes {
            let saved =
                self.post(run, "workflows", json!({"name": "Job", "workflow": workflow})).await?;
            return self.post(run, "workflows/run", json!({"id": saved["workflow"]["id"]})).await;
        }
        let mode = if in_background { "async" } else { "sync" };
        self.call(run, "comfyui_run", json!({"workflow": workflow, "mode": mode})).await
    }

    /// It may fail, and the job then ends in its own way.
    pub async fn cancel(&mut self, run: &Run, id: &str) {
        let _ = self.call(run, "comfyui_job", json!({"action": "cancel", "promptId": id})).await;
    }

    pub async fn wait(&mut self, run: &Run, id: &str) -> Told {
        self.call(run, "comfyui_job", json!({"action": "wait", "promptId": id})).await
    }

    async fn call(&mut self, run: &Run, tool: &'static str, arguments: Value) -> Told {
        if self.kind != Kind::Mcp {
            let finished = run.home.call(tool, arguments).await;
            return serde_json::from_str(&finished.out).map_err(|_| finished.error);
        }
        if self.mcp.is_none() {
            let _peace = run.peace.read().await;
            self.mcp = Some(run.home.mcp().await);
        }
        let asked = CallToolRequestParams::new(tool)
            .with_arguments(serde_json::from_value(arguments).unwrap());
        let result = self.mcp.as_ref().unwrap().client.call_tool(asked).await;
        self.mcp.take_if(|_| result.is_err());
        let result = result.map_err(|_| GONE)?;
        result.structured_content.ok_or_else(|| json!(result.content).to_string())
    }

    async fn post(&mut self, run: &Run, route: &str, body: Value) -> Told {
        if self.served.is_none() {
            let _peace = run.peace.read().await;
            self.served = Some(run.home.serve().await);
        }
        let request =
            self.served.as_ref().unwrap().request(Method::POST, &format!("/comfyui/{route}"));
        let answer = async { request.json(&body).send().await?.json::<Value>().await }.await;
        self.served.take_if(|_| answer.is_err());
        let answer = answer.map_err(|_| GONE)?;
        answer["error"].as_str().map(String::from).map_or(Ok(answer), Err)
    }
}
