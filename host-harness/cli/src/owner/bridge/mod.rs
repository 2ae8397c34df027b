//! The owner's side of the DSH bridge: many conversations' calls at once, on one connection.

mod messages;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use dsh_wasm_runtime::{Audience, Call, Context, Lease, Object, Workspace};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::messages::{Asked, Called, Request, Served, State, Told};
use super::delivery::{Delivery, Local};
use super::harness::Harness;
use super::{random_token, web};
use crate::protocol;
use crate::socket::Connection;

struct Bridge {
    harness: Arc<Harness>,
    credentials: Lease,
    token: String,
    server: Option<web::Server>,
    /// By the request's id.
    calls: HashMap<u64, CancellationToken>,
}

type Answering = BoxFuture<'static, Result<Value>>;

pub async fn serve(harness: Arc<Harness>, mut connection: Connection) -> Result<()> {
    let (mut changes, mut told) = (harness.own.subscribe(), None);
    let credentials = harness.runtime.credentials.lend(Default::default());
    let mut bridge =
        Bridge { harness, credentials, token: random_token(), server: None, calls: HashMap::new() };
    let mut answering = FuturesUnordered::new();
    changes.mark_changed();
    loop {
        // The state that a request has changed goes out before its answer.
        let message = tokio::select! {
            biased;
            Ok(()) = changes.changed() => {
                let state = State::of(&bridge.harness.entries());
                if told.replace(state.clone()).as_ref() == Some(&state) {
                    continue;
                }
                Told::State { state }
            }
            Some((id, answer)) = answering.next() => {
                bridge.calls.remove(&id);
                match answer {
                    _ if id == 0 => continue,
                    Ok(value) => Told::Answer { id, value },
                    Err(error) => Told::Failure { id, message: format!("{error:#}") },
                }
            }
            request = connection.receiver.next() => {
                let Some(Request { id, asked }) = request? else { return Ok(()) };
                let answer = bridge.take(id, asked).await.unwrap_or_else(|error| async { Err(error) }.boxed());
                answering.push(answer.map(move |answer| (id, answer)));
                continue;
            }
        };
        protocol::send(&mut connection.writer, &message).await?;
    }
}

impl Bridge {
    /// Does at once what later requests rely on, and gives the rest.
    async fn take(&mut self, id: u64, asked: Asked) -> Result<Answering> {
        let (harness, mut value) = (self.harness.clone(), Value::Null);
        match asked {
            Asked::Call(asked) => {
                let cancel = self.calls.entry(id).or_default().clone();
                return Ok(call(harness, asked, cancel).boxed());
            }
            Asked::Doctor => return Ok(async move { Ok(json!(harness.doctor().await)) }.boxed()),
            Asked::Cancel { call } => {
                self.calls.get(&call).into_iter().for_each(CancellationToken::cancel)
            }
            Asked::EndConversation { conversation } => harness.end_conversation(&conversation),
            Asked::Credentials { values } => self.credentials.replace(values),
            Asked::Adopt { source, settings } => {
                value = harness.adopt_settings(&source, settings).await?.into()
            }
            Asked::Serve => {
                let server = match self.server.take() {
                    Some(server) => server,
                    None => {
                        web::Server::start(harness, 0, self.token.clone(), web::Role::BehindDsh)
                            .await?
                    }
                };
                value = json!(Served {
                    port: self.server.insert(server).port,
                    token: self.token.clone()
                });
            }
        }
        Ok(async { Ok(value) }.boxed())
    }
}

async fn call(
    harness: Arc<Harness>,
    asked: messages::Call,
    cancel: CancellationToken,
) -> Result<Value> {
    let (plugin, tool) = harness.tool(&asked.tool)?;
    let arguments: Object =
        serde_json::from_str(&asked.arguments).context("The arguments must be a JSON object")?;
    let context = Context {
        audience: Audience::Model,
        saves_files: false,
        wait_limit_ms: u64::MAX,
        conversation: asked.conversation,
        parent_conversation: asked.parent,
    };
    let workspace = asked.workspace.map(|folder| Workspace::Roots(vec![folder]));
    let workspace = workspace
        .ok_or("No file can be read or saved, because this conversation has no workspace.".into());
    let local = asked.origin.is_none().then_some(Local::Cache);
    let caller = Delivery::new(harness, async { workspace }.boxed(), local, asked.origin);
    let call = Call { context, caller, cancel, progress: Default::default() };
    Ok(json!(Called::from(plugin.call(&tool, arguments, call).await)))
}
