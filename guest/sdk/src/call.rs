//! The caller of a tool, as the tool sees it.

use std::time::{Duration, Instant};

use crate::bindings::dsh_wasm::plugin::calls as wit;
use crate::{Audience, Blob, Decision, Error, Location, Principal, Result, SharedFile};

/// One call of a tool.
pub struct Call {
    context: wit::Context,
    handle: wit::Call,
    started: Instant,
}

impl Call {
    pub(crate) fn new(context: wit::Context, handle: wit::Call) -> Self {
        Self { context, handle, started: Instant::now() }
    }

    pub fn audience(&self) -> Audience {
        self.context.audience
    }

    /// Whether the caller saves every shared file, so that none should be left out for brevity.
    pub fn saves_files(&self) -> bool {
        self.context.saves_files
    }

    /// How much longer the caller will wait. A tool with more to do answers before then.
    pub fn time_left(&self) -> Duration {
        Duration::from_millis(self.context.wait_limit_ms).saturating_sub(self.started.elapsed())
    }

    pub fn conversation(&self) -> Option<&str> {
        self.context.conversation.as_deref()
    }

    /// The conversation that started this one.
    pub fn parent_conversation(&self) -> Option<&str> {
        self.context.parent_conversation.as_deref()
    }

    /// Says how far the current step is. `done` may start again for a new step.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        self.handle.progress(done, total, message);
    }

    /// Returns when the caller cancels. A caller that merely goes away has not cancelled.
    pub async fn cancelled(&self) {
        self.handle.cancelled().await;
    }

    /// Whom the caller acts for. It needs one of [`crate::Definition::services`].
    pub async fn principal(&self) -> Result<Principal> {
        self.handle.principal().await.map(Principal::from).map_err(Error::new)
    }

    /// Asks a person. Dropping the future withdraws the question.
    pub async fn approve(&self, question: &str) -> Decision {
        self.handle.approve(question.into()).await
    }

    /// Reads a file of the caller's workspace whose path stands in the call's arguments.
    pub async fn read_file(&self, path: &str, max_bytes: u64) -> Result<Blob> {
        self.handle.read_file(path.into(), max_bytes).await.map_err(Error::new)
    }

    /// Makes a new file in the workspace, at a path or in a folder that stands in the call's
    /// arguments, and gives its path.
    pub async fn save_file(&self, path: &str, file: SharedFile) -> Result<String> {
        self.handle.save_file(path.into(), file).await.map_err(Error::new)
    }

    /// Hands the caller a file that a route serves, as a signed link or a local copy.
    pub async fn share(&self, file: SharedFile) -> Result<Location> {
        self.handle.share(file).await.map_err(Error::new)
    }
}
