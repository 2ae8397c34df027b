//! What the host does for a plugin on someone's behalf, and who is there to do it.

mod endpoint;
mod files;
mod imports;
mod principal;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use self::endpoint::Endpoint;
pub use self::imports::{Invocation, OpenReply};
pub use self::principal::Principal;
pub(crate) use self::principal::Signer;
use crate::{Cause, Failure, ListedModel, ListedTool, ModelRequest};

/// Apart from the others, because their types travel to the DSH bridge as JSON.
pub(crate) mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        interfaces: "
            import dsh-wasm:plugin/model@0.1.0;
            import dsh-wasm:plugin/principals@0.1.0;
            import dsh-wasm:plugin/toolbox@0.1.0;
        ",
        imports: { default: trappable },
        additional_derives: [serde::Deserialize, serde::Serialize, schemars::JsonSchema],
        with: {
            "dsh-wasm:plugin/model.reply": super::OpenReply,
            "dsh-wasm:plugin/toolbox.invocation": super::Invocation,
        },
    });
}

pub type Served<'a, T> = BoxFuture<'a, Result<T, Failure>>;

pub struct ToolRequest {
    pub id: String,
    pub tool: String,
    pub arguments: String,
    pub cancel: CancellationToken,
}

pub struct Reply {
    /// The provider and the model.
    pub author: (String, String),
    pub pieces: BoxStream<'static, Result<String, Failure>>,
}

/// The harness for the local user, or DSH for one of its conversations.
pub trait Provider: Send + Sync {
    fn tools<'a>(&'a self, principal: &'a Principal) -> Served<'a, Vec<ListedTool>>;

    fn call<'a>(&'a self, principal: &'a Principal, request: ToolRequest) -> Served<'a, String>;

    fn models(&self) -> Served<'_, Vec<ListedModel>>;

    fn ask(&self, request: ModelRequest) -> Served<'_, Reply>;
}

pub struct Conversation {
    pub provider: Arc<dyn Provider>,
    pub parent: Option<String>,
    pub workspace: Option<PathBuf>,
    pub is_top_level: bool,
}

#[derive(Default)]
pub struct Providers {
    /// Set once every plugin has its settings.
    pub local: watch::Sender<Option<Arc<dyn Provider>>>,
    /// DSH's open ones.
    pub conversations: watch::Sender<HashMap<String, Conversation>>,
}

impl crate::Runtime {
    pub(crate) fn issue(
        &self,
        plugin: &str,
        principal: &Principal,
    ) -> anyhow::Result<bindings::dsh_wasm::plugin::principals::Principal> {
        let open = self.providers.conversations.borrow();
        let lineage = std::iter::successors(principal.conversation.as_ref(), |id| {
            open.get(*id)?.parent.as_ref()
        });
        self.signer.issue(plugin, principal, lineage.skip(1).take(8).cloned().collect())
    }
}

impl Providers {
    async fn of(&self, principal: &Principal) -> Result<Arc<dyn Provider>, Failure> {
        let found = match &principal.conversation {
            Some(id) => self.conversations.borrow().get(id).map(|it| it.provider.clone()),
            None => self
                .local
                .subscribe()
                .wait_for(Option::is_some)
                .await
                .ok()
                .and_then(|it| it.clone()),
        };
        found.ok_or_else(absent)
    }
}

fn absent() -> Failure {
    Failure::new(
        Cause::Absent,
        "OWNER_UNAVAILABLE",
        "No such conversation is open in DSH. Send a message in it first.",
    )
}

impl Failure {
    pub fn new(cause: Cause, code: &str, message: impl Into<String>) -> Self {
        Self { cause, code: code.into(), message: message.into() }
    }
}
