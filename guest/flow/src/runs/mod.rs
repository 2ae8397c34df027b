//! What an owner can do with runs. Each change answers the run as it then stands on disk.

mod control;
mod read;
mod start;

use flow_engine::Plan;

pub use self::control::{Control, Order};
pub use self::start::{Rerun, Start, check_ceilings};
use crate::refusal::{Answer, Refusal};

fn find_node(plan: &Plan, id: &str) -> Answer<usize> {
    plan.index_of(id).ok_or_else(|| Refusal::not_found(format!("{} has no node {id}.", plan.id)))
}

fn unknown(id: &str) -> Refusal {
    Refusal::not_found(format!(
        "There is no run {id} here. workflow_run_get without runId lists the recent ones."
    ))
}
