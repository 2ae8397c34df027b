//! Looking at notebooks and their kernels.

use dsh_wasm_sdk::{Error, Result, programs};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::summary::{error, outputs, summary};
use super::{AnyCell, Asking, Nothing, OneCell, byte_offset, plain, running};
use crate::ipynb::cell::Cell;
use crate::kernel::choice;
use crate::refusal;
use crate::tab::{FIX, KernelState, Tab};

/// A page of cells ends after so much text.
const PAGE_BYTES: usize = 30_000;
const MAX_OUTLINED: usize = 250;

#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Also the cells' ids and first lines.
    cells: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Get {
    cell_id: Option<String>,
    include_outputs: Option<bool>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    include_variables: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    /// An identifier.
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cursor {
    code: String,
    cursor_pos: usize,
}

fn outline(tab: &Tab) -> Value {
    let line = |(index, cell): (usize, &Cell)| {
        let first: String =
            cell.source.lines().next().unwrap_or_default().chars().take(80).collect();
        json!({"index": index, "id": cell.id, "cellType": cell.cell_type, "status": cell.status, "firstLine": first})
    };
    let cells = tab.cells();
    let more = (cells.len() > MAX_OUTLINED).then(|| {
        json!(format!("nb_get with offset {MAX_OUTLINED} has the rest of {}.", cells.len()))
    });
    cells
        .iter()
        .take(MAX_OUTLINED)
        .enumerate()
        .map(|(index, cell)| line((index, &cell.borrow())))
        .chain(more)
        .collect()
}

/// That of the highest count.
pub fn last_error(tab: &Tab) -> Option<Value> {
    let failed = tab.cells().into_iter().filter_map(|cell| {
        Some((cell.borrow().exec_count.unwrap_or(u64::MAX), error(&cell.borrow())?))
    });
    failed.max_by_key(|it| it.0).map(|it| it.1)
}

pub async fn ping(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let (around, tab) = (&asking.session.around, asking.tab().ok());
    let kernel = tab.as_ref().map(|tab| tab.kernel_view());
    let python = kernel.as_ref().and_then(|it| it.python.clone());
    Ok(
        json!({"ok": true, "pong": true, "sid": around.sid, "kernel": kernel, "python": python, "tabs": around.tabs().len(), "cells": tab.map_or(0, |it| it.cells().len())}),
    )
}

pub async fn list(asking: &Asking<'_>, List { cells }: List) -> Result<Value> {
    let (tabs, active) = asking.session.around.views();
    let mut answer = json!({"active": active, "tabs": tabs});
    if cells == Some(true) && active.is_some() {
        answer["cells"] = outline(&*asking.tab()?);
    }
    Ok(answer)
}

pub async fn get(
    asking: &Asking<'_>,
    Get { cell_id, include_outputs, offset, limit }: Get,
) -> Result<Value> {
    let (tab, is_full) = (asking.tab()?, include_outputs == Some(true));
    let whole = |cell: &Cell| {
        let summary = if is_full || cell_id.is_some() {
            asking.pictures.summary(cell)
        } else {
            summary(cell)
        };
        let mut whole = json!({"id": cell.id, "cellType": cell.cell_type, "source": cell.source, "version": cell.version, "summary": summary});
        is_full.then(|| whole["outputs"] = outputs(cell));
        whole
    };
    if let Some(id) = &cell_id {
        return Ok(whole(&tab.find(id)?.1.borrow()));
    }
    let (all, offset, mut size) = (tab.cells(), offset.unwrap_or(0), 0);
    let page = all.iter().skip(offset).take(limit.unwrap_or(usize::MAX)).map_while(|cell| {
        (size < PAGE_BYTES)
            .then(|| whole(&cell.borrow()))
            .inspect(|it| size += it.to_string().len())
    });
    let (page, view): (Vec<_>, _) = (page.collect(), tab.view());
    let next = Some(offset.saturating_add(page.len())).filter(|next| *next < all.len());
    Ok(
        json!({"path": view.path, "title": view.title, "kernel": tab.kernel_view(), "total": all.len(), "nextOffset": next, "cells": page}),
    )
}

pub async fn context(asking: &Asking<'_>, Context { include_variables }: Context) -> Result<Value> {
    let tab = asking.tab()?;
    let kernel = tab.kernel_view();
    let mut answer = json!({"path": tab.view().path, "python": kernel.python, "kernel": kernel, "cwd": tab.cwd(), "cells": outline(&tab), "lastError": last_error(&tab)});
    if include_variables == Some(true) {
        answer["variables"] = tab.variables().await.0;
    }
    Ok(answer)
}

pub async fn error_context(asking: &Asking<'_>, AnyCell { cell_id }: AnyCell) -> Result<Value> {
    let tab = asking.tab()?;
    let found = cell_id.map_or_else(
        || Ok(last_error(&tab)),
        |id| tab.find(&id).map(|(_, cell)| error(&cell.borrow())),
    )?;
    found.ok_or_else(|| refusal(404, "NO_ERROR", "There is no error to show."))
}

pub async fn history(asking: &Asking<'_>, OneCell { cell_id }: OneCell) -> Result<Value> {
    let (tab, cell) = asking.cell(&cell_id)?;
    let (history, mut versions) = (tab.executions(&cell)?, tab.versions(&cell_id)?);
    versions.iter_mut().for_each(|version| version.attachments = None);
    Ok(
        json!({"cellId": cell_id, "execCount": cell.borrow().exec_count, "history": history, "versions": versions}),
    )
}

pub async fn variables(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let (vars, stale) = asking.tab()?.variables().await;
    Ok(json!({"vars": vars, "stale": stale}))
}

pub async fn inspect_object(asking: &Asking<'_>, Named { name }: Named) -> Result<Value> {
    if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || it == '_') {
        return Err(Error::invalid(
            "name must be an identifier. nb_execute evaluates expressions.",
        ));
    }
    let tab = asking.tab()?;
    if let Some(kernel) = tab.idle_kernel() {
        let unanswered = || {
            refusal(
                503,
                "KERNEL_UNAVAILABLE",
                "The kernel did not describe it. Print it with nb_execute.",
            )
        };
        return kernel.quietly(&format!("inspect('{name}')")).await.ok_or_else(unanswered);
    }
    let (known, _) = tab.variables().await;
    let mut answer = known
        .as_array()
        .into_iter()
        .flatten()
        .find(|it| it["name"] == name)
        .cloned()
        .unwrap_or(json!({"name": name}));
    (answer["found"], answer["stale"]) = (
        answer.get("type").is_some().into(),
        (tab.kernel_view().state == KernelState::Busy).into(),
    );
    Ok(answer)
}

