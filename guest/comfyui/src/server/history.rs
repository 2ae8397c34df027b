//! A history entry, and how it says that a job ended.

use comfyui_graph::Object;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::refusal::shorten;
use crate::media::{self, Media, Text};

#[derive(Deserialize)]
pub struct Entry {
    /// `[number, id, prompt, extra_data, ids of the outputs that were accepted]`
    prompt: Value,
    outputs: Object,
    #[serde(default)]
    status: Value,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Completed,
    /// Some outputs were refused or blocked, and the rest ran.
    Partial,
    Interrupted,
    Failed,
    /// It is in neither the queue nor the history.
    #[default]
    Lost,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Partial => "partial",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
            Self::Lost => "lost",
        }
    }

    pub fn has_results(self) -> bool {
        matches!(self, Self::Completed | Self::Partial)
    }
}

/// How a run ended.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct End {
    pub status: Status,
    /// From queueing to the end.
    pub elapsed_ms: Option<u64>,
    pub error: Option<String>,
    pub media: Vec<Media>,
    pub texts: Vec<Text>,
    /// The output nodes that did not run, because the server had their results.
    pub cached: Vec<String>,
    /// Nothing ran at all.
    pub all_cached: bool,
}

impl Entry {
    pub fn prompt(&self) -> &Value {
        &self.prompt[2]
    }

    /// The canvas that was sent along, if it is one.
    pub fn canvas(&self) -> Option<&Value> {
        Some(&self.prompt[3]["extra_pnginfo"]["workflow"])
            .filter(|canvas| canvas["nodes"].is_array())
    }

    /// `None` where the server does not say.
    pub fn accepted_outputs(&self) -> Option<Vec<&str>> {
        Some(self.prompt[4].as_array()?.iter().filter_map(Value::as_str).collect())
    }

    pub fn end(&self) -> End {
        let (media, texts) = media::gather(&self.outputs);
        let error = self.message("execution_error").map(|error| {
            let text = |key| error[key].as_str().unwrap_or("?");
            let (node, class, kind) = (text("node_id"), text("node_type"), text("exception_type"));
            format!("node {node} ({class}) raised {kind}: {}", shorten(text("exception_message")))
        });
        let succeeded = self.status.is_null()
            || self.status["status_str"] == "success"
            || self.status["completed"] == true;
        let interrupted = self.message("execution_interrupted").is_some();
        let status = match (succeeded, interrupted) {
            (true, _) => Status::Completed,
            (false, true) => Status::Interrupted,
            (false, false) => Status::Failed,
        };

        let skipped =
            self.message("execution_cached").and_then(|cached| cached["nodes"].as_array());
        let outputs = self.accepted_outputs().unwrap_or_default();
        let cached =
            outputs.iter().filter(|id| skipped.is_some_and(|ids| ids.iter().any(|it| it == *id)));
        let cached: Vec<String> = cached.map(|id| (*id).into()).collect();
        let all_cached = !cached.is_empty() && cached.len() == outputs.len();

        let [created, started, finished] = self.times();
        let elapsed_ms =
            finished.zip(created.or(started)).map(|(end, start)| end.saturating_sub(start));
        End { status, elapsed_ms, error, media, texts, cached, all_cached }
    }

    /// Its place in the order of queueing.
    pub fn number(&self) -> f64 {
        self.prompt[0].as_f64().unwrap_or_default().abs()
    }

    /// When it was queued, started and ended.
    pub fn times(&self) -> [Option<u64>; 3] {
        let mut times = self.messages().filter_map(|message| message[1]["timestamp"].as_u64());
        [self.prompt[3]["create_time"].as_u64(), times.next(), times.next_back()]
    }

    fn messages(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.status["messages"].as_array().into_iter().flatten()
    }

    fn message(&self, event: &str) -> Option<&Value> {
        self.messages().rfind(|message| message[0] == event).map(|message| &message[1])
    }
}
