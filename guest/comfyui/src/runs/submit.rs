//! Getting a run into ComfyUI's queue exactly once.

use std::rc::Rc;
use std::time::{Duration, Instant};

use comfyui_graph::MissingPacks;
use dsh_wasm_sdk::stamp::{new_id, now_ms};
use dsh_wasm_sdk::{Error, Result, task};

use super::prepare::Prepared;
use super::{Run, State, Tracker, Watch, bullets};
use crate::server::{ExtraData, Freshness, Submission, Verdict};

const ATTEMPTS: usize = 3;
/// How long a request whose answer was lost may still be on its way, as through a gateway.
pub(super) const ARRIVAL_TIME: Duration = Duration::from_secs(5);
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// No run is still being sent at this age.
pub(super) const SENDING_MS: u64 = 300_000;

impl Tracker {
    /// Records the run, then sends it in the background, so that neither a crash nor a caller who
    /// stops waiting can lose it.
    pub fn submit(self: &Rc<Self>, prepared: Prepared) -> Result<Rc<Watch>> {
        let Prepared {
            name,
            source,
            workflow_id,
            plan,
            definitions,
            notes,
            counter,
            comfy_org_key,
            ..
        } = prepared;
        let (parameters, passed, prompt, packs) =
            (plan.values(), plan.passed(), plan.prompt, plan.packs);
        let extra_data =
            ExtraData::new(plan.canvas, comfy_org_key, self.data.events.readers() > 0)?;
        let run = Run {
            prompt_id: new_id(),
            server: self.server.address.clone(),
            client_id: Some(self.client_id.borrow().clone()),
            name,
            source: source.into(),
            queued_at_ms: now_ms(),
            workflow_id,
            parameters,
            passed,
            seeds: prompt.seeds(&definitions),
            outputs: prompt.outputs(&definitions).into_iter().map(Into::into).collect(),
            notes,
            ..Run::default()
        };
        let recorded = counter
            .iter()
            .try_for_each(|it| self.records.count_run(it))
            .and_then(|()| self.records.add(&run, &prompt));
        recorded.map_err(|error| {
            Error::new(format!("Nothing was queued, because the run cannot be recorded. {error}"))
        })?;
        let watch = self.follow(Watch::new(run, prompt, true));

        let (tracker, sending) = (self.clone(), watch.clone());
        task::spawn(async move {
            match tracker.send(&sending, &extra_data, &packs).await {
                Ok(()) => {
                    sending.state.send_modify(|state| state.submitting = false);
                    tracker.announce(&sending);
                }
                Err(error) => tracker.discard(&sending, &error),
            }
            if sending.state.borrow().run.cancelled {
                tracker.look_now();
            }
        });
        Ok(watch)
    }

    /// Like [`Self::submit`], and returns once the server has taken the run.
    pub async fn queue(self: &Rc<Self>, prepared: Prepared) -> Result<Rc<Watch>> {
        let watch = self.submit(prepared)?;
        watch.until(State::is_sent).await;
        watch.unless_dropped()
    }

    /// An error means that the run is not in the queue.
    async fn send(
        &self,
        watch: &Rc<Watch>,
        extra_data: &ExtraData,
        packs: &MissingPacks,
    ) -> Result<()> {
        let Run { prompt_id, client_id, .. } = watch.state.borrow().run.clone();
        let submission = Submission {
            prompt_id: &prompt_id,
            client_id: client_id.as_deref().unwrap_or_default(),
            prompt: &watch.prompt,
            extra_data,
        };
        let mut attempt = 0;
        loop {
            attempt += 1;
            let error = match self.server.submit(&submission).await {
                Ok(verdict) => return self.accept(watch, verdict, packs).await,
                Err(error) if error.may_have_arrived() => error,
                Err(error) => return Err(error.into()),
            };
            // A repeated id would run a second time, so it is sent again only once it is known to be absent.
            match self.arrives(&prompt_id).await {
                Ok(false) if watch.state.borrow().run.cancelled => return Ok(()),
                Ok(false) if attempt < ATTEMPTS && !error.is_timeout() => {}
                Ok(false) => return Err(error.into()),
                // Polling finds out, when the server answers again.
                Ok(true) | Err(_) => return Ok(()),
            }
        }
    }

    async fn arrives(&self, prompt_id: &str) -> Result<bool> {
        let started = Instant::now();
        loop {
            task::sleep(LOOK_INTERVAL).await;
            let is_last = started.elapsed() > ARRIVAL_TIME;
            match self.knows(prompt_id).await {
                Ok(true) => return Ok(true),
                known if is_last => return known,
                _ => {}
            }
        }
    }

    async fn knows(&self, prompt_id: &str) -> Result<bool> {
        let queued = self.server.queue().await?.iter().any(|job| job.prompt_id == prompt_id);
        Ok(queued || self.server.history(prompt_id).await?.is_some())
    }

    async fn accept(
        &self,
        watch: &Rc<Watch>,
        verdict: Verdict,
        packs: &MissingPacks,
    ) -> Result<()> {
        if let Some(theirs) = verdict.prompt_id.as_ref().filter(|id| **id != watch.prompt_id()) {
            self.rename(watch, theirs);
        }
        if !verdict.has_complaints() {
            return Ok(());
        }
        // Without definitions the server's own words are used.
        let definitions = self.server.definitions(&watch.prompt.classes(), Freshness::Fresh).await;
        let ours = definitions.map(|it| packs.name_in(comfyui_graph::check(&watch.prompt, &it)));
        let complaints = verdict.complaints(ours.unwrap_or_default());
        if verdict.is_refusal() {
            let refusal =
                bullets("ComfyUI refused the workflow. Mend these and run again:", &complaints);
            return Err(Error::new(
                [&[refusal], &watch.state.borrow().run.notes[..]].concat().join("\n"),
            ));
        }
        let heading = format!(
            "ComfyUI refused output node {} and ran the rest. To get all, mend these:",
            verdict.dropped_outputs().join(", ")
        );
        watch.state.send_modify(|state| state.run.rejection = Some(bullets(&heading, &complaints)));
        self.store(watch);
        Ok(())
    }
}
