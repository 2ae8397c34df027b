//! The tools. The doc comments on their arguments are what the model reads.

mod batch;
pub mod catalogue;
mod deliver;
pub mod job;
mod listing;
pub mod media;
pub mod object_info;
mod preview;
mod report;
pub mod run;
pub mod skill;
mod wait;
pub mod workflow;

use std::time::Duration;

const RUN_TIME_LIMIT: Duration = Duration::from_secs(3600);
const PART_CHARS: usize = 40_000;

/// `inputs`, in a form that has a schema.
type Inputs = std::collections::BTreeMap<String, comfyui_graph::Object>;

/// How to get what follows a page, if anything does.
fn next_page(total: usize, offset: usize, shown: usize) -> Option<String> {
    let next = offset.saturating_add(shown);
    (next < total).then(|| format!("{} more: pass offset {next}.", total - next))
}

fn page<T>(items: &[T], offset: usize, size: usize) -> (&[T], Option<String>) {
    let rest = items.get(offset..).unwrap_or_default();
    (&rest[..size.min(rest.len())], next_page(items.len(), offset, size))
}

/// A page of a long text. Its offset counts characters.
fn part(text: &str, offset: usize) -> (String, Option<String>) {
    (
        text.chars().skip(offset).take(PART_CHARS).collect(),
        next_page(text.chars().count(), offset, PART_CHARS),
    )
}
