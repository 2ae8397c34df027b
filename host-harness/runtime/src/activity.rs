//! What the harness is busy with, so that it can leave when there is nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Activity(watch::Sender<BTreeMap<u64, String>>);

/// One piece of work. It ends when this is dropped.
pub struct Busy {
    id: u64,
    activity: Activity,
}

impl Activity {
    pub fn begin(&self, label: impl Into<String>) -> Busy {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        self.0.send_modify(|work| drop(work.insert(id, label.into())));
        Busy { id, activity: self.clone() }
    }

    /// The labels of the work in hand, oldest first.
    pub fn labels(&self) -> Vec<String> {
        self.0.borrow().values().cloned().collect()
    }

    /// Returns when any work begins or ends.
    pub async fn changed(&self) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.0.subscribe().changed().await;
    }

    pub async fn idle(&self) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(BTreeMap::is_empty).await;
    }
}

impl Busy {
    pub fn id(&self) -> u64 {
        self.id
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.activity.0.send_modify(|work| drop(work.remove(&self.id)));
    }
}
