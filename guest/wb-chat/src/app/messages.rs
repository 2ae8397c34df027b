//! The messages that the app has drawn. Its list is virtual, so no others can be read.

use dsh_wasm_sdk::Result;
use serde::Deserialize;
use serde_json::json;

use super::Window;
use super::html::{self, Part};
use crate::mask::{Masker, mask};
use crate::stored::{Limit, MAX_LIMIT};
use crate::views::{AppMessage, AppMessages, Role};

const DEFAULT_LIMIT: usize = 40;

#[derive(Deserialize, PartialEq)]
pub struct Message {
    pub role: Role,
    pub text: String,
    parts: Vec<Part>,
}

impl Message {
    /// Markup can cut a secret anywhere, so a message with one loses its markup.
    pub fn html(&self) -> String {
        let texts = self
            .parts
            .iter()
            .filter_map(|it| if let Part::Text(text) = it { Some(text.as_str()) } else { None });
        let (joined, masked) = (texts.collect::<String>(), mask(&self.text));
        match masked == self.text && mask(&joined) == joined {
            true => html::write(&self.parts),
            false => format!("<pre>{}</pre>", html::escape(&masked)),
        }
    }
}

impl Window {
    pub async fn read(&self, Limit { limit }: Limit, is_rich: bool) -> Result<AppMessages> {
        let (messages, mut masker) = (self.messages(is_rich).await?, Masker::default());
        let start = messages.len().saturating_sub(limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT));
        let shown = messages[start..].iter().map(|it| AppMessage {
            role: it.role,
            text: masker.whole(&it.text),
            html: is_rich.then(|| it.html()),
        });
        let (total, messages) = (messages.len(), shown.collect());
        Ok(AppMessages { ok: true, rendered_only: true, total, redactions: masker.count, messages })
    }

    pub(super) async fn messages(&self, is_rich: bool) -> Result<Vec<Message>> {
        self.look("messages", json!(is_rich)).await
    }
}
