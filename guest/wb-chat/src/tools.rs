//! The `wb_*` tools, for agents. The panel needs none of them.

use std::time::Duration;

use dsh_wasm_sdk::{Call, Decision, Definition, Effects, Error, Output, Result, Tool, task};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::{Choice, MAX_MESSAGE_CHARS};
use crate::headless::Message;
use crate::turns::Turn;
use crate::views::Stopped;
use crate::{Chat, check_message};

/// A person's approval, and the longest wait for a reply.
const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// For answering before the caller gives up.
const MARGIN: Duration = Duration::from_secs(2);
const MAX_TEXT_BYTES: usize = 40_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichTurn {
    pub turn: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Typing {
    text: String,
    /// Type it, and leave it in the editor.
    dry_run: Option<bool>,
    /// How long to wait after sending.
    #[schemars(range(max = 30_000))]
    settle_ms: Option<u64>,
}

pub fn add(definition: Definition<Chat>) -> Definition<Chat> {
    let looking = [
        tool(
            "wb_chat_info",
            "Describe the CodeBuddy CLI, its profiles and its billing",
            async |chat, it, _| answer(chat.info(it).await),
        ),
        tool("wb_chat_sessions", "List WorkBuddy's stored conversations", async |chat, it, _| {
            answer(chat.stored_sessions(it).await?)
        }),
        tool(
            "wb_chat_transcript",
            "Read the last messages of a stored conversation",
            async |chat, it, _| answer(chat.transcript(it)?),
        ),
        tool(
            "wb_chat_wait",
            "Wait for a reply that is still running",
            async |chat, it: WhichTurn, call| {
                let turn = chat.turns.find(&it.turn)?;
                task::until(call.cancelled(), wait(&turn, call))
                    .await
                    .unwrap_or_else(|| still_running(&turn))
            },
        ),
        tool("wb_gui_status", "Check the open WorkBuddy app", async |chat, _: Nothing, _| {
            answer(chat.window()?.status().await?)
        }),
        tool("wb_gui_sessions", "List the app's conversations", async |chat, _: Nothing, _| {
            answer(chat.window()?.sessions().await?)
        }),
        tool(
            "wb_gui_models",
            "List the app's models and their cost in credits",
            async |chat, _: Nothing, _| answer(chat.free_window()?.models().await?),
        ),
        tool("wb_gui_read", "Read the messages that the app shows", async |chat, it, _| {
            answer(chat.window()?.read(it, false).await?)
        }),
    ];
    let acting = [
        tool(
            "wb_chat_send",
            "Send a message to the CodeBuddy CLI, and get its reply. It may only read unless a profile is named",
            send,
        ),
        tool("wb_chat_stop", "Stop a reply", async |chat, it: WhichTurn, _| {
            chat.turns.find(&it.turn)?.stop(Stopped::Stop).await;
            answer(json!({"ok": true}))
        }),
        tool(
            "wb_gui_send",
            "Send a message in the app. wb_gui_read then shows the reply",
            type_in_app,
        ),
        tool("wb_gui_open", "Switch the app to a conversation", async |chat, it: Choice, call| {
            let named = it.title.clone().or(it.index.map(|index| format!("number {index}")));
            approve(
                call,
                &format!("Switch WorkBuddy to the conversation {}?", named.unwrap_or_default()),
            )
            .await?;
            answer(json!({"ok": true, "title": chat.free_window()?.open(it).await?}))
        }),
        tool("wb_gui_set_model", "Choose the app's model", async |chat, it: Named, call| {
            approve(call, &format!("Switch WorkBuddy to the model {}?", it.name)).await?;
            answer(json!({"ok": true, "name": chat.free_window()?.set_model(&it.name).await?}))
        }),
        tool(
            "wb_gui_new_task",
            "Start a new conversation in the app",
            async |chat, _: Nothing, call| {
                approve(call, "Start a new task in WorkBuddy?").await?;
                chat.free_window()?.new_task().await?;
                answer(json!({"ok": true}))
            },
        ),
    ];
    let looking = looking.map(|it| it.effects(Effects::READ_ONLY));
    let acting = acting.map(|it| it.effects(Effects::OPEN_WORLD | Effects::DESTRUCTIVE));
    looking.into_iter().chain(acting).fold(definition, Definition::tool)
}

fn tool<A: DeserializeOwned + JsonSchema>(
    name: &str,
    title: &str,
    handler: impl AsyncFn(&Chat, A, &Call) -> Result<Output> + Copy + 'static,
) -> Tool<Chat> {
    let refused = |error: Error| {
        Output::from(error.clone()).structured(&json!({"ok": false, "reason": error.to_string()}))
    };
    Tool::new(name, title, async move |chat: &Chat, arguments: A, call: &Call| {
        handler(chat, arguments, call).await.or_else(refused)
    })
    .time_limit(TIME_LIMIT)
}

fn answer(value: impl Serialize) -> Result<Output> {
    let mut text = serde_json::to_string(&value)?;
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text += "\nThe text is cut here. Ask for less; the structured result is whole.";
    }
    Output::text(text).structured(&value)
}

async fn approve(call: &Call, question: &str) -> Result<()> {
    match call.approve(question).await {
        Decision::Allowed | Decision::Waived => Ok(()),
        Decision::Rejected | Decision::Cancelled => {
            Err(Error::new("The user has not allowed this."))
        }
        Decision::Unavailable => Err(Error::new(
            "This needs the user's approval, and nobody can be asked here. They can use the WB chat panel.",
        )),
    }
}

async fn send(chat: &Chat, mut message: Message, call: &Call) -> Result<Output> {
    message.profile.get_or_insert("readonly".into());
    let checked = chat.check_headless(message)?;
    approve(
        call,
        &format!(
            "Send this to CodeBuddy, with the profile {} in {}?\n{}",
            checked.profile, checked.cwd, checked.task
        ),
    )
    .await?;
    let turn = chat.send_headless(checked).await?;
    if task::until(wait(&turn, call), call.cancelled()).await.is_some() {
        turn.stop(Stopped::Stop).await;
    }
    wait(&turn, call).await
}

async fn wait(turn: &Turn, call: &Call) -> Result<Output> {
    let Some(done) = task::timeout(call.time_left().saturating_sub(MARGIN), turn.outcome()).await
    else {
        return still_running(turn);
    };
    let mut done: Value = done?;
    let ok = done["isError"] != true;
    done["ok"] = ok.into();
    Ok(answer(done)?.failed(!ok))
}

fn still_running(turn: &Turn) -> Result<Output> {
    let which = json!({"turn": turn.id});
    let output = answer(
        json!({"ok": true, "running": true, "turn": turn.id, "hint": "Call wb_chat_wait for the reply."}),
    )?;
    Ok(output.follow_up(
        "CodeBuddy's reply",
        ("wb_chat_wait", which.clone()),
        ("wb_chat_stop", which),
    ))
}

async fn type_in_app(
    chat: &Chat,
    Typing { text, dry_run, settle_ms }: Typing,
    call: &Call,
) -> Result<Output> {
    check_message(&text, MAX_MESSAGE_CHARS)?;
    approve(call, &format!("Send this in WorkBuddy, on its credits?\n{text}")).await?;
    let submits = dry_run != Some(true);
    chat.free_window()?.write(&text, submits).await?;
    task::sleep(Duration::from_millis(settle_ms.unwrap_or(0))).await;
    answer(json!({"ok": true, "submitted": submits}))
}
