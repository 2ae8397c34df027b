//! Running cells, and the kernel.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Audience, Result, stamp, task};
use futures::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::summary::outputs;
use super::{Asking, Nothing};
use crate::ipynb::cell::{CellType, Status};
use crate::kernel::choice::Candidate;
use crate::refusal;
use crate::tab::{Edit, KernelState, SharedCell, Tab};

const DEFAULT_WAIT_SECONDS: u64 = 180;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);
/// So that the next command in a terminal finds the variables.
const LINGER_MS: u64 = 600_000;

/// In seconds. Then the cell goes on, and nb_wait waits again.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Timeout(#[schemars(range(min = 1, max = 600))] u64);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    cell_id: String,
    /// It replaces the cell's source first.
    source: Option<String>,
    reason: Option<String>,
    timeout: Option<Timeout>,
    #[schemars(skip)]
    wait: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunAll {
    include_outputs: Option<bool>,
    timeout: Option<Timeout>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    /// By default all that is queued.
    cell_id: Option<String>,
    timeout: Option<Timeout>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Execute {
    code: String,
    timeout: Option<Timeout>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restart {
    #[serde(default)]
    pub clear: bool,
    #[serde(default)]
    pub run_all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Select {
    kernel_id: Option<String>,
    id: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
pub struct Input {
    value: String,
}

/// Cancelling the call interrupts, if `interrupts`.
async fn wait_for(
    asking: &Asking<'_>,
    tab: &Tab,
    timeout: Option<Timeout>,
    interrupts: bool,
    is_done: impl Fn() -> bool,
) {
    let limit = Duration::from_secs(timeout.map_or(DEFAULT_WAIT_SECONDS, |it| it.0.min(600)));
    let Some(call) = asking.call else {
        task::timeout(limit, tab.until(is_done)).await;
        return;
    };
    let waiting = async {
        let mut seconds = 0.0;
        while task::timeout(PROGRESS_EVERY, tab.until(&is_done)).await.is_none() {
            seconds += PROGRESS_EVERY.as_secs_f64();
            let printed = tab.current().map(|cell| cell.borrow().outputs.last_line().to_owned());
            call.progress(seconds, None, &super::plain(&printed.unwrap_or_default()));
        }
    };
    if task::until(call.cancelled(), task::timeout(limit.min(call.time_left()), waiting))
        .await
        .is_none()
        && interrupts
    {
        tab.interrupt().await;
    }
}

fn enqueue(asking: &Asking, tab: &Rc<Tab>, cell: &SharedCell) {
    if asking.call.is_some_and(|call| call.audience() == Audience::Person) {
        tab.lingers_until.set(stamp::now_ms() + LINGER_MS);
    }
    tab.enqueue(cell, asking.author());
}

fn outcome(asking: &Asking, cell: &SharedCell) -> Value {
    let cell = cell.borrow();
    let status = if cell.status.is_pending() { Status::Running } else { cell.status };
    let mut answer = json!({"ok": true, "done": {"status": status, "execCount": cell.exec_count, "durationMs": cell.duration_ms}, "cell": asking.pictures.summary(&cell)});
    if !cell.cell_type.runs() {
        answer["skipped"] = true.into();
    }
    answer
}

pub async fn run_and_wait(
    asking: &Asking<'_>,
    tab: &Rc<Tab>,
    cell: &SharedCell,
    timeout: Option<Timeout>,
) -> Result<Value> {
    if cell.borrow().cell_type.runs() {
        asking.may_run().await?;
    }
    enqueue(asking, tab, cell);
    wait_for(asking, tab, timeout, true, || !cell.borrow().status.is_pending()).await;
    Ok(outcome(asking, cell))
}

pub async fn run(
    asking: &Asking<'_>,
    Run { cell_id, source, reason, timeout, wait }: Run,
) -> Result<Value> {
    let (tab, cell) = asking.cell(&cell_id)?;
    if let Some(source) = source.filter(|source| *source != cell.borrow().source) {
        if cell.borrow().status == Status::Running {
            return Err(refusal(
                409,
                "CELL_BUSY",
                "The cell is still running its old source. Wait for it or interrupt it, then call again.",
            ));
        }
        tab.edit(
            &cell,
            Edit { source, reason: reason.clone(), ..Edit::of(&cell, asking.author()) },
        )?;
    }
    if asking.call.is_none() && wait != Some(true) {
        enqueue(asking, &tab, &cell);
        return Ok(json!({"ok": true, "skipped": !cell.borrow().cell_type.runs()}));
    }
    let mut answer = run_and_wait(asking, &tab, &cell, timeout).await?;
    reason.into_iter().for_each(|reason| answer["reason"] = reason.into());
    Ok(answer)
}

pub async fn run_all(
    asking: &Asking<'_>,
    RunAll { include_outputs, timeout }: RunAll,
) -> Result<Value> {
    let tab = asking.tab()?;
    asking.may_run().await?;
    let cells: Vec<_> =
        tab.cells().into_iter().filter(|cell| cell.borrow().cell_type.runs()).collect();
    cells.iter().for_each(|cell| enqueue(asking, &tab, cell));
    if asking.call.is_none() {
        return Ok(json!({"ok": true}));
    }
    wait_for(asking, &tab, timeout, true, || !tab.is_working()).await;
    let results = cells
        .iter()
        .map(|it| it.borrow())
        .map(|it| json!({"id": it.id, "status": it.status, "execCount": it.exec_count}));
    // Those with nothing to show are in `results` alone.
    let shown =
        cells.iter().map(|it| it.borrow()).filter(|it| !it.outputs.blocks.is_empty()).map(|cell| {
            let mut summary = asking.pictures.summary(&cell);
            include_outputs
                .filter(|it| *it)
                .into_iter()
                .for_each(|_| summary["outputs"] = outputs(&cell));
            summary
        });
    Ok(json!({"ok": true, "results": Value::from_iter(results), "cells": Value::from_iter(shown)}))
}

pub async fn wait(asking: &Asking<'_>, Wait { cell_id, timeout }: Wait) -> Result<Value> {
    let tab = asking.tab()?;
    let named = cell_id.map(|id| tab.find(&id)).transpose()?.map(|(_, cell)| cell);
    wait_for(asking, &tab, timeout, false, || {
        named.as_ref().map_or(!tab.is_working(), |it| !it.borrow().status.is_pending())
    })
    .await;
    Ok(named
        .or_else(|| tab.latest())
        .map_or(json!({"ok": true, "done": null}), |cell| outcome(asking, &cell)))
}

pub async fn execute(asking: &Asking<'_>, Execute { code, timeout }: Execute) -> Result<Value> {
    let tab = asking.tab()?;
    let cell = tab.new_cell(CellType::Code, code);
    Ok(run_and_wait(asking, &tab, &cell, timeout).await?["cell"].take())
}

pub async fn interrupt(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let tab = asking.tab()?;
    Ok(match tab.interrupt().await {
        true => json!({"ok": true, "kernel": tab.kernel_view()}),
        false => {
            json!({"ok": true, "kernel": tab.kernel_view(), "stuck": true, "hint": "The cell has not stopped in 5 s. A restart ends it, and loses the variables."})
        }
    })
}

pub async fn restart(
    asking: &Asking<'_>,
    Restart { clear, run_all: runs }: Restart,
) -> Result<Value> {
    let tab = asking.tab()?;
    if runs {
        asking.may_run().await?;
    }
    tab.restart().await;
    tab.until(|| !tab.is_working()).await;
    if clear {
        tab.clear_outputs(&tab.cells(), asking.author())?;
    }
    if runs {
        return run_all(asking, RunAll::default()).await;
    }
    settled(&tab).await
}

async fn settled(tab: &Tab) -> Result<Value> {
    tab.kernel_settled().await;
    let kernel = tab.kernel_view();
    match kernel.message.as_ref().filter(|_| kernel.state == KernelState::Dead) {
        Some(cause) => Err(refusal(503, "KERNEL_UNAVAILABLE", cause)),
        None => Ok(json!({"ok": true, "python": kernel.python, "kernel": kernel})),
    }
}

/// Those that may be run are probed.
pub async fn candidates(asking: &Asking<'_>) -> Vec<Candidate> {
    let (around, tab, owner) = (&asking.session.around, asking.tab().ok(), asking.session.owner());
    let mut all = around.candidates(&owner, tab.as_ref().map(|tab| tab.folder()).as_deref());
    let is_trusted = tab.is_some_and(|tab| tab.is_trusted());
    for some in all.chunks_mut(8) {
        let probed = some.iter_mut().filter(|it| is_trusted || !it.needs_trust(&owner));
        join_all(probed.map(|candidate| candidate.probe(&around.shared.folder))).await;
    }
    all
}

pub async fn kernels(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let (mut all, tab) = (candidates(asking).await, asking.tab().ok());
    all.sort_by_key(|it| it.has_ipykernel == Some(false));
    let (current, python) =
        tab.as_ref().map(|tab| tab.kernel_view()).map(|it| (it.id, it.python)).unwrap_or_default();
    Ok(
        json!({"kernels": all, "current": current.or(asking.session.around.choice.borrow().clone()), "python": python, "cwd": tab.map(|tab| tab.cwd())}),
    )
}

pub async fn select(asking: &Asking<'_>, Select { kernel_id, id, name }: Select) -> Result<Value> {
    let (tab, wanted) = (asking.tab()?, kernel_id.or(id).or(name).unwrap_or_default());
    let all = tab.around.candidates(&asking.session.owner(), Some(&tab.folder()));
    let Some(chosen) =
        all.iter().find(|it| it.id == wanted).or_else(|| all.iter().find(|it| it.name == wanted))
    else {
        let ids = Value::from_iter(all.iter().map(|it| it.id.as_str()));
        return Err(refusal(
            404,
            "NO_KERNEL",
            format!("There is no kernel {wanted:?}. Choose one of the candidates: {ids}"),
        ));
    };
    let is_other = tab.kernel_view().id.as_ref() != Some(&chosen.id);
    tab.around.choice.replace(Some(chosen.id.clone()));
    asking.session.store()?;
    if is_other {
        restart(asking, Restart { clear: true, run_all: false }).await
    } else {
        settled(&tab).await
    }
}

pub async fn input(asking: &Asking<'_>, Input { value }: Input) -> Result<Value> {
    asking.tab()?.answer(value).await.map(|()| json!({"ok": true}))
}
