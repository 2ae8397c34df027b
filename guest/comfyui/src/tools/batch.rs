//! Several runs from one call: one wait, and one contact sheet.

use std::rc::Rc;

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Audience, Call, Error, Output, Result, bail, stamp};
use serde_json::{Value, json};

use super::report::{Report, Room};
use super::wait::{self, Mode, Options, Waited};
use crate::runs::{Draft, Member, Prepared, State, Tracker, Watch};
use crate::workflow::Dice;
use crate::{Comfy, picture, sheet};

const MAX_RUNS: usize = 64;
const MAX_LABEL_CHARS: usize = 60;

/// Each run's label and draft: every combination of the listed values, `count` times. The runs of
/// one count have the same seeds, so that only the values differ.
pub fn expand(draft: Draft, count: Option<usize>) -> Result<Vec<(Vec<String>, Draft)>> {
    // Only an input that is named by its node can take a link.
    let is_link = |name: &str, list: &[Value]| {
        name.contains('.') && matches!(list, [Value::String(_), slot] if slot.is_u64())
    };
    let lists = draft
        .values
        .parameters
        .iter()
        .filter_map(|(name, it)| Some((name.clone(), it.as_array()?.clone())));
    let lists: Vec<_> = lists.filter(|(name, list)| !is_link(name, list)).collect();
    match lists.iter().fold(count.unwrap_or(1), |total, (_, list)| total.saturating_mul(list.len()))
    {
        0 => bail!("A list of values is empty. Give at least one, or leave that parameter out."),
        1..=MAX_RUNS => {}
        total => bail!("That makes {total} runs, and one call takes {MAX_RUNS}. Use fewer values."),
    }
    let mut runs = match count {
        None => vec![(Vec::new(), draft)],
        Some(count) => Vec::from_iter((0..count as u64).map(|repeat| {
            let mut draft = draft.clone();
            (draft.values.repeat, draft.values.dice) = (Some(repeat), Dice::default());
            (Vec::new(), draft)
        })),
    };
    for (name, list) in lists {
        let combinations =
            runs.iter().flat_map(|run| list.iter().map(move |value| (run.clone(), value)));
        runs = Vec::from_iter(combinations.map(|((mut label, mut draft), value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            label.push(format!("{name}={}", cut(&text, MAX_LABEL_CHARS)));
            draft.values.parameters[&name] = value.clone();
            (label, draft)
        }));
    }
    Ok(runs)
}

pub struct Batch {
    id: String,
    /// A member that was refused has no watch.
    members: Vec<(Member, Option<Rc<Watch>>)>,
}

async fn queue(
    tracker: &Rc<Tracker>,
    prepared: Prepared,
    call: &Call,
    stopped: &mut Option<Waited>,
) -> Result<Rc<Watch>> {
    let watch = tracker.submit(prepared)?;
    match wait::within_limits(tracker, None, call, watch.until(State::is_sent)).await {
        Waited::Over => {}
        waited => *stopped = Some(waited),
    }
    watch.unless_dropped()
}

impl Batch {
    pub async fn find(comfy: &Comfy, id: &str) -> Result<Option<Self>> {
        let Some(stored) = comfy.records.batch(id)? else { return Ok(None) };
        let mut members = Vec::new();
        for mut member in stored {
            let found = if member.refusal.is_none() {
                Some(comfy.tracker().find(&member.prompt_id).await)
            } else {
                None
            };
            let watch = found
                .and_then(|it| it.map_err(|error| member.refusal = Some(error.to_string())).ok());
            members.push((member, watch));
        }
        Ok(Some(Self { id: id.into(), members }))
    }

    /// Every run is checked before the first is queued.
    pub async fn launch(
        comfy: &Comfy,
        runs: Vec<(Vec<String>, Draft)>,
        options: Options,
        call: &Call,
    ) -> Result<Output> {
        let (tracker, mut plans) = (comfy.tracker(), Vec::new());
        let mut files = comfyui_graph::Files::default();
        for (label, mut draft) in runs {
            draft.values.files = files;
            let prepared = wait::prepare(comfy, &mut draft, call).await;
            plans.push((label.join(", "), prepared?));
            files = draft.values.files;
        }
        let mut batch = Self { id: stamp::new_id(), members: Vec::new() };
        // Set once the caller has cancelled, or cannot wait any longer.
        let mut stopped = None;
        for (label, prepared) in plans {
            let queued = match stopped {
                Some(_) => Err(Error::new("The call ended before it could be queued.")),
                None => queue(&tracker, prepared, call, &mut stopped).await,
            };
            // What is wrong with the first is likely to be wrong with all.
            if batch.members.is_empty() {
                queued.as_ref().map_err(Error::clone)?;
            }
            let prompt_id = queued.as_ref().map(|watch| watch.prompt_id()).unwrap_or_default();
            let refusal = queued.as_ref().err().map(Error::to_string);
            batch.members.push((Member { label, prompt_id, refusal }, queued.ok()));
        }
        comfy.records.add_batch(
            &batch.id,
            batch.members.iter().map(|(member, _)| member.clone()).collect(),
        )?;
        if matches!(stopped, Some(Waited::Cancelled)) {
            return batch.cancel(&tracker, call).await;
        }
        if options.mode == Some(Mode::Async) {
            let (id, count) = (&batch.id, batch.members.len());
            let job_id = batch.watches().last().and_then(|watch| watch.job_id());
            let label = format!("{count} runs");
            let output = Output::text(format!("Queued {count} runs as batch {id}. Get their results from comfyui_job, with action wait and that promptId."))
                .structured(&json!({"kind": "background", "jobId": job_id, "promptId": id, "label": label}))?;
            return Ok(wait::with_follow_up(output, &label, id));
        }
        match batch.wait(&tracker, options.timeout_ms, call).await {
            Waited::Cancelled => batch.cancel(&tracker, call).await,
            waited => batch.report(&tracker, waited, call).await,
        }
    }

