//! A run's life: prepared, recorded, submitted, followed, and settled exactly once.

mod again;
mod filing;
mod follow;
mod prepare;
mod records;
mod submit;
mod tracker;
mod watch;

pub use prepare::{Draft, Prepared, Values, Workflow};
pub use records::{Member, Records, Run};
pub use tracker::Tracker;
pub use watch::{Brief, Phase, State, Watch};

/// The longest list of problems or notes that a model is given.
pub const MAX_LISTED: usize = 20;

/// A heading, then one line for each item.
pub fn bullets(heading: &str, items: &[impl std::fmt::Display]) -> String {
    let lines: String = items.iter().take(MAX_LISTED).map(|item| format!("\n- {item}")).collect();
    match items.len().saturating_sub(MAX_LISTED) {
        0 => format!("{heading}{lines}"),
        more => format!("{heading}{lines}\n- and {more} more"),
    }
}
