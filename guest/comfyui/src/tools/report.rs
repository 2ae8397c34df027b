//! A run as a tool's result, for programs and as text.

use std::time::Duration;

use comfyui_graph::Seed;
use dsh_wasm_sdk::{Audience, Call, Error, Output, Result};
use serde::Serialize;

use super::deliver::{Delivered, deliver};
use crate::media::{Kind, Media, Text};
use crate::runs::{Phase, State, Tracker, Watch};
use crate::server::{End, Status};

/// For all texts of one result to a model together.
const MAX_TEXT_BYTES: usize = 24_000;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    kind: &'static str,
    prompt_id: String,
    /// `queued`, `running`, or how it ended.
    status: &'static str,
    elapsed_ms: u64,
    media: Vec<Delivered>,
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
    /// Lists the run's files from `offset` on.
    pub async fn of(tracker: &Tracker, watch: &Watch, offset: usize, call: &Call) -> Result<Self> {
        let State { run, phase, trouble, dropped, .. } = watch.state.borrow().clone();
        if let Some(reason) = dropped {
            return Err(Error::new(reason));
        }
        let elapsed_ms = run.age_ms();
        let mut report = Self {
            kind: "sync",
            prompt_id: run.prompt_id,
            elapsed_ms,
            seeds: run.seeds,
            notes: run.notes,
            ..Self::default()
        };
        match run.end {
            Some(end) => report.add_end(tracker, end, offset, call).await,
            None => {
                report.status =
                    if matches!(phase, Phase::Queued { .. }) { "queued" } else { "running" };
                report.summary = watch.describe(&phase);
                report.notes.extend(trouble);
                report.notes.push(match run.cancelled {
                    true => "It has been cancelled, and stops at its node's next step.".into(),
                    false => "The job goes on. Get its result from comfyui_job, with action wait and this promptId.".into(),
                });
            }
        }
        run.rejection.into_iter().for_each(|rejection| report.fail(rejection));
        Ok(report)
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

    async fn add_end(&mut self, tracker: &Tracker, end: End, offset: usize, call: &Call) {
        let server = &tracker.server;
        let cause = end.error.as_deref().unwrap_or("ComfyUI gave no reason");
        let (status, error) = match end.status {
            Status::Completed => ("completed", None),
            Status::Interrupted => ("interrupted", None),
            Status::Partial => ("partial", None),
            Status::Failed => (
                "failed",
                Some(format!("It failed: {cause}. Mend that node's inputs and run again.")),
            ),
            Status::Lost => (
                "lost",
                Some(format!(
                    "ComfyUI at {} has it in neither queue nor history: it restarted, or the job was removed or never arrived. \
                 Queue it again with comfyui_job, action rerun.",
                    server.address
                )),
            ),
        };
        (self.status, self.error, self.cached) = (status, error, end.all_cached);
        self.elapsed_ms = end.elapsed_ms.unwrap_or_default();
        self.summary = summary(&end.media, end.texts.len());
        if end.all_cached {
            self.notes.push(match end.media.is_empty() && end.texts.is_empty() {
                true => "Nothing ran, and ComfyUI's cache gave no output. A new seed or another input makes it run.".into(),
                false => "Nothing ran: this is an earlier result from ComfyUI's cache. A new seed or another input makes a new one.".into(),
            });
        }

        let limit = if call.saves_files() { usize::MAX } else { server.settings().max_media_items };
        let (total, next) = (end.media.len(), offset.saturating_add(limit));
        self.media =
            deliver(server, &end.media[offset.min(total)..next.min(total)], &end.cached, call)
                .await;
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
        self.add_texts(end.texts, call.audience());
    }

    fn add_texts(&mut self, texts: Vec<Text>, audience: Audience) {
        let mut room = if audience == Audience::Model { MAX_TEXT_BYTES } else { usize::MAX };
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
        let mut pictures = Vec::new();
        for item in &mut self.media {
            match item.picture.take() {
                Some(Ok(picture)) => pictures.push(picture),
                Some(Err(error)) => {
                    self.notes.push(format!("{} is not shown: {error}", item.media.file.filename))
                }
                None => {}
            }
        }
        let output = Output::text(self.text()).structured(&self)?.failed(self.error.is_some());
        Ok(pictures
            .into_iter()
            .fold(output, |output, (mime_type, bytes)| output.image(mime_type, bytes)))
    }

    fn text(&self) -> String {
        let Self { prompt_id, status, summary, .. } = self;
        let mut lines = vec![format!(
            "Job {prompt_id} {status}, {:.1} s: {summary}.",
            self.elapsed_ms as f64 / 1000.0
        )];
        lines.extend(self.error.clone());
        lines.extend(self.media.iter().map(|item| {
            let place = item.error.as_ref().or(item.path.as_ref()).or(item.url.as_ref());
            format!("{}: {}", item.media.kind.name(), place.unwrap_or(&item.media.file.filename))
        }));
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
