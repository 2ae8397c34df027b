//! The routes under `/dsh-wb`.

use dsh_wasm_sdk::http::{Method, Request, Response};
use dsh_wasm_sdk::routes::{self, json, query};
use dsh_wasm_sdk::{Definition, Result, events};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Chat;
use crate::tools::{Named, Nothing, WhichTurn};
use crate::views::Stopped;

const MAX_BODY_BYTES: usize = 1 << 20;

pub fn add(definition: Definition<Chat>) -> Definition<Chat> {
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    definition
        .route(GET, "/domains/chat/info", async |chat: &Chat, it| {
            json(&chat.info(query(&it)?).await)
        })
        .route(GET, "/domains/chat/wb-sessions", async |chat: &Chat, it| {
            json(&chat.stored_sessions(query(&it)?).await?)
        })
        .route(GET, "/domains/chat/wb-transcript", async |chat: &Chat, it| {
            json(&chat.transcript(query(&it)?)?)
        })
        .route(POST, "/domains/chat/send", async |chat: &Chat, it| {
            chat.send_headless(chat.check_headless(body(it).await?)?).await?.stream(0)
        })
        .route(GET, "/domains/chat/events", rejoin)
        .route(POST, "/domains/chat/stop", stop)
        .route(GET, "/domains/gui/state", async |chat: &Chat, _| {
            json(&chat.window()?.status().await?)
        })
        .route(GET, "/domains/gui/sessions", async |chat: &Chat, _| {
            json(&chat.window()?.sessions().await?)
        })
        .route(GET, "/domains/gui/read", async |chat: &Chat, it| {
            json(&chat.window()?.read(query(&it)?, false).await?)
        })
        .route(GET, "/domains/gui/rich", async |chat: &Chat, it| {
            json(&chat.window()?.read(query(&it)?, true).await?)
        })
        .route(GET, "/domains/gui/models", async |chat: &Chat, _| {
            json(&chat.free_window()?.models().await?)
        })
        .route(POST, "/domains/gui/open", async |chat: &Chat, it| {
            let choice = body(it).await?;
            json(&json!({"ok": true, "title": chat.free_window()?.open(choice).await?}))
        })
        .route(POST, "/domains/gui/model", async |chat: &Chat, it| {
            let Named { name } = body(it).await?;
            json(&json!({"ok": true, "name": chat.free_window()?.set_model(&name).await?}))
        })
        .route(POST, "/domains/gui/new-task", async |chat: &Chat, it| {
            let Nothing {} = body(it).await?;
            chat.free_window()?.new_task().await?;
            json(&json!({"ok": true}))
        })
        .route(POST, "/domains/gui/send", async |chat: &Chat, it| {
            chat.send_in_app(body(it).await?).await?.stream(0)
        })
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T> {
    routes::body(request, MAX_BODY_BYTES).await
}

async fn rejoin(chat: &Chat, request: Request) -> Result<Response> {
    let WhichTurn { turn } = query(&request)?;
    chat.turns.find(&turn)?.stream(events::cursor(&request)?.unwrap_or(0))
}

async fn stop(chat: &Chat, request: Request) -> Result<Response> {
    let WhichTurn { turn } = body(request).await?;
    chat.turns.find(&turn)?.stop(Stopped::Stop).await;
    json(&json!({"ok": true}))
}
