//! An MCP client, on rmcp.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::*;
use rmcp::service::{
    ClientLifecycleMode, NotificationContext, PeerRequestOptions, RequestContext, RequestHandle,
    RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, ClientServiceExt, RoleClient};
use serde_json::Value;
use tokio::process::{Child, Command};

use crate::Served;

pub struct Mcp {
    pub client: RunningService<RoleClient, Handler>,
    child: Option<Child>,
}

#[derive(Default)]
pub struct Handler {
    roots: Vec<PathBuf>,
    /// What its user will answer, in order, and what they were asked.
    answers: Mutex<Vec<Value>>,
    questions: Mutex<Vec<String>>,
    tool_list_changes: AtomicUsize,
    progress: Arc<Mutex<Vec<ProgressNotificationParam>>>,
}

pub struct Answer {
    pub failed: bool,
    pub text: String,
    pub images: Vec<Vec<u8>>,
    pub structured: Value,
}

#[expect(deprecated, reason = "roots are how clients before 2026-07-28 name a workspace")]
impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info =
            ClientConfig::default().with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        info.capabilities.roots = (!self.roots.is_empty()).then(Default::default);
        info.capabilities.elicitation =
            (!self.answers.lock().unwrap().is_empty()).then(Default::default);
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.questions
            .lock()
            .unwrap()
            .push(serde_json::json!(request)["message"].as_str().unwrap().into());
        Ok(serde_json::from_value(self.answers.lock().unwrap().remove(0)).unwrap())
    }

    async fn list_roots(
        &self,
        _: RequestContext<RoleClient>,
    ) -> Result<ListRootsResult, ErrorData> {
        let uri = |root| reqwest::Url::from_directory_path(root).unwrap();
        Ok(ListRootsResult::new(self.roots.iter().map(|root| Root::new(uri(root))).collect()))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tool_list_changes.fetch_add(1, Ordering::Relaxed);
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.progress.lock().unwrap().push(progress);
    }
}

impl Mcp {
    pub async fn over_stdio(mut command: Command, roots: Vec<PathBuf>) -> Self {
        let mut child = command.spawn().unwrap();
        let transport = (child.stdout.take().unwrap(), child.stdin.take().unwrap());
        let handler = Handler { roots, ..Handler::default() };
        let client =
            handler.serve_with_lifecycle(transport, ClientLifecycleMode::Initialize).await.unwrap();
        Self { client, child: Some(child) }
    }

    /// Without `sessions` it speaks the protocol of 2026-07-28.
    pub async fn over_http(served: &Served, sessions: bool) -> Self {
        Self::with_user(served, sessions, Vec::new()).await
    }

    /// Its user gives these answers to elicitations.
    pub async fn with_user(served: &Served, sessions: bool, answers: Vec<Value>) -> Self {
        let config =
            StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", served.origin));
        let transport = StreamableHttpClientTransport::with_client(
            reqwest::Client::new(),
            config.auth_header(&served.token),
        );
        let lifecycle = match sessions {
            true => ClientLifecycleMode::Initialize,
            false => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        };
        Self {
            client: Handler { answers: answers.into(), ..Handler::default() }
                .serve_with_lifecycle(transport, lifecycle)
                .await
                .unwrap(),
            child: None,
        }
    }

    pub fn process(&self) -> u32 {
        self.child.as_ref().and_then(Child::id).unwrap()
    }

    pub fn tool_list_changes(&self) -> usize {
        self.client.service().tool_list_changes.load(Ordering::Relaxed)
    }

    /// Starts a call that can be cancelled.
    pub async fn begin(&self, tool: &str, arguments: Value) -> RequestHandle<RoleClient> {
        let parameters = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(serde_json::from_value(arguments).unwrap());
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(parameters));
        self.client
            .send_cancellable_request(request, PeerRequestOptions::no_options())
            .await
            .unwrap()
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        Answer::of(self.begin(tool, arguments).await).await
    }

    /// The structured result of a call that may take several rounds.
    pub async fn call_asking(&self, tool: &str, arguments: Value) -> Value {
        let parameters = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(serde_json::from_value(arguments).unwrap());
        self.client.call_tool(parameters).await.unwrap().structured_content.unwrap()
    }

    pub fn questions(&self) -> Vec<String> {
        self.client.service().questions.lock().unwrap().clone()
    }

    pub async fn run(&self, workflow: Value) -> Answer {
        self.call("comfyui_run", serde_json::json!({ "workflow": workflow })).await
    }

    /// Queues a workflow and returns its prompt id.
    pub async fn queue(&self, workflow: Value) -> String {
        let queued = self
            .call("comfyui_run", serde_json::json!({"workflow": workflow, "mode": "async"}))
            .await
            .ok();
        queued.structured["promptId"].as_str().unwrap().into()
    }

    pub async fn job(&self, action: &str, prompt_id: &str) -> Answer {
        self.call("comfyui_job", serde_json::json!({"action": action, "promptId": prompt_id})).await
    }

    /// All progress so far.
    pub fn progress(&self) -> Vec<ProgressNotificationParam> {
        self.client.service().progress.lock().unwrap().clone()
    }

    /// Whether a node has reported a step since this was last asked.
    pub fn saw_steps(&self) -> bool {
        std::mem::take(&mut *self.client.service().progress.lock().unwrap())
            .iter()
            .any(|it| it.total.is_some())
    }

    /// Closes standard input, as clients do, and waits for the process.
    pub async fn close(self) {
        self.client.cancel().await.unwrap();
        if let Some(mut child) = self.child {
            assert!(child.wait().await.unwrap().success());
        }
    }
}

impl Answer {
    pub async fn of(call: RequestHandle<RoleClient>) -> Self {
        let ServerResult::CallToolResult(result) = call.await_response().await.unwrap() else {
            panic!("not a tool's result")
        };
        let images = result.content.iter().filter_map(ContentBlock::as_image);
        Self {
            failed: result.is_error == Some(true),
            text: result
                .content
                .iter()
                .filter_map(ContentBlock::as_text)
                .map(|it| it.text.as_str())
                .collect(),
            images: images.map(|image| BASE64_STANDARD.decode(&image.data).unwrap()).collect(),
            structured: result.structured_content.unwrap_or_default(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.failed, "{}", self.text);
        self
    }

    /// The message of a call that failed.
    #[track_caller]
    pub fn error(self) -> String {
        assert!(self.failed, "{}", self.text);
        self.text
    }

    pub fn status(&self) -> &str {
        self.structured["status"].as_str().unwrap_or(&self.text)
    }

    pub fn prompt_id(&self) -> &str {
        self.structured["promptId"].as_str().unwrap()
    }

    /// A field of the first file.
    #[track_caller]
    pub fn media(&self, field: &str) -> &str {
        self.structured["media"][0][field]
            .as_str()
            .unwrap_or_else(|| panic!("no {field} in {}", self.structured))
    }
}
