//! What an owner can do with runs. Each change answers the run as it then stands on disk.

mod control;
mod read;
mod start;

use dsh_wasm_sdk::{Error, Result};
use flow_engine::Plan;

pub use self::control::{Control, Order};
pub use self::start::{Rerun, Start, check_ceilings};

fn find_node(plan: &Plan, id: &str) -> Result<usize> {
    plan.index_of(id).ok_or_else(|| Error::not_found(format!("{} has no node {id}.", plan.id)))
}

fn unknown(id: &str) -> Error {
    Error::not_found(format!(
        "There is no run {id} here. workflow_run_get without runId lists the recent ones."
    ))
}
