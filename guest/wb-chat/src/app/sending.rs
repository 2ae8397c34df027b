//! Sends a message in the app, and follows the reply as it is drawn.

use std::rc::Rc;
use std::time::{Duration, Instant};

use dsh_wasm_sdk::{Error, Result, task};
use serde::Deserialize;
use serde_json::{Value, json};

use super::messages::Message;
use super::{CLAIM, Choice, Window};
use crate::mask::Masker;
use crate::turns::{Running, Turn};
use crate::views::{AppEvent, Role, Stopped};
use crate::{Chat, check_message};

pub const MAX_MESSAGE_CHARS: usize = 20_000;
const MIN_POLL_MS: u64 = 300;
const MAX_MISSES: u32 = 10;
/// The app draws our text as Markdown, so only the first letters are compared.
const COMPARED_CHARS: usize = 24;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Sending {
    text: String,
    model: Option<String>,
    open_title: Option<String>,
    new_task: bool,
    poll_ms: u64,
    /// So many unchanged looks end the reply. The app gives no surer sign.
    idle_polls: u32,
    max_ms: u64,
}

impl Default for Sending {
    fn default() -> Self {
        Self {
            text: String::new(),
            model: None,
            open_title: None,
            new_task: false,
            poll_ms: 900,
            idle_polls: 5,
            max_ms: 600_000,
        }
    }
}

/// The reply so far.
#[derive(Default)]
struct Reply {
    text: String,
    /// What readers have of it.
    shown: String,
    html: Option<String>,
}

impl Chat {
    pub async fn send_in_app(&self, sending: Sending) -> Result<Rc<Turn>> {
        let window = self.window()?;
        check_message(&sending.text, MAX_MESSAGE_CHARS)?;
        if sending.poll_ms < MIN_POLL_MS || sending.idle_polls == 0 {
            return Err(Error::invalid("pollMs must be 300 or more, and idlePolls 1 or more."));
        }
        let running = self.turns.begin(&window.settings, Some(CLAIM.into()))?;
        let (hidden, turn) = (window.state().await?.hidden, running.turn());
        turn.send(AppEvent::Start { turn: turn.id.clone() });
        turn.send(AppEvent::Window { hidden });
        task::spawn(window.converse(running, sending));
        Ok(turn)
    }
}

impl Window {
    /// Gives the messages that were there before. Without `submits` the text stays in the editor.
    pub async fn write(&self, text: &str, submits: bool) -> Result<Vec<Message>> {
        let _hands = self.app.hands.lock().await;
        if self.state().await?.has_draft {
            return Err(Error::conflict(
                "The app's editor holds a draft. Send it or clear it there, and try again.",
            ));
        }
        self.press("editor", 1000).await?;
        if self
            .wait_for(2500, async || {
                Ok(self.look::<bool>("takesInput", Value::Null).await?.then_some(()))
            })
            .await?
            .is_none()
        {
            return Err(self.miss("takes no typing", "editor").await);
        }
        let before = self.messages(false).await?;
        self.call("Input.insertText", json!({ "text": text.trim() })).await?;
        if submits {
            self.press("send", 3000).await?;
        }
        Ok(before)
    }

    async fn converse(self, running: Running, sending: Sending) {
        let (started, mut reply) = (Instant::now(), Reply::default());
        let talking = async {
            if sending.new_task {
                self.new_task().await?;
                running.send(AppEvent::NewTask);
            } else if let title @ Some(_) = sending.open_title.clone() {
                running.send(AppEvent::Opened {
                    title: self.open(Choice { title, index: None }).await?,
                });
            }
            // A conversation may bring a model of its own, so this comes second.
            if let Some(name) = sending.model.as_ref().filter(|it| !it.is_empty()) {
                running.send(AppEvent::Model { name: self.set_model(name).await? });
            }
            let before = self.write(&sending.text, true).await?;
            running.send(AppEvent::Sent);
            self.follow(&running, &sending, &before, &mut reply).await
        };
        let (stopped, failure) =
            match running.run(sending.max_ms, self.settings.detach_grace_ms, talking).await {
                Ok(Ok(())) => (Stopped::Idle, None),
                Ok(Err(error)) => (Stopped::Error, Some(error.to_string())),
                Err(Stopped::Timeout) => (
                    Stopped::Timeout,
                    Some(format!(
                        "The reply took more than {} ms. It may go on in the app.",
                        sending.max_ms
                    )),
                ),
                Err(stopped) => (stopped, None),
            };
        let (ok, mut masker) = (failure.is_none(), Masker::default());
        let text = masker.whole(&reply.text);
        reply.show(&running, text.clone());
        failure.into_iter().for_each(|message| running.send(AppEvent::Error { message }));
        let done = json!(AppEvent::Done {
            ok,
            text,
            html: reply.html,
            duration_ms: started.elapsed().as_millis() as u64,
            stopped,
            redactions: masker.count
        });
        running.send(&done);
        running.finish(Ok(done));
    }

    async fn follow(
        &self,
        turn: &Turn,
        sending: &Sending,
        before: &[Message],
        reply: &mut Reply,
    ) -> Result<()> {
        let (mut is_anchored, mut misses, mut unchanged) = (false, 0, 0);
        while unchanged < sending.idle_polls {
            task::sleep(Duration::from_millis(sending.poll_ms)).await;
            let messages = self.messages(false).await?;
            // An earlier message may have had the same words.
            let Some(replies) = after(&messages, &sending.text, is_anchored)
                .filter(|_| is_anchored || messages != before)
            else {
                misses += 1;
                if misses == MAX_MISSES {
                    return Err(self
                        .miss("does not show the message that was sent", "userMessage")
                        .await);
                }
                continue;
            };
            if !std::mem::replace(&mut is_anchored, true) {
                turn.send(AppEvent::Anchor);
            }
            let text = replies.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n\n");
            (misses, unchanged) =
                (0, if text == reply.text && !text.is_empty() { unchanged + 1 } else { 0 });
            reply.show(turn, Masker::default().push(&text));
            reply.text = text;
        }
        let messages = self.messages(true).await?;
        reply.html = after(&messages, &sending.text, true)
            .map(|replies| replies.iter().map(Message::html).collect());
        Ok(())
    }
}

impl Reply {
    fn show(&mut self, turn: &Turn, text: String) {
        match text.strip_prefix(&self.shown) {
            Some("") => {}
            Some(more) => turn.send(AppEvent::Delta { text: more.into() }),
            None => turn.send(AppEvent::Replace { text: text.clone() }),
        }
        self.shown = text;
    }
}

/// The messages after ours. A long reply may push ours out of those that are drawn.
fn after<'m>(messages: &'m [Message], sent: &str, is_anchored: bool) -> Option<&'m [Message]> {
    let Some(last) = messages.iter().rposition(|it| it.role == Role::User) else {
        return (is_anchored && !messages.is_empty()).then_some(messages);
    };
    let has_words = sent.contains(char::is_alphabetic);
    let telling = |text: &str| {
        text.replace(
            |it: char| if has_words { !it.is_alphabetic() } else { it.is_whitespace() },
            "",
        )
    };
    let start: String = telling(sent).chars().take(COMPARED_CHARS).collect();
    telling(&messages[last].text).contains(&start).then(|| &messages[last + 1..])
}
