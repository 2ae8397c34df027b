//! From what the engine prints to a turn's events. It does no I/O.

use std::collections::HashMap;

use dsh_wasm_sdk::text::cut;
use serde_json::Value;

use crate::mask::{Masker, mask};
use crate::views::{Done, Event, ToolStatus};

const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_STDERR_CHARS: usize = 4000;
const MAX_SUMMARY_CHARS: usize = 160;
/// The argument that says most about a tool's call is the first of these that it has.
const TELLING: &[&str] =
    &["command", "file_path", "pattern", "path", "url", "query", "description"];

#[derive(Default)]
pub struct Output {
    profile: String,
    pub events: Vec<Event>,
    /// Lines are cut before they are decoded, so that a character that two pieces share survives.
    lines: [Lines; 2],
    reply: Masker,
    /// For everything else.
    rest: Masker,
    /// The name and summary of each call that has no result yet.
    calls: HashMap<String, (String, String)>,
    session_id: Option<String>,
    reasoning_chars: usize,
    skipped_lines: usize,
}

#[derive(Default)]
struct Lines {
    unfinished: Vec<u8>,
    is_too_long: bool,
}

impl Lines {
    /// Those that the piece ends. `None` is one that was too long.
    fn push(&mut self, piece: &[u8]) -> Vec<Option<Vec<u8>>> {
        let ended = piece.split_inclusive(|byte| *byte == b'\n').filter_map(|part| {
            self.is_too_long |= self.unfinished.len() + part.len() > MAX_LINE_BYTES;
            if !self.is_too_long {
                self.unfinished.extend(part);
            }
            part.ends_with(b"\n").then(|| std::mem::take(self))
        });
        ended.map(|line| (!line.is_too_long).then_some(line.unfinished)).collect()
    }
}

impl Output {
    pub fn new(profile: String) -> Self {
        Self { profile, ..Self::default() }
    }

    pub fn push(&mut self, piece: &[u8], is_error: bool) {
        for line in self.lines[usize::from(is_error)].push(piece) {
            match line {
                Some(line) if line.trim_ascii().is_empty() => {}
                Some(line) if is_error => {
                    let text = self.rest.whole(&String::from_utf8_lossy(&line));
                    self.events.push(Event::Stderr {
                        text: text.chars().take(MAX_STDERR_CHARS).collect(),
                    });
                }
                line => match line.and_then(|it| serde_json::from_slice(&it).ok()) {
                    Some(line) => self.read(&line),
                    None => self.skipped_lines += 1,
                },
            }
        }
    }

    pub fn finish(&mut self) {
        [false, true].into_iter().for_each(|is_error| self.push(b"\n", is_error));
        self.end_text();
    }

    fn read(&mut self, line: &Value) {
        let (event, blocks) =
            (&line["event"], line["message"]["content"].as_array().into_iter().flatten());
        match text(&line["type"]) {
            "system" if line["subtype"] == "init" => {
                let session_id = self.session_id.insert(text(&line["session_id"]).into()).clone();
                self.events.push(Event::Session { session_id });
            }
            "stream_event" if event["type"] == "content_block_stop" => self.end_text(),
            "stream_event" if event["delta"]["type"] == "text_delta" => {
                let shown = self.reply.push(text(&event["delta"]["text"]));
                self.show(shown);
            }
            "stream_event" if event["delta"]["type"] == "thinking_delta" => {
                let chars = text(&event["delta"]["thinking"]).chars().count();
                self.reasoning_chars += chars;
                self.events.push(Event::Thinking { chars });
            }
            "assistant" => {
                blocks.filter(|it| it["type"] == "tool_use").for_each(|it| self.begin_call(it))
            }
            "user" => {
                blocks.filter(|it| it["type"] == "tool_result").for_each(|it| self.end_call(it))
            }
            "result" => self.conclude(line),
            "error" => {
                self.events.push(Event::Error { message: self.rest.whole(&plain(&line["error"])) })
            }
            _ => {}
        }
    }

    fn show(&mut self, text: String) {
        self.events.extend((!text.is_empty()).then_some(Event::Delta { text }));
    }

    fn end_text(&mut self) {
        let held = self.reply.finish();
        self.show(held);
    }

    fn begin_call(&mut self, block: &Value) {
        let input = &block["input"];
        let telling = TELLING.iter().find_map(|key| input.get(key)).unwrap_or(input);
        // Masking comes first, since half a secret would pass for none.
        let summary = cut(&self.rest.whole(&plain(telling)), MAX_SUMMARY_CHARS);
        let (id, name) = (text(&block["id"]).to_owned(), mask(text(&block["name"])));
        self.calls.insert(id.clone(), (name.clone(), summary.clone()));
        self.events.push(Event::Tool { id, name, summary, status: ToolStatus::Running });
    }

    fn end_call(&mut self, block: &Value) {
        let Some((id, (name, mut summary))) = self.calls.remove_entry(text(&block["tool_use_id"]))
        else {
            return;
        };
        let mut status = ToolStatus::Ok;
        if block["is_error"] == true {
            let cause = self
                .rest
                .whole(&plain(block["content"][0].get("text").unwrap_or(&block["content"])));
            (summary, status) =
                (format!("{summary} — {}", cut(&cause, MAX_SUMMARY_CHARS)), ToolStatus::Error);
        }
        self.events.push(Event::Tool { id, name, summary, status });
    }

    fn conclude(&mut self, line: &Value) {
        self.end_text();
        let errors = line["errors"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| self.rest.whole(&plain(it)))
            .collect();
        self.events.push(Event::Done(Done {
            session_id: line["session_id"].as_str().map(String::from).or(self.session_id.clone()),
            profile: self.profile.clone(),
            is_error: line["is_error"] == true,
            subtype: text(&line["subtype"]).into(),
            // It repeats the last pieces, whose secrets have been counted.
            result: mask(text(&line["result"])),
            errors,
            usage: line["usage"].clone(),
            duration_ms: line["duration_ms"].as_u64().unwrap_or_default(),
            redactions: self.reply.count + self.rest.count,
            reasoning_chars: self.reasoning_chars,
            skipped_lines: self.skipped_lines,
        }));
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn events<'p>(pieces: impl Iterator<Item = &'p [u8]>) -> Value {
        let mut output = Output::default();
        pieces.for_each(|piece| output.push(piece, false));
        output.finish();
        json!(output.events)
    }

    #[test]
    fn lines_that_are_too_long_or_not_json_are_counted() {
        let long = json!({"type": "error", "error": "x".repeat(MAX_LINE_BYTES)}).to_string();
        let printed = format!("{long}\nnot JSON\r\n\n[1]\n{{\"type\":\"result\"}}");
        let events = events(printed.as_bytes().chunks(1 << 20));
        assert_eq!((&events[0]["type"], &events[0]["skippedLines"]), (&json!("done"), &json!(2)));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn the_size_of_the_pieces_changes_nothing(size in 1..200usize) {
            let delta = |text| json!({"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": text}}});
            let printed = format!("{}\n{}\r\n", delta("猫 sk-abc"), delta("defghi s"));
            let expected = ["猫 ", "[REDACTED] ", "s"].map(|text| json!({"type": "delta", "text": text}));
            prop_assert_eq!(events(printed.as_bytes().chunks(size)), json!(expected));
        }
    }
}
