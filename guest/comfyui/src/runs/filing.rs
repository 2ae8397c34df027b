//! Storing a run. One that has results becomes an asset in the same transaction.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::stamp;
use dsh_wasm_sdk::task;
use futures::{StreamExt, stream};

use super::tracker::report;
use super::{Run, Tracker, Watch};
use crate::assets::{Asset, Series};

/// For learning which version of each file a run made.
const ETAG_WAIT: Duration = Duration::from_secs(2);
const SWEEP_WAIT: Duration = Duration::from_millis(500);
const PARALLEL_FILES: usize = 4;

impl Tracker {
    /// For a reader of the index, who need not wait for the next poll. A server that is away holds nobody up.
    pub async fn catch_up_index(self: &Rc<Self>) {
        task::timeout(SWEEP_WAIT, self.sweep()).await;
        self.file_ended().await;
    }

    /// Stores the runs that have just ended, so that the index has them.
    pub async fn file_ended(&self) {
        let ended: Vec<_> = self
            .watches
            .borrow()
            .values()
            .filter(|it| it.state.borrow().run.end.is_some())
            .cloned()
            .collect();
        futures::future::join_all(ended.iter().map(|watch| self.file(watch))).await;
    }

    pub(super) async fn file(&self, watch: &Watch) {
        let mut asset = asset(&watch.state.borrow().run);
        if self.watch(&watch.prompt_id()).is_some() {
            let saved =
                asset.iter_mut().flat_map(|it| &mut it.media).filter(|it| it.file.area == "output");
            let looking = stream::iter(saved).for_each_concurrent(PARALLEL_FILES, async |media| {
                media.etag =
                    self.server.look_at(&media.file).await.ok().and_then(|served| served.etag);
            });
            task::timeout(ETAG_WAIT, looking).await;
        }
        if self.forget(&watch.prompt_id()) {
            self.store_with(watch, asset);
        }
    }

    pub(super) fn store(&self, watch: &Watch) {
        self.store_with(watch, asset(&watch.state.borrow().run));
    }

    fn store_with(&self, watch: &Watch, asset: Option<Asset>) {
        let (run, is_asset) = (&watch.state.borrow().run, asset.is_some());
        if run.is_ours() {
            report(self.data.store.write(|changes| {
                self.records.put(changes, run)?;
                asset.map_or(Ok(()), |asset| self.assets.add(changes, Series::Own, [asset]))
            }));
        }
        if is_asset {
            self.assets.announce("added", &run.prompt_id);
        }
    }
}

fn asset(run: &Run) -> Option<Asset> {
    let end = run.end.as_ref().filter(|end| end.status.has_results() && run.is_ours())?;
    Some(Asset {
        prompt_id: run.prompt_id.clone(),
        ts: stamp::iso(run.queued_at_ms),
        workflow_name: Some(run.name.clone()),
        source: run.source.clone(),
        media: end.media.clone(),
        workflow_id: run.workflow_id.clone(),
        parameters: run.parameters.clone(),
        passed: run.passed.clone(),
        seeds: run.seeds.clone(),
        server: run.server.clone(),
        ..Asset::default()
    })
}
