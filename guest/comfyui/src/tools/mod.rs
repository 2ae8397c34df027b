//! The tools. The doc comments on their arguments are what the model reads.

pub mod catalogue;
mod deliver;
pub mod job;
pub mod object_info;
mod preview;
mod report;
pub mod run;
mod wait;

use std::time::Duration;

const RUN_TIME_LIMIT: Duration = Duration::from_secs(3600);

/// `inputs`, in a form that has a schema.
type Inputs = std::collections::BTreeMap<String, comfyui_graph::Object>;
