//! The tools for runs.

use std::time::Duration;

use dsh_wasm_sdk::{Call, Decision, Effects, Output, Result, Tool};
use flow_engine::run::{Reason, Status};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::wait::Waiter;
use super::{answer, said, tool};
use crate::Flow;
use crate::refusal;
use crate::runs::{Control, Order, Rerun, Start};
use crate::views::{Overview, RunResult};

const TIME_LIMIT: Duration = Duration::from_secs(86_400);

pub fn tools() -> Vec<Tool<Flow>> {
    let tools = [
        tool("workflow_run", "Run a workflow", run)
            .description("Run a published revision, or a template as a test. It answers when the run ends or pauses. A pause is no success.")
            .effects(Effects::OPEN_WORLD),
        tool("workflow_run_get", "Read a run, or list the recent ones", get).effects(Effects::READ_ONLY),
        tool("workflow_run_control", "Pause, resume, cancel or signal a run", control).effects(Effects::OPEN_WORLD),
        tool("workflow_rerun", "Run an ended run again", rerun)
            .description("Make a new run from one that has ended. Nodes whose definition and inputs are unchanged keep their outputs.")
            .effects(Effects::OPEN_WORLD),
    ];
    tools.into_iter().map(|tool| tool.time_limit(TIME_LIMIT)).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Get {
    run_id: Option<String>,
    /// First wait until it ends or pauses.
    wait: Option<bool>,
    /// For its inputs and output.
    node_id: Option<String>,
    /// Events come after this one. By default the last ones do.
    after_seq: Option<u64>,
    /// Of events or runs, 20 by default.
    #[schemars(range(max = 1000))]
    limit: Option<usize>,
    offset: Option<usize>,
}

/// The harness has refused unknown arguments, so `flatten` lets none through.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
struct Of<T> {
    run_id: String,
    #[serde(flatten)]
    asked: T,
}

async fn run(flow: &Flow, start: Start, call: &Call) -> Result<Output> {
    let (owner, waits) = (call.principal().await?, start.wait != Some(false));
    let started = flow.start_run(owner.clone(), start).await?;
    report(if waits {
        Waiter { flow, call, owner: Some(&owner) }.wait(started).await?
    } else {
        started
    })
}

async fn rerun(flow: &Flow, Of { run_id, asked }: Of<Rerun>, call: &Call) -> Result<Output> {
    let owner = call.principal().await?;
    let started = flow.rerun(owner.clone(), &run_id, asked).await?;
    report(Waiter { flow, call, owner: Some(&owner) }.wait(started).await?)
}

async fn control(flow: &Flow, Of { run_id, asked }: Of<Control>, call: &Call) -> Result<Output> {
    let (owner, action) = (call.principal().await?, asked.action);
    let resolutions =
        asked.unknown_node_resolutions.as_ref().filter(|it| !it.is_empty()).map(|it| json!(it));
    let inputs = flow.prepare(&owner, &run_id, asked)?;
    if let Some(resolutions) = resolutions {
        let name = flow.owned(&owner, &run_id)?.name;
        let question = format!(
            "Calls of the workflow \"{name}\" were cut off, and may have had their effect. Settle them so?\n{resolutions}"
        );
        if call.approve(&question).await != Decision::Allowed {
            return Err(refusal::coded(
                "APPROVAL_REQUIRED",
                "The user has not approved this, so nothing has changed. They can decide on the run's page.",
            ));
        }
    }
    let changed = flow.carry_out(&run_id, inputs).await?;
    match action {
        Order::Resume | Order::Signal => {
            report(Waiter { flow, call, owner: Some(&owner) }.wait(changed).await?)
        }
        Order::Pause | Order::Cancel => report(changed),
    }
}

async fn get(flow: &Flow, get: Get, call: &Call) -> Result<Output> {
    let (owner, limit, offset) =
        (call.principal().await?, get.limit.unwrap_or(20), get.offset.unwrap_or(0));
    let Some(id) = get.run_id else {
        return answer(&json!({"runs": flow.recent(&owner, None, limit)?}), offset);
    };
    let context = flow.owned(&owner, &id)?;
    if get.wait == Some(true) {
        Waiter { flow, call, owner: None }.wait(flow.overview(&id).await?).await?;
    }
    let last = crate::records::head(&flow.library.store, &id)?.map_or(0, |head| head.seq);
    let after = get.after_seq.unwrap_or(last.saturating_sub(limit as u64));
    answer(&flow.details(&id, &context, get.node_id.as_deref(), (after, limit))?.0, offset)
}

fn report(Overview { result, .. }: Overview) -> Result<Output> {
    let RunResult { run_id, template_id, status, pause_reason, .. } = &result;
    let next_step = match (status, pause_reason) {
        (Status::Running, _) => "\nIt goes on. workflow_run_get with wait waits for it.",
        (Status::Failed, _) => {
            "\nAfter mending the cause, workflow_rerun goes on from the failed node."
        }
        (_, Some(Reason::Approval)) => {
            "\nThe user must decide on the run's page, or when workflow_run_control resume asks again."
        }
        (_, Some(Reason::NeedsAttention)) => {
            "\nFind out whether those calls had their effect, then resume with unknownNodeResolutions."
        }
        (_, Some(Reason::Wait)) => "\nIt goes on when its time or its signal comes.",
        _ => "",
    };
    let output = said(&format!("{}{next_step}", json!(result)), 0, &result)?;
    if *status != Status::Running {
        return Ok(output);
    }
    let wait = ("workflow_run_get", json!({"runId": run_id, "wait": true, "limit": 0}));
    Ok(output.follow_up(
        template_id,
        wait,
        ("workflow_run_control", json!({"runId": run_id, "action": "cancel"})),
    ))
}
