//! Reads an answer that streams.

use std::time::{Duration, Instant};

use serde_json::Value;

pub struct Listener {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Listener {
    pub fn new(response: reqwest::Response) -> Self {
        Self { response, unread: Vec::new() }
    }

    /// The next line of JSON that holds this text, and when it was read.
    pub async fn next(&mut self, wanted: &str) -> (Value, Instant) {
        loop {
            let line = self.line().await.expect(wanted);
            if line.contains(wanted) {
                let json = serde_json::from_str(line.trim_start_matches("data: "));
                return (json.unwrap_or_default(), Instant::now());
            }
        }
    }

    /// The data of the server-sent events until the end.
    pub async fn rest(mut self) -> Vec<Value> {
        let mut events = Vec::new();
        while let Some(line) = self.line().await {
            events.extend(
                line.strip_prefix("data: ").map(|it| serde_json::from_str::<Value>(it).unwrap()),
            );
        }
        events
    }

    pub async fn json(self) -> Value {
        self.response.json().await.unwrap()
    }

    async fn line(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                return Some(String::from_utf8(self.unread.drain(..=end).collect()).unwrap());
            }
            let chunk = tokio::time::timeout(Duration::from_secs(120), self.response.chunk()).await;
            self.unread.extend(chunk.expect("the stream fell silent").unwrap()?);
        }
    }
}
