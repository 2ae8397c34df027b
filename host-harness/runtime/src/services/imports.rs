//! The imports for principals, tools and the model. Each checks its grant and its token first.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::{Principal, Provider, ToolRequest, absent};
use crate::bindings::dsh_wasm::plugin::{model, principals, toolbox};
use crate::imports::{Host, get};
use crate::sandbox::Sandbox;
use crate::{Cause, Failure, ListedModel, ListedTool, Manifest, ModelRequest, Runtime, Services};

/// The `invocation` resource.
#[derive(Clone)]
pub struct Invocation(CancellationToken);

/// The `reply` resource.
#[derive(Clone)]
pub struct OpenReply {
    author: (String, String),
    pieces: Arc<Mutex<BoxStream<'static, Result<String, Failure>>>>,
}

/// A use of a service that has been allowed.
pub(crate) struct Admitted {
    pub runtime: Arc<Runtime>,
    manifest: Arc<Manifest>,
    pub principal: Principal,
}

pub(crate) fn denied(message: impl Into<String>) -> Failure {
    Failure::new(Cause::Denied, "CAPABILITY_DENIED", message)
}

impl Sandbox {
    /// The manifest must ask for one of `services`.
    fn admit_ticket(&self, services: Services, token: &str) -> Result<Admitted, Failure> {
        let manifest = self.manifest.clone().filter(|it| it.services().intersects(services));
        let manifest = manifest
            .ok_or_else(|| denied("The plugin's manifest does not ask for this service."))?;
        let runtime = self.code.runtime.clone();
        let principal = runtime.signer.read(&manifest.name, token);
        let principal = principal
            .ok_or_else(|| denied("This work was begun in another home. Start it again here."))?;
        Ok(Admitted { runtime, manifest, principal })
    }

    pub(crate) fn admit(&self, services: Services, token: &str) -> Result<Admitted, Failure> {
        self.admit_ticket(services, token)
            .and_then(|it| if it.principal.is_ticket_only { Err(absent()) } else { Ok(it) })
    }
}

impl Admitted {
    async fn provider(&self) -> Result<Arc<dyn Provider>, Failure> {
        self.runtime.providers.of(&self.principal).await
    }

    fn is_own(&self, tool: &str) -> bool {
        self.manifest.tools.iter().any(|it| it.name == tool)
    }
}

impl principals::Host for Sandbox {
    fn of_request(
        &mut self,
        ticket: String,
        conversation: Option<String>,
    ) -> Result<Result<principals::Principal, Failure>> {
        Ok(self.admit_ticket(Services::all(), &ticket).and_then(
            |Admitted { runtime, manifest, mut principal }| {
                if principal.is_ticket_only {
                    let open = runtime.providers.conversations.borrow();
                    let found = conversation
                        .as_ref()
                        .and_then(|id| open.get(id))
                        .filter(|it| it.is_top_level)
                        .ok_or_else(absent)?;
                    principal = Principal {
                        conversation,
                        workspace: found.workspace.iter().cloned().collect(),
                        is_ticket_only: false,
                    };
                }
                runtime
                    .issue(&manifest.name, &principal)
                    .map_err(|error| denied(format!("{error:#}")))
            },
        ))
    }
}

impl<T> principals::HostWithStore<T> for Host {
    async fn arrived(accessor: &Accessor<T, Self>, token: String) -> Result<()> {
        if let Ok(Admitted { runtime, principal, .. }) =
            accessor.with(|mut it| it.get().admit(Services::all(), &token))
            && let Some(id) = principal.conversation
        {
            runtime
                .providers
                .conversations
                .subscribe()
                .wait_for(|open| open.contains_key(&id))
                .await?;
        }
        Ok(())
    }
}

impl toolbox::Host for Sandbox {}

impl<T> toolbox::HostWithStore<T> for Host {
    async fn list_tools(
        accessor: &Accessor<T, Self>,
        token: String,
    ) -> Result<Result<Vec<ListedTool>, Failure>> {
        let admitted = accessor.with(|mut it| it.get().admit(Services::TOOLS, &token));
        let listing = async move {
            let admitted = admitted?;
            let mut tools = admitted.provider().await?.tools(&admitted.principal).await?;
            tools.retain(|tool| !admitted.is_own(&tool.name));
            Ok(tools)
        };
        Ok(listing.await)
    }
}

impl toolbox::HostInvocation for Sandbox {
    fn new(&mut self) -> Result<Resource<Invocation>> {
        Ok(self.table.push(Invocation(CancellationToken::new()))?)
    }

    fn cancel(&mut self, invocation: Resource<Invocation>) -> Result<()> {
        self.table.get(&invocation)?.0.cancel();
        Ok(())
    }

    fn drop(&mut self, invocation: Resource<Invocation>) -> Result<()> {
        self.table.delete(invocation)?;
        Ok(())
    }
}

impl<T> toolbox::HostInvocationWithStore<T> for Host {
    async fn run(
        accessor: &Accessor<T, Self>,
        invocation: Resource<Invocation>,
        token: String,
        id: String,
        tool: String,
        arguments: String,
    ) -> Result<Result<String, Failure>> {
        let Invocation(cancel) = get(accessor, &invocation)?;
        let admitted = match accessor.with(|mut it| it.get().admit(Services::TOOLS, &token)) {
            Ok(admitted) if admitted.is_own(&tool) => {
                return Ok(Err(denied("A plugin cannot call its own tools.")));
            }
            Ok(admitted) => admitted,
            Err(failure) => return Ok(Err(failure)),
        };
        // The call, and what it starts, outlive this instance's thread.
        let calling = admitted.runtime.threads.clone().spawn(async move {
            admitted
                .provider()
                .await?
                .call(&admitted.principal, ToolRequest { id, tool, arguments, cancel })
                .await
        });
        Ok(calling.await?)
    }
}

impl model::Host for Sandbox {}

impl<T> model::HostWithStore<T> for Host {
    async fn list_models(
        accessor: &Accessor<T, Self>,
        token: String,
    ) -> Result<Result<Vec<ListedModel>, Failure>> {
        let admitted = accessor.with(|mut it| it.get().admit(Services::MODEL, &token));
        Ok(async move { admitted?.provider().await?.models().await }.await)
    }
}

impl model::HostReply for Sandbox {
    fn author(&mut self, reply: Resource<OpenReply>) -> Result<(String, String)> {
        Ok(self.table.get(&reply)?.author.clone())
    }

    fn drop(&mut self, reply: Resource<OpenReply>) -> Result<()> {
        self.table.delete(reply)?;
        Ok(())
    }
}

impl<T> model::HostReplyWithStore<T> for Host {
    async fn start(
        accessor: &Accessor<T, Self>,
        token: String,
        request: ModelRequest,
    ) -> Result<Result<Resource<OpenReply>, Failure>> {
        let admitted = accessor.with(|mut it| it.get().admit(Services::MODEL, &token));
        Ok(match async move { admitted?.provider().await?.ask(request).await }.await {
            Ok(reply) => {
                let reply = OpenReply {
                    author: reply.author,
                    pieces: Arc::new(reply.pieces.fuse().boxed().into()),
                };
                Ok(accessor.with(|mut access| access.get().table.push(reply))?)
            }
            Err(failure) => Err(failure),
        })
    }

    async fn next(
        accessor: &Accessor<T, Self>,
        reply: Resource<OpenReply>,
    ) -> Result<Result<Option<String>, Failure>> {
        Ok(get(accessor, &reply)?.pieces.lock().await.next().await.transpose())
    }
}
