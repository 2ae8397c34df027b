//! A run as a tool's result, for programs and as text.

use std::time::Duration;

use comfyui_graph::Seed;
use dsh_wasm_sdk::{Audience, Call, Error, Output, Result};
use serde::Serialize;

use super::deliver::{Delivered, MAX_PICTURES, deliver, take_pictures};
use crate::media::{Kind, Media, Text};
use crate::runs::{State, Tracker, Watch};
use crate::server::{End, Status};

/// For all texts of one result to a model together.
const MAX_TEXT_BYTES: usize = 24_000;

/// How much of a result a run may take.
#[derive(Clone, Copy)]
pub struct Room {
    /// How many files to skip.
    offset: usize,
    runs: usize,
}

impl Room {
    pub fn all(offset: usize) -> Self {
        Self { offset, runs: 1 }
    }

    /// Its share of a batch, which shows a contact sheet in place of pictures.
    pub fn one_of(runs: usize) -> Self {
        Self { offset: 0, runs }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    kind: &'static str,
    prompt_id: String,
    /// `queued`, `running`, or how it ended.
    pub status: &'static str,
    elapsed_ms: u64,
    pub media: Vec<Delivered>,
    summary: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    texts: Vec<Text>,
    seeds: Vec<Seed>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cached: bool,
    /// With this set, the call has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Report {
    pub async fn of(tracker: &Tracker, watch: &Watch, room: Room, call: &Call) -> Result<Self> {
        let state = watch.state.borrow().clone();
        let (status, State { run, phase, trouble, dropped, .. }) = (state.status(), state);
        if let Some(reason) = dropped {
            return Err(Error::new(reason));
        }
        let elapsed_ms = run.age_ms();
        let mut report = Self {
            kind: "sync",
            prompt_id: run.prompt_id,
            status,
            elapsed_ms,
            seeds: run.seeds,
            notes: run.notes,
            ..Self::default()
        };
        match run.end {
            Some(end) => report.add_end(tracker, end, room, call).await,
            None => {
                report.summary = watch.describe(&phase);
                report.notes.extend(trouble);
                report.notes.extend((room.runs == 1).then(|| match run.cancelled {
                    true => "It has been cancelled, and stops at its node's next step.".into(),
                    false => "The job goes on. Get its result from comfyui_job, with action wait and this promptId.".into(), }));
            }
        }
        run.rejection.into_iter().for_each(|rejection| report.fail(rejection));
        Ok(report)
    }

    /// For a run of a batch that never got into the queue.
    pub fn refused(reason: Error) -> Self {
        let (summary, error) = ("not queued".into(), Some(reason.to_string()));
        Self { kind: "sync", status: "failed", summary, error, ..Self::default() }
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// A wait that ends early always says `running`. With a `timeout` it has failed.
    pub fn after_wait(&mut self, timeout: Option<Duration>) {
        if matches!(self.status, "queued" | "running") {
            self.status = "running";
            timeout
                .into_iter()
                .for_each(|timeout| self.fail(format!("It did not end within {timeout:?}.")));
        }
    }

    async fn add_end(&mut self, tracker: &Tracker, end: End, room: Room, call: &Call) {
        let server = &tracker.server;
        let cause = end.error.as_deref().unwrap_or("ComfyUI gave no reason");
        self.error = match end.status {
            Status::Completed | Status::Interrupted | Status::Partial => None,
            Status::Failed => {
                Some(format!("It failed: {cause}. Mend that node's inputs and run again."))
            }
            Status::Lost => Some(format!(
                "ComfyUI at {} has it in neither queue nor history: it restarted, or the job was removed or never arrived. \
                 Queue it again with comfyui_job, action rerun.",
                server.address
            )),
        };
        self.cached = end.all_cached;
        self.elapsed_ms = end.elapsed_ms.unwrap_or_default();
        self.summary = summary(&end.media, end.texts.len());
        if end.all_cached {
            self.notes.push(match end.media.is_empty() && end.texts.is_empty() {
                true => "Nothing ran, and ComfyUI's cache gave no output. A new seed or another input makes it run.".into(),
                false => "Nothing ran: this is an earlier result from ComfyUI's cache. A new seed or another input makes a new one.".into(),
            });
        }

        let (offset, share) = (room.offset, (server.settings().max_media_items / room.runs).max(1));
        let (total, next) = (
            end.media.len(),
            offset.saturating_add(if call.saves_files() { usize::MAX } else { share }),
        );
        let (shown, pictures) = (
            &end.media[offset.min(total)..next.min(total)],
            if room.runs == 1 { MAX_PICTURES } else { 0 },
        );
        self.media = deliver(tracker, shown, &end.cached, pictures, call).await;
        if next < total {
            self.notes.push(format!(
                "{} more files: call comfyui_job with action status and offset {next}.",
                total - next
            ));
        }
        // A caller who wanted files and got none has not been served.
        let unavailable = self.media.iter().filter(|item| item.error.is_some()).count();
        if unavailable > 0 && (call.saves_files() || unavailable == self.media.len()) {
            self.fail(format!("{unavailable} of its files cannot be delivered."));
        }
        self.add_texts(
            end.texts,
            if call.audience() == Audience::Model {
                MAX_TEXT_BYTES / room.runs
            } else {
                usize::MAX
            },
        );
    }

    fn add_texts(&mut self, texts: Vec<Text>, mut room: usize) {
        for Text { node, mut text } in texts {
            let cut = text.len() > room;
            text.truncate(text.floor_char_boundary(room));
            room = room.saturating_sub(text.len() + node.len() + 20);
            self.texts.push(Text { node, text });
            if cut {
                self.notes.push(
                    "The texts are cut here. A SaveText node gives a whole one as a file.".into(),
                );
                break;
            }
        }
    }

    fn fail(&mut self, reason: String) {
        self.error =
            Some(self.error.take().map_or(reason.clone(), |error| format!("{error}\n{reason}")));
    }

    pub fn output(mut self) -> Result<Output> {
        let (pictures, notes) = take_pictures(&mut self.media);
        self.notes.extend(notes);
        let output = Output::text(self.text()).structured(&self)?.failed(self.error.is_some());
        Ok(pictures
            .into_iter()
            .fold(output, |output, (mime_type, bytes)| output.image(mime_type, bytes)))
    }

    pub fn text(&self) -> String {
        let Self { prompt_id, status, summary, .. } = self;
        let mut lines = vec![format!(
            "Job {prompt_id} {status}, {:.1} s: {summary}.",
            self.elapsed_ms as f64 / 1000.0
        )];
        lines.extend(self.error.clone());
        lines.extend(self.media.iter().map(Delivered::to_string));
        lines.extend(
            self.texts.iter().map(|Text { node, text }| format!("text of node {node}: {text}")),
        );
        lines.extend(self.seeds.iter().map(|Seed { node, input, value }| {
            format!("seed: {value} (node {node}, input {input})")
        }));
        lines.extend(self.notes.iter().cloned());
        lines.join("\n")
    }
}

/// Such as `2 images, 1 text`.
fn summary(media: &[Media], texts: usize) -> String {
    let count = |kind| media.iter().filter(|media| media.kind == kind).count();
    let counts = [
        (count(Kind::Image), "image"),
        (count(Kind::Video), "video"),
        (count(Kind::Audio), "audio file"),
        (count(Kind::Other), "other file"),
        (texts, "text"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = counts
        .map(|(count, noun)| format!("{count} {noun}{}", if count > 1 { "s" } else { "" }))
        .collect();
    if parts.is_empty() { "no output".into() } else { parts.join(", ") }
}
