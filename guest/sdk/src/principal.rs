//! The host's tools and model, used on someone's behalf.

use serde::{Deserialize, Serialize};

use crate::bindings::dsh_wasm::plugin::{model, principals, toolbox};
use crate::http::Request;
use crate::{Failure, Invocation, ListedModel, ListedTool, ModelRequest, Reply, Result};

/// Whom the plugin acts for. Store it with work that must go on after a restart.
#[derive(Clone, Deserialize, Serialize)]
pub struct Principal {
    pub(crate) token: String,
    /// DSH's conversation. `None` for the local user.
    pub conversation: Option<String>,
    /// The conversations that started it, the nearest first.
    pub ancestors: Vec<String>,
    pub workspace: Option<String>,
}

impl From<principals::Principal> for Principal {
    fn from(
        principals::Principal { token, conversation, ancestors, workspace }: principals::Principal,
    ) -> Self {
        Self { token, conversation, ancestors, workspace }
    }
}

impl Principal {
    /// Behind DSH, `conversation` must be an open top-level one.
    pub fn of_request(request: &Request, conversation: Option<&str>) -> Result<Self> {
        let ticket = request.headers().get("dsh-wasm-ticket").and_then(|it| it.to_str().ok());
        Ok(principals::of_request(ticket.unwrap_or_default(), conversation)?.into())
    }

    /// Returns once its conversation is open.
    pub async fn arrived(&self) {
        principals::arrived(self.token.clone()).await;
    }

    pub async fn tools(&self) -> Result<Vec<ListedTool>, Failure> {
        toolbox::list_tools(self.token.clone()).await
    }

    /// Answers JSON. Only [`Invocation::cancel`] stops the call.
    pub async fn call_tool(
        &self,
        invocation: &Invocation,
        id: &str,
        tool: &str,
        arguments: &serde_json::Value,
    ) -> Result<String, Failure> {
        invocation.run(self.token.clone(), id.into(), tool.into(), arguments.to_string()).await
    }

    pub async fn models(&self) -> Result<Vec<ListedModel>, Failure> {
        model::list_models(self.token.clone()).await
    }

    pub async fn ask_model(&self, request: ModelRequest) -> Result<Reply, Failure> {
        Reply::start(self.token.clone(), request).await
    }
}
