//! MCP: the plugins' tools as tools and their skills as prompts, on any transport.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_wasm_runtime::{
    self as runtime, Audience, Call, Effects, Output, Plugin, Progress, Workspace,
};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{Peer, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Mutex, mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::delivery::{Delivery, Local};
use super::elicitation::{self, Calling};
use super::harness::Harness;
use super::random_token;
use crate::socket::Connection;

/// Many clients give up on a call after 60 s.
const WAIT_LIMIT: Duration = Duration::from_secs(45);
const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);

pub enum Transport {
    Stdio,
    /// The token fires when `serve` stops.
    Http(CancellationToken),
}

/// One client's session, which is one conversation.
pub struct Session {
    harness: Arc<Harness>,
    transport: Transport,
    workspace: Option<PathBuf>,
    /// Made at the first call.
    conversation: OnceLock<String>,
    calls: Mutex<HashMap<RequestId, CancellationToken>>,
    ended: CancellationToken,
}

pub async fn serve(
    harness: Arc<Harness>,
    connection: Connection,
    workspace: Option<PathBuf>,
) -> Result<()> {
    let session = Session::new(harness, Transport::Stdio, workspace);
    session.serve((connection.receiver.reader, connection.writer)).await?.waiting().await?;
    Ok(())
}

pub fn describe(tool: &runtime::Tool) -> Tool {
    let has = |effect| tool.effects.contains(effect);
    let annotations = ToolAnnotations::new()
        .read_only(has(Effects::READ_ONLY))
        .destructive(has(Effects::DESTRUCTIVE))
        .idempotent(has(Effects::IDEMPOTENT))
        .open_world(has(Effects::OPEN_WORLD));
    let schema = tool.arguments.json().as_object().cloned().unwrap_or_default();
    Tool::new(tool.name.clone(), tool.description.clone(), schema)
        .with_title(&tool.title)
        .with_annotations(annotations)
}

impl Session {
    pub fn new(harness: Arc<Harness>, transport: Transport, workspace: Option<PathBuf>) -> Self {
        Self {
            harness,
            transport,
            workspace,
            conversation: OnceLock::new(),
            calls: Mutex::default(),
            ended: CancellationToken::new(),
        }
    }

    fn gather<T, I: IntoIterator<Item = T>>(&self, of: impl Fn(&runtime::Manifest) -> I) -> Vec<T> {
        self.harness.plugins().iter().map(Plugin::manifest).flat_map(of).collect()
    }

