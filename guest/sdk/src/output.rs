//! What a tool answers.

use serde::Serialize;
use serde_json::Value;

use crate::bindings::exports::dsh_wasm::plugin::tools as wit;
use crate::{Error, Result};

/// A tool's result: text for the reader, and optionally a value for programs and images for a model.
pub struct Output(pub(crate) wit::Output);

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self(wit::Output {
            failed: false,
            text: text.into(),
            images: Vec::new(),
            structured: None,
            follow_up: None,
        })
    }

    /// Adds the result as a value, which must serialise to an object.
    pub fn structured(mut self, value: &impl Serialize) -> Result<Self> {
        self.0.structured = Some(serde_json::to_string(value)?);
        Ok(self)
    }

    /// Puts the structured result into another.
    pub fn wrapped(self, wrap: impl FnOnce(Value) -> Value) -> Result<Self> {
        let inner = serde_json::from_str(self.0.structured.as_deref().unwrap_or("null"))?;
        self.structured(&wrap(inner))
    }

    pub fn image(mut self, mime_type: &str, data: Vec<u8>) -> Self {
        self.0.images.push(wit::Image { mime_type: mime_type.into(), data });
        self
    }

    /// Says that work goes on. `wait` and `cancel` are calls of the plugin's own tools, with their
    /// arguments: one answers when the work ends, and the other stops it.
    pub fn follow_up(mut self, label: &str, wait: (&str, Value), cancel: (&str, Value)) -> Self {
        let [wait, cancel] = [wait, cancel]
            .map(|(tool, json)| wit::ToolCall { tool: tool.into(), arguments: json.to_string() });
        self.0.follow_up = Some(wit::FollowUp { label: label.into(), wait, cancel });
        self
    }

    /// Marks a failure that still has something to show.
    pub fn failed(mut self, failed: bool) -> Self {
        self.0.failed = failed;
        self
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<Error> for Output {
    fn from(error: Error) -> Self {
        Self::text(error.to_string()).failed(true)
    }
}
