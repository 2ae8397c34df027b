//! Changing cells.

use dsh_wasm_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::summary::summary;
use super::{AnyCell, Asking, OneCell, byte_offset, running};
use crate::events::Author;
use crate::ipynb::cell::CellType;
use crate::refusal;
use crate::tab::Edit;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewCell {
    source: Option<String>,
    #[schemars(with = "Option<String>")]
    cell_type: Option<CellType>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Add {
    source: Option<String>,
    /// code, markdown, raw or bash.
    #[schemars(with = "Option<String>")]
    cell_type: Option<CellType>,
    /// Several at once.
    cells: Option<Vec<NewCell>>,
    /// A cell's id. By default they go last.
    after: Option<String>,
    index: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    cell_id: String,
    source: Option<String>,
    #[schemars(with = "Option<String>")]
    cell_type: Option<CellType>,
    /// In place of source: text that stands once, and becomes newText.
    old_text: Option<String>,
    new_text: Option<String>,
    expected_version: Option<u64>,
    #[schemars(skip)]
    by: Option<Author>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    cell_id: String,
    /// From 0.
    to_index: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Split {
    cell_id: String,
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revert {
    cell_id: String,
    /// By default the previous one.
    version: Option<u64>,
    run: Option<bool>,
}

fn done((): ()) -> Value {
    json!({"ok": true})
}

pub async fn add(
    asking: &Asking<'_>,
    Add { source, cell_type, cells, after, index }: Add,
) -> Result<Value> {
    let (tab, is_one) = (asking.tab()?, cells.is_none());
    if !is_one && source.is_some() {
        return Err(Error::invalid("Give either source or cells."));
    }
    let index = after
        .map(|id| tab.find(&id))
        .transpose()?
        .map(|(at, _)| at + 1)
        .or(index)
        .unwrap_or(usize::MAX);
    let contents = cells.unwrap_or(vec![NewCell { source, cell_type }]).into_iter();
    let added = tab.add(
        index,
        contents
            .map(|it| {
                (it.cell_type.or(cell_type).unwrap_or_default(), it.source.unwrap_or_default())
            })
            .collect(),
        asking.author(),
    )?;
    let brief = added
        .iter()
        .map(|it| it.borrow())
        .map(|cell| json!({"id": cell.id, "cellType": cell.cell_type}));
    Ok(if is_one {
        json!({"ok": true, "cell": summary(&added[0].borrow())})
    } else {
        json!({"ok": true, "count": added.len(), "cells": Value::from_iter(brief)})
    })
}

pub async fn edit(asking: &Asking<'_>, change: Change) -> Result<Value> {
    let (tab, cell) = asking.cell(&change.cell_id)?;
    let (version, mut edit) =
        (cell.borrow().version, Edit::of(&cell, change.by.unwrap_or(asking.author())));
    if change.expected_version.is_some_and(|expected| expected != version) {
        return Err(refusal(
            409,
            "VERSION_CONFLICT",
            format!("The cell has changed, and is at version {version}. Read it again."),
        ));
    }
    edit.cell_type = change.cell_type.unwrap_or(edit.cell_type);
    edit.source = match (change.source, change.old_text, change.new_text) {
        (source, None, None) => source.unwrap_or(edit.source),
        (None, Some(old), Some(new)) => match edit.source.matches(&old).count() {
            1 => edit.source.replacen(&old, &new, 1),
            count => {
                return Err(Error::invalid(format!(
                    "oldText must stand in the cell once, and stands {count} times. Read the cell, and give more of it."
                )));
            }
        },
        _ => return Err(Error::invalid("Give either source, or oldText with newText.")),
    };
    tab.edit(&cell, edit)?;
    let cell = cell.borrow();
    Ok(json!({"ok": true, "id": cell.id, "cellType": cell.cell_type, "version": cell.version}))
}

pub async fn delete(asking: &Asking<'_>, OneCell { cell_id }: OneCell) -> Result<Value> {
    asking.tab()?.delete(&cell_id, asking.author()).map(done)
}

pub async fn move_to(asking: &Asking<'_>, Move { cell_id, to_index }: Move) -> Result<Value> {
    asking
        .tab()?
        .move_to(&cell_id, to_index.max(0).try_into().unwrap_or(usize::MAX), asking.author())
        .map(done)
}

pub async fn clear_outputs(asking: &Asking<'_>, AnyCell { cell_id }: AnyCell) -> Result<Value> {
    let tab = asking.tab()?;
    let cells =
        cell_id.map_or_else(|| Ok(tab.cells()), |id| tab.find(&id).map(|(_, cell)| vec![cell]))?;
    tab.clear_outputs(&cells, asking.author()).map(done)
}

pub async fn merge(asking: &Asking<'_>, OneCell { cell_id }: OneCell) -> Result<Value> {
    asking.tab()?.merge(&cell_id, asking.author()).map(done)
}

pub async fn split(asking: &Asking<'_>, Split { cell_id, offset }: Split) -> Result<Value> {
    let (tab, cell) = asking.cell(&cell_id)?;
    let offset = byte_offset(&cell.borrow().source, offset);
    Ok(
        json!({"ok": true, "cell": summary(&tab.split(&cell_id, offset, asking.author())?.borrow())}),
    )
}

pub async fn revert(
    asking: &Asking<'_>,
    Revert { cell_id, version, run }: Revert,
) -> Result<Value> {
    let tab = asking.tab()?;
    let (cell, restored) = tab.revert(&cell_id, version, asking.author())?;
    let mut answer = if run == Some(true) {
        running::run_and_wait(asking, &tab, &cell, None).await?
    } else {
        done(())
    };
    let cell = cell.borrow();
    let facts = [
        ("cellId", json!(cell_id)),
        ("restoredVersion", json!(restored)),
        ("version", json!(cell.version)),
        ("source", json!(cell.source)),
        ("cellType", json!(cell.cell_type)),
    ];
    facts.into_iter().for_each(|(key, value)| answer[key] = value);
    Ok(answer)
}
