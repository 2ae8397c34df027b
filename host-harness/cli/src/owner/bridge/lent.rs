//! The services that DSH lends to its conversations: questions to the bridge, and its replies.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use dsh_wasm_runtime::services::{Principal, Provider, Reply, Served, ToolRequest};
use dsh_wasm_runtime::{Cause, Failure, ListedModel, ListedTool, ModelRequest};
use futures::{StreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::messages::{Piece, Told, Wanted};

type Open = Arc<Mutex<HashMap<u64, UnboundedSender<Piece>>>>;

pub struct Dsh {
    outgoing: UnboundedSender<Told>,
    open: Open,
}

/// Dropping it before its end withdraws it.
pub struct Exchange {
    id: u64,
    pieces: UnboundedReceiver<Piece>,
    outgoing: UnboundedSender<Told>,
    open: Open,
}

impl Dsh {
    pub fn new(outgoing: UnboundedSender<Told>) -> Self {
        Self { outgoing, open: Open::default() }
    }

    pub fn want(&self, wanted: Wanted) -> Exchange {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (id, (sender, pieces)) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), unbounded_channel());
        self.open.lock().expect("no holder panics").insert(id, sender);
        // The exchange finds out if the bridge has gone.
        let _ = self.outgoing.send(Told::Want { id, wanted });
        Exchange { id, pieces, outgoing: self.outgoing.clone(), open: self.open.clone() }
    }

    pub fn hear(&self, id: u64, piece: Piece) {
        let mut open = self.open.lock().expect("no holder panics");
        let listener = if matches!(piece, Piece::Part { .. }) {
            open.get(&id).cloned()
        } else {
            open.remove(&id)
        };
        listener.map(|listener| listener.send(piece));
    }
}

impl Exchange {
    async fn next(&mut self) -> Result<String, Failure> {
        let piece = tokio::select! {
            biased;
            piece = self.pieces.recv() => piece,
            () = self.outgoing.closed() => None,
        };
        match piece {
            Some(Piece::Part { json } | Piece::Last { json }) => Ok(json),
            Some(Piece::Failure { cause, code, message }) => Err(Failure { cause, code, message }),
            None => Err(Failure::new(Cause::Lost, "CALL_LOST", "DSH went away during the call.")),
        }
    }

    pub async fn value<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        let unreadable = |error| {
            Failure::new(
                Cause::Failed,
                "E_STREAM",
                format!("DSH's answer cannot be read: {error}."),
            )
        };
        serde_json::from_str(&self.next().await?).map_err(unreadable)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.open.lock().expect("no holder panics").remove(&self.id).is_some() {
            // A bridge that has gone has nothing left to stop.
            let _ = self.outgoing.send(Told::Withdraw { id: self.id });
        }
    }
}

impl Provider for Dsh {
    fn tools<'a>(&'a self, principal: &'a Principal) -> Served<'a, Vec<ListedTool>> {
        let mut exchange = self.want(Wanted::Tools {
            conversation: principal.conversation.clone().unwrap_or_default(),
        });
        Box::pin(async move { exchange.value().await })
    }

    fn call<'a>(
        &'a self,
        principal: &'a Principal,
        ToolRequest { id, tool, arguments, cancel }: ToolRequest,
    ) -> Served<'a, String> {
        let conversation = principal.conversation.clone().unwrap_or_default();
        let mut exchange = self.want(Wanted::Call { conversation, call_id: id, tool, arguments });
        Box::pin(async move {
            let answer = cancel.run_until_cancelled(exchange.next()).await;
            answer.ok_or_else(|| Failure::new(Cause::Lost, "ABORTED", "The call was cancelled."))?
        })
    }

    fn models(&self) -> Served<'_, Vec<ListedModel>> {
        Box::pin(async { self.want(Wanted::Models).value().await })
    }

    fn ask(&self, request: ModelRequest) -> Served<'_, Reply> {
        let mut exchange = self.want(Wanted::Model { request });
        Box::pin(async move {
            let author = exchange.value().await?;
            let pieces = stream::try_unfold(exchange, async |mut exchange| {
                Ok(exchange.value::<Option<String>>().await?.map(|text| (text, exchange)))
            });
            Ok(Reply { author, pieces: pieces.boxed() })
        })
    }
}