    fn begin(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Calling, ErrorData> {
        let (plugin, tool) = self
            .harness
            .tool(&request.name)
            .map_err(|error| ErrorData::invalid_params(error.0, None))?;
        let offered = context.client_capabilities().unwrap_or_default();
        let has_roots = !is_sessionless(context) && offered.roots.is_some();
        let has_forms = offered.elicitation.is_some_and(|it| it.form.is_some() || it.url.is_none());
        let workspace = workspace(has_roots.then(|| context.peer.clone()), self.workspace.clone());
        let local = matches!(self.transport, Transport::Stdio).then_some(Local::Cache);
        let context = runtime::Context {
            audience: Audience::Model,
            saves_files: false,
            wait_limit_ms: WAIT_LIMIT.as_millis() as u64,
            conversation: Some(self.conversation(context)),
            parent_conversation: None,
        };
        let caller = Delivery::new(self.harness.clone(), Box::pin(workspace), local, None);
        let (asker, questions) = mpsc::unbounded_channel();
        let call = Call {
            questions: has_forms.then_some(asker),
            ..Call::new(context, caller, CancellationToken::new())
        };
        Ok(Calling {
            questions,
            progressed: call.progress.subscribe(),
            cancel: call.cancel.clone(),
            output: Box::pin(async move {
                plugin.call(&tool, request.arguments.unwrap_or_default(), call).await
            }),
        })
    }

    /// HTTP without sessions cannot tell its clients apart, so they are one conversation.
    fn conversation(&self, context: &RequestContext<RoleServer>) -> String {
        match self.transport {
            Transport::Http(_) if is_sessionless(context) => "sessionless".into(),
            _ => self.conversation.get_or_init(random_token).clone(),
        }
    }

    /// Returns when the client cancels by hanging up, which is how HTTP without sessions says it.
    /// Everywhere else only `notifications/cancelled` counts.
    async fn hung_up(&self, context: &RequestContext<RoleServer>) {
        if let (Transport::Http(stopping), true) = (&self.transport, is_sessionless(context)) {
            context.ct.cancelled().await;
            if !stopping.is_cancelled() {
                return;
            }
        }
        std::future::pending().await
    }
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        let instructions = self.gather(|it| it.instructions.clone());
        let offered = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts();
        ServerConfig::new(offered.build())
            .with_server_info(Implementation::new("dsh-wasm", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions.join("\n\n"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.harness.tools();
        Ok(ListToolsResult::with_all_items(tools.iter().map(|tool| describe(tool)).collect()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let skills = self.gather(|it| it.skills.clone());
        Ok(ListPromptsResult::with_all_items(
            skills.iter().map(|it| Prompt::new(&it.name, Some(&it.description), None)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let skill = self
            .gather(|it| it.skills.clone())
            .into_iter()
            .find(|skill| skill.name == request.name);
        let skill = skill.ok_or_else(|| {
            ErrorData::invalid_params(format!("There is no prompt {}.", request.name), None)
        })?;
        let message = PromptMessage::new_text(Role::User, &skill.body);
        Ok(GetPromptResult::new(vec![message]).with_description(&skill.description).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let expired = || ErrorData::invalid_params("This question has expired. Call again.", None);
        let mut calling = match &request.request_state {
            Some(state) => self
                .harness
                .parked
                .take(state, request.input_responses.as_ref())
                .ok_or_else(expired)?,
            None => self.begin(request, &context)?,
        };
        let (cancel, progressed) = (calling.cancel.clone(), calling.progressed.clone());
        self.calls.lock().await.insert(context.id.clone(), cancel.clone());
        let mut relay = std::pin::pin!(async {
            let cancelling = async {
                self.hung_up(&context).await;
                cancel.cancel();
            };
            tokio::join!(cancelling, report(progressed, &context));
            std::future::pending().await
        });
        let mut asking = FuturesUnordered::new();
        let response = loop {
            tokio::select! {
                biased;
                Some(()) = asking.next() => {}
                output = &mut calling.output => break result(output).into(),
                Some(question) = calling.questions.recv() => match is_sessionless(&context) {
                    true => break self.harness.parked.park(calling, question).into(),
                    false => asking.push(elicitation::ask(context.peer.clone(), question)),
                },
                never = &mut relay => break never,
            }
        };
        self.calls.lock().await.remove(&context.id);
        Ok(response)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (harness, mut changes) = (self.harness.clone(), self.harness.own.subscribe());
        let mut told = harness.tools();
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            while changes.changed().await.is_ok() {
                let before = std::mem::replace(&mut told, harness.tools());
                if !before.iter().map(Arc::as_ptr).eq(told.iter().map(Arc::as_ptr))
                    && context.peer.notify_tool_list_changed().await.is_err()
                {
                    break;
                }
            }
        }));
    }

    async fn on_cancelled(
        &self,
        notification: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        let calls = self.calls.lock().await;
        if let Some(cancel) = notification.request_id.and_then(|id| calls.get(&id)) {
            cancel.cancel();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.ended.cancel();
        self.conversation.get().into_iter().for_each(|it| self.harness.end_conversation(it));
    }
}

fn is_sessionless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

/// The client's roots, else `--workspace`.
#[expect(deprecated, reason = "clients before the protocol of 2026-07-28 name their workspace so")]
async fn workspace(
    client: Option<Peer<RoleServer>>,
    fallback: Option<PathBuf>,
) -> Result<Workspace, String> {
    let mut folders = Vec::new();
    if let Some(client) = client
        && let Ok(Ok(listed)) = tokio::time::timeout(ROOTS_TIMEOUT, client.list_roots()).await
    {
        folders.extend(
            listed
                .roots
                .iter()
                .filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok()),
        );
    }
    if folders.is_empty() {
        folders.push(fallback.ok_or(
            "No file can be read or saved, because this client has no workspace. Pass the content itself, \
             or have the user add `--workspace DIR` to the dsh-wasm command.",
        )?);
    }
    Ok(Workspace::Roots(folders))
}

/// Sends progress to a client that asked for it. MCP wants it to rise, so each step of the plugin
/// is counted on top of those before it.
async fn report(mut progressed: watch::Receiver<Progress>, context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let (mut base, mut last) = (0.0, -1.0);
    while progressed.changed().await.is_ok() {
        let Progress { done, total, message } = progressed.borrow_and_update().clone();
        if base + done <= last {
            base = last + 1.0 - done;
        }
        last = base + done;
        let mut notification =
            ProgressNotificationParam::new(token.clone(), last).with_message(message);
        notification.total = total.map(|total| base + total);
        if context.peer.notify_progress(notification).await.is_err() {
            return;
        }
    }
}

fn result(output: Output) -> CallToolResult {
    let images = output
        .images
        .into_iter()
        .map(|it| ContentBlock::image(BASE64_STANDARD.encode(it.data), it.mime_type));
    let content = [ContentBlock::text(output.text)].into_iter().chain(images).collect();
    let mut result = if output.failed {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    result.structured_content = output.structured.map(Into::into);
    result
}
