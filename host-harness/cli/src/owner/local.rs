//! The services that plugins get for the local user: the other plugins' tools, and the endpoint's model.

use std::sync::Arc;

use dsh_wasm_runtime::services::{Principal, Provider, Reply, Served, ToolRequest};
use dsh_wasm_runtime::{
    Audience, Call, Cause, Context, Failure, ListedModel, ListedTool, ModelRequest, Output,
    Workspace,
};
use futures::FutureExt;
use serde_json::Value;

use super::delivery::{self, Delivery};
use super::harness::Harness;

pub struct Local(pub Arc<Harness>);

impl Provider for Local {
    fn tools<'a>(&'a self, _: &'a Principal) -> Served<'a, Vec<ListedTool>> {
        let plugins = self.0.plugins();
        let tools = plugins.iter().flat_map(|plugin| plugin.tools()).map(|tool| ListedTool {
            name: tool.name.clone(),
            description: tool.description.clone(),
            input_schema: tool.arguments.json().to_string(),
        });
        std::future::ready(Ok(tools.collect())).boxed()
    }

    fn call<'a>(&'a self, principal: &'a Principal, request: ToolRequest) -> Served<'a, String> {
        Box::pin(async move {
            let failed = |code, message: String| Failure::new(Cause::Failed, code, message);
            let (plugin, tool) =
                self.0.tool(&request.tool).map_err(|it| failed("UNKNOWN_TOOL", it.0))?;
            let arguments = serde_json::from_str(&request.arguments)
                .map_err(|it| failed("TOOL_FAILED", it.to_string()))?;
            let roots = Some(principal.workspace.clone())
                .filter(|roots| !roots.is_empty())
                .map(Workspace::Roots);
            let workspace = roots.ok_or(
                "No file can be read or saved, because this work was begun without a workspace."
                    .into(),
            );
            let caller = Delivery::new(
                self.0.clone(),
                async { workspace }.boxed(),
                Some(delivery::Local::Cache),
                None,
            );
            let context = Context {
                audience: Audience::Person,
                saves_files: false,
                wait_limit_ms: u64::MAX,
                conversation: None,
                parent_conversation: None,
            };
            match plugin.call(&tool, arguments, Call::new(context, caller, request.cancel)).await {
                Output { is_cut_off: true, text, .. } => {
                    Err(Failure::new(Cause::Lost, "CALL_LOST", text))
                }
                Output { failed: true, text, .. } => Err(failed("TOOL_FAILED", text)),
                Output { structured, text, .. } => {
                    Ok(structured.map_or(Value::from(text), Value::from).to_string())
                }
            }
        })
    }

    fn models(&self) -> Served<'_, Vec<ListedModel>> {
        std::future::ready(self.0.own.borrow().endpoint.models()).boxed()
    }

    fn ask(&self, request: ModelRequest) -> Served<'_, Reply> {
        let endpoint = self.0.own.borrow().endpoint.clone();
        Box::pin(async move { endpoint.ask(request, &self.0.runtime.credentials).await })
    }
}