    fn watches(&self) -> impl DoubleEndedIterator<Item = &Rc<Watch>> {
        self.members.iter().filter_map(|(_, watch)| watch.as_ref())
    }

    pub async fn wait(&self, tracker: &Tracker, timeout_ms: Option<u64>, call: &Call) -> Waited {
        let all = async {
            for (watch, number) in self.watches().zip(1..) {
                let which = format!("run {number} of {}: ", self.members.len());
                wait::relay(watch, &which, call, State::is_over).await;
            }
        };
        wait::within_limits(tracker, timeout_ms, call, all).await
    }

    pub async fn cancel(&self, tracker: &Rc<Tracker>, call: &Call) -> Result<Output> {
        wait::stop(tracker, &self.watches().map(Rc::as_ref).collect::<Vec<_>>(), call).await?;
        self.report(tracker, Waited::Over, call).await
    }

    pub async fn report(&self, tracker: &Tracker, waited: Waited, call: &Call) -> Result<Output> {
        let (mut lines, mut runs, mut cells, mut media) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut notes, mut statuses) = (Vec::new(), Vec::new());
        for ((member, watch), number) in self.members.iter().zip(1..) {
            let report = match watch {
                Some(watch) => {
                    Report::of(tracker, watch, Room::one_of(self.members.len()), call).await
                }
                None => Err(Error::new(member.refusal.clone().unwrap_or_default())),
            };
            let mut report = report.unwrap_or_else(Report::refused);
            for note in report.take_notes() {
                notes.extend((!notes.contains(&note)).then_some(note));
            }
            let label = format!("{number}: {}", member.label);
            let mut files = report.media.iter().map(|item| &item.media.file);
            cells.push((
                label.clone(),
                files.find(|file| file.mime_type().is_some_and(picture::is_readable)).cloned(),
            ));
            lines.push(format!("{}\n{}", label.trim_end(), report.text()));
            statuses.push(report.status);
            let mut run = json!(report);
            run["label"] = member.label.as_str().into();
            media.extend(run["media"].as_array().cloned().unwrap_or_default());
            runs.push(run);
        }

        let count =
            |wanted: &[&str]| statuses.iter().filter(|status| wanted.contains(status)).count();
        let (total, completed, open) =
            (runs.len(), count(&["completed"]), count(&["queued", "running"]));
        let has_failed = runs.iter().any(|run| run["error"].is_string())
            || matches!(waited, Waited::TimedOut(_));
        let status = match () {
            () if open > 0 => "running",
            () if completed == total => "completed",
            () if !has_failed => "interrupted",
            () => {
                if completed > 0 {
                    "partial"
                } else {
                    "failed"
                }
            }
        };
        let summary = format!("{completed} of {total} runs completed");
        if open > 0 {
            notes.push("The rest go on. Get all results from comfyui_job, with action wait and the batch's id as promptId.".into());
        }
        let mut sheet = None;
        if call.audience() == Audience::Model && cells.iter().any(|(_, file)| file.is_some()) {
            sheet = sheet::of(&tracker.server, &cells)
                .await
                .map_err(|error| notes.push(format!("There is no contact sheet: {error}")))
                .ok();
            notes.extend(sheet.is_some().then(|| {
                "The contact sheet has each run's first picture under its number.".into()
            }));
        }
        notes.truncate(crate::runs::MAX_LISTED);
        let text =
            [&[format!("Batch {}: {summary}.", self.id)], &lines[..], &notes].concat().join("\n");
        let result = json!({"kind": "batch", "promptId": self.id, "status": status, "summary": summary, "runs": runs, "media": media, "notes": notes});
        let output = Output::text(text).structured(&result)?.failed(has_failed);
        Ok(sheet.into_iter().fold(output, |output, jpeg| output.image("image/jpeg", jpeg)))
    }
}
