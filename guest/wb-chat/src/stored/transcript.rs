//! The last messages of a stored conversation.

use std::collections::VecDeque;

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAX_LIMIT;
use super::lines::Line;
use crate::Chat;
use crate::mask::Masker;
use crate::views::{MessageKind, Role, StoredMessage, Transcript};

const DEFAULT_LIMIT: usize = 40;
const MAX_TOOL_CHARS: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    session_id: Option<String>,
    /// In place of sessionId.
    path: Option<String>,
    /// The last so many messages: 40, and at most 200.
    limit: Option<usize>,
    /// 1 includes the engine's tool calls.
    tools: Option<u8>,
}

impl Chat {
    pub fn transcript(
        &self,
        Reading { session_id, path, limit, tools }: Reading,
    ) -> Result<Transcript> {
        let settings = self.settings()?;
        let original = match (session_id, path) {
            (Some(id), _) => self.stores.by_id(&id)?,
            (None, Some(path)) => self.stores.by_path(&path)?,
            (None, None) => return Err(Error::invalid("Give sessionId or path.")),
        };
        let limit = limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
        let (mut messages, mut total, mut skipped_lines) = (VecDeque::new(), 0, 0);
        for line in original.tail(settings.transcript_tail_bytes)? {
            skipped_lines += usize::from(line.is_none());
            if let Some(message) = line.and_then(|it| message(&it, tools == Some(1))) {
                total += 1;
                messages.push_back(message);
                messages.drain(..messages.len().saturating_sub(limit));
            }
        }
        let mut masker = Masker::default();
        for StoredMessage { text, kind, .. } in &mut messages {
            *text = masker.whole(text);
            if let (MessageKind::Tool, Some((name, rest))) = (kind, text.split_once(' ')) {
                *text = format!("{name} {}", cut(rest, MAX_TOOL_CHARS));
            }
        }
        Ok(Transcript {
            ok: true,
            title: original.title(&settings),
            cwd: original.cwd(&settings).ok(),
            bytes: original.bytes,
            read_bytes: original.bytes.min(settings.transcript_tail_bytes),
            tail_only: original.bytes > settings.transcript_tail_bytes,
            skipped_lines,
            total,
            returned: messages.len(),
            redactions: masker.count,
            messages: messages.into(),
        })
    }
}

fn message(line: &Line, with_tools: bool) -> Option<StoredMessage> {
    let tool = |text: Option<&str>| {
        format!("{} {}", line.name.as_deref().unwrap_or("tool"), text.unwrap_or_default())
    };
    let (role, kind, text) = match (line.kind.as_str(), line.role.as_deref()) {
        ("message", Some("user")) => (Role::User, MessageKind::Message, line.text()),
        ("message", Some("assistant")) => (Role::Assistant, MessageKind::Message, line.text()),
        ("function_call", _) if with_tools => {
            (Role::Assistant, MessageKind::Tool, tool(line.arguments.as_str()))
        }
        ("function_call_result", _) if with_tools => {
            (Role::Assistant, MessageKind::Tool, tool(line.output["text"].as_str()))
        }
        _ => return None,
    };
    (!text.is_empty()).then(|| StoredMessage { role, text, at: line.timestamp.as_u64(), kind })
}
