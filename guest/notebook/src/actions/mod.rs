//! What tools and routes do, each once: typed arguments in, JSON out.

pub mod browsing;
pub mod cells;
pub mod files;
pub mod reading;
pub mod running;
mod summary;

use std::rc::Rc;

use dsh_wasm_sdk::{Call, Decision, Result};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::summary::{Pictures, plain};
use crate::events::Author;
use crate::refusal;
use crate::session::Session;
use crate::tab::{SharedCell, Tab};

/// Who asks, and about which notebook.
pub struct Asking<'a> {
    pub session: Rc<Session>,
    pub notebook: Option<String>,
    /// A route has none.
    pub call: Option<&'a Call>,
    pub pictures: Pictures,
}

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OneCell {
    pub cell_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnyCell {
    pub cell_id: Option<String>,
}

impl Asking<'_> {
    pub fn tab(&self) -> Result<Rc<Tab>> {
        self.session.tab(self.notebook.as_deref())
    }

    pub fn cell(&self, id: &str) -> Result<(Rc<Tab>, SharedCell)> {
        let tab = self.tab()?;
        let (_, cell) = tab.find(id)?;
        Ok((tab, cell))
    }

    pub fn author(&self) -> Author {
        if self.call.is_some() { Author::Agent } else { Author::User }
    }

    /// Other hosts have their own approval of tool calls.
    async fn may_run(&self) -> Result<()> {
        let session = &self.session;
        let must_ask = session.owner().conversation.is_some()
            && session.around.shared.settings().ask_before_running
            && !session.is_approved.get();
        let Some(call) = self.call.filter(|_| must_ask) else { return Ok(()) };
        let cause = match call.approve("Let the agent run notebook cells in this conversation? They run outside the sandbox, with your full rights.").await {
            Decision::Allowed => {
session.is_approved.set(true);
return Ok(());
}
            Decision::Waived => return Ok(()),
            Decision::Rejected | Decision::Cancelled => "The user has not allowed running cells.",
            Decision::Unavailable => "Running cells needs the user's approval, and nobody can be asked here. They can set notebook.askBeforeRunning to false.",
        };
        Err(refusal(403, "NOT_APPROVED", format!("{cause} Nothing was run.")))
    }
}

/// From a place in UTF-16 units, as a browser counts, to one in bytes.
pub fn byte_offset(text: &str, units: usize) -> usize {
    let starts = text
        .char_indices()
        .scan(0, |seen, (at, it)| Some((at, std::mem::replace(seen, *seen + it.len_utf16()))));
    starts.into_iter().find(|(_, before)| *before >= units).map_or(text.len(), |it| it.0)
}
