//! Tabs and their files.

use std::rc::Rc;

use dsh_wasm_sdk::{Result, workspace};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Asking, Nothing};
use crate::refusal;
use crate::tab::Tab;

#[derive(Deserialize, JsonSchema)]
pub struct New {
    /// Nothing is written until it is saved.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Open {
    path: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Save {
    /// Another place.
    path: Option<String>,
    /// Replace a notebook that exists or has changed on disk.
    force: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Close {
    /// Drop unsaved changes.
    discard: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Folder {
    dir: String,
}

fn show(asking: &Asking, tab: &Rc<Tab>) -> Result<()> {
    asking.session.activate(tab.clone())?;
    if tab.around.shared.settings().eager {
        tab.start_kernel();
    }
    Ok(())
}

pub async fn new(asking: &Asking<'_>, New { path }: New) -> Result<Value> {
    let (session, owner) = (&asking.session, asking.session.owner());
    let path = path.map(|path| session.resolve(&path)).transpose()?;
    if let Some(path) = path.as_ref().filter(|it| {
        session.find(it).is_some() || workspace::inspect(&owner, it).is_ok_and(|it| it.is_some())
    }) {
        return Err(refusal(
            409,
            "FILE_EXISTS",
            format!("{path} exists. Open it, or choose another name."),
        ));
    }
    let tab = Tab::create(&session.around, owner, path)?;
    show(asking, &tab)?;
    Ok(
        json!({"ok": true, "key": tab.key(), "cellId": tab.cells()[0].borrow().id, "tabs": session.around.views().0}),
    )
}

pub async fn open(asking: &Asking<'_>, Open { path }: Open) -> Result<Value> {
    let (session, path) = (&asking.session, asking.session.resolve(&path)?);
    let known = session.find(&path);
    let tab = known
        .clone()
        .map_or_else(|| Tab::open(&session.around, session.owner(), path.clone()), Ok)?;
    show(asking, &tab)?;
    Ok(
        json!({"ok": true, "path": path, "key": path, "cells": tab.cells().len(), "activated": known.is_some()}),
    )
}

pub async fn save(asking: &Asking<'_>, Save { path, force }: Save) -> Result<Value> {
    let (session, tab, force) = (&asking.session, asking.tab()?, force == Some(true));
    let target = path.map(|path| session.resolve(&path)).transpose()?;
    let other = target
        .as_ref()
        .and_then(|path| session.find(path))
        .filter(|other| !Rc::ptr_eq(other, &tab));
    if let Some(other) = other.as_ref().filter(|other| !force || other.view().dirty) {
        let next_step = if other.view().dirty {
            "It has unsaved changes, so close it first"
        } else {
            "Replace it with force"
        };
        return Err(refusal(
            409,
            "FILE_EXISTS",
            format!("{} is open in another tab. {next_step}.", other.key()),
        ));
    }
    let (path, bytes) = tab.save(target.map(|path| (session.owner(), path)), force)?;
    if let Some(other) = other {
        session.close(&other).await?;
    }
    Ok(json!({"ok": true, "path": path, "bytes": bytes}))
}

pub async fn activate(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    asking.session.activate(asking.tab()?).map(|()| json!({"ok": true}))
}

pub async fn reload(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    asking.tab()?.reload().map(|()| json!({"ok": true}))
}

pub async fn close(asking: &Asking<'_>, Close { discard }: Close) -> Result<Value> {
    let tab = asking.tab()?;
    if tab.view().dirty && discard != Some(true) {
        return Err(refusal(
            409,
            "UNSAVED",
            "It has unsaved changes. Save it, or close it with discard.",
        ));
    }
    asking.session.close(&tab).await.map(|()| json!({"ok": true}))
}

pub async fn set_cwd(asking: &Asking<'_>, Folder { dir }: Folder) -> Result<Value> {
    let (tab, owner) = (asking.tab()?, asking.session.owner());
    let folder = workspace::resolve(&owner, &dir)?;
    if !workspace::inspect(&owner, &folder)?.is_some_and(|it| it.is_folder) {
        return Err(refusal(404, "NOT_FOUND", format!("There is no directory {dir}.")));
    }
    if tab.cwd() != folder {
        tab.set_cwd(folder.clone())?;
        tab.restart().await;
    }
    Ok(json!({"ok": true, "cwd": folder}))
}