/// The kernel counts in code points.
async fn ask_at(
    asking: &Asking<'_>,
    kind: &str,
    Cursor { code, cursor_pos }: &Cursor,
) -> Result<Value> {
    let Some(kernel) = asking.tab()?.idle_kernel() else { return Ok(Value::Null) };
    let position = code[..byte_offset(code, *cursor_pos)].chars().count();
    Ok(kernel
        .ask(kind, json!({"code": code, "cursor_pos": position, "detail_level": 0}))
        .await
        .unwrap_or_default())
}

pub async fn complete(asking: &Asking<'_>, cursor: Cursor) -> Result<Value> {
    let reply = ask_at(asking, "complete", &cursor).await?;
    let units = |key: &str| {
        reply[key].as_u64().map_or(cursor.cursor_pos, |count| {
            cursor.code.chars().take(count as usize).map(char::len_utf16).sum()
        })
    };
    Ok(
        json!({"matches": reply["matches"].as_array().unwrap_or(&Vec::new()), "cursorStart": units("cursor_start"), "cursorEnd": units("cursor_end")}),
    )
}

pub async fn inspect(asking: &Asking<'_>, cursor: Cursor) -> Result<Value> {
    let reply = ask_at(asking, "inspect", &cursor).await?;
    Ok(
        json!({"found": reply["found"] == true, "text": plain(reply["data"]["text/plain"].as_str().unwrap_or_default())}),
    )
}

pub async fn diagnostics(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let ((path, selections), candidates) = (choice::envsel(), running::candidates(asking).await);
    let kernel = asking.tab().ok().map(|tab| tab.kernel_view());
    let chosen = candidates
        .iter()
        .find(|it| kernel.as_ref().is_some_and(|kernel| kernel.id.as_ref() == Some(&it.id)));
    let variables = Value::from_iter(
        ["DSH_ENV_PYTHON", "DSH_PYTHON"].map(|name| (name, programs::variable(name))),
    );
    let why = chosen.map(|it| it.kind);
    Ok(
        json!({"envsel": {"path": path, "selections": selections}, "candidates": candidates, "variables": variables, "chosen": kernel, "why": why, "fix": why.is_none().then_some(FIX)}),
    )
}
