//! The owner's side of the DSH bridge: many conversations' calls at once, on one connection.

mod lent;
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

use self::lent::Dsh;
use self::messages::{Asked, Called, Request, Served, State, Told, Wanted};
use super::delivery::{Delivery, Local};
use super::harness::Harness;
use super::{random_token, web};
use crate::protocol;
use crate::socket::Connection;
use dsh_wasm_runtime::services::Conversation;
use tokio::sync::mpsc;

struct Bridge {
    harness: Arc<Harness>,
    credentials: Lease,
    token: String,
    server: Option<web::Server>,
    /// By the request's id.
    calls: HashMap<u64, CancellationToken>,
    dsh: Arc<Dsh>,
}

type Answering = BoxFuture<'static, Result<Value>>;

pub async fn serve(harness: Arc<Harness>, mut connection: Connection) -> Result<()> {
    let (mut changes, mut told) = (harness.own.subscribe(), None);
    let credentials = harness.runtime.credentials.lend(Default::default());
    let (outgoing, mut wants) = mpsc::unbounded_channel();
    let mut bridge = Bridge {
        harness,
        dsh: Dsh::new(outgoing).into(),
        credentials,
        token: random_token(),
        server: None,
        calls: HashMap::new(),
    };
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
            Some(told) = wants.recv() => told,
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
                return Ok(call(harness, self.dsh.clone(), asked, cancel).boxed());
            }
            Asked::Doctor => return Ok(async move { Ok(json!(harness.doctor().await)) }.boxed()),
            Asked::Cancel { call } => {
                self.calls.get(&call).into_iter().for_each(CancellationToken::cancel)
            }
            Asked::EndConversation { conversation } => harness.end_conversation(&conversation),
            Asked::Conversations { open } => self.open_conversations(open),
            Asked::Reply { to, piece } => self.dsh.hear(to, piece),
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

    fn provides(&self, conversation: &Conversation) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&conversation.provider), Arc::as_ptr(&self.dsh))
    }

    fn open_conversations(&self, open: Vec<messages::Conversation>) {
        self.harness.runtime.providers.conversations.send_modify(|all| {
            all.retain(|_, it| !self.provides(it));
            for messages::Conversation { id, parent, workspace, is_top_level } in open {
                all.insert(
                    id,
                    Conversation { provider: self.dsh.clone(), parent, workspace, is_top_level },
                );
            }
        });
    }
}

impl Drop for Bridge {
    /// No further call will come from its conversations.
    fn drop(&mut self) {
        for (id, _) in self
            .harness
            .runtime
            .providers
            .conversations
            .borrow()
            .iter()
            .filter(|(_, it)| self.provides(it))
        {
            self.harness.end_conversation(id);
        }
        self.open_conversations(Vec::new());
    }
}

async fn call(
    harness: Arc<Harness>,
    dsh: Arc<Dsh>,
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
        conversation: asked.conversation.clone(),
        parent_conversation: asked.parent,
    };
    let workspace = asked.workspace.map(|folder| Workspace::Roots(vec![folder]));
    let workspace = workspace
        .ok_or("No file can be read or saved, because this conversation has no workspace.".into());
    let local = asked.origin.is_none().then_some(Local::Cache);
    let caller = Delivery::new(harness, async { workspace }.boxed(), local, asked.origin);
    let (asker, mut questions) = mpsc::unbounded_channel();
    let call =
        Call { questions: Some(asker), is_in_dsh: true, ..Call::new(context, caller, cancel) };
    let relay = async {
        while let Some(mut question) = questions.recv().await {
            let (conversation, call_id) =
                (asked.conversation.clone().unwrap_or_default(), asked.call_id.clone());
            let mut exchange = dsh.want(Wanted::Approval {
                conversation,
                call_id,
                tool: asked.tool.clone(),
                question: question.text.clone(),
            });
            tokio::select! {
                decision = exchange.value() => decision.map(|it| question.settle(it)).unwrap_or_default(),
                () = question.withdrawn() => {}
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        output = plugin.call(&tool, arguments, call) => Ok(json!(Called::from(output))),
        never = relay => never,
    }
}
