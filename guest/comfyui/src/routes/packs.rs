//! The routes of skill packs.

use std::rc::Rc;

use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, bail, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{body, ok, soft};
use crate::Comfy;
use crate::language::Language;
use crate::library::Entry;
use crate::packs::document::Document;
use crate::packs::folder::Listed;
use crate::packs::path::MAX_FILE_BYTES;
use crate::packs::{Pack, PackPath, SUGGESTED_DIRECTORIES};

#[derive(Deserialize)]
struct Query {
    id: String,
    path: Option<String>,
    name: Option<String>,
    bucket: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Enable,
    Disable,
    Destroy,
    Require { required: bool },
    Mkdir { name: String },
    Write { path: String, content: String, summary: Option<String> },
    Rename { path: String, to: String },
    Delete { path: String },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackState {
    enabled: bool,
    /// The folder of all packs.
    root: String,
    preset_dirs: &'static [&'static str],
    pack: Option<PackListing>,
    /// Of a file that has just been imported or renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PackPath>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PackListing {
    slug: String,
    dir: String,
    summary: String,
    files: Vec<Listed>,
    dirs: Vec<String>,
    total_bytes: u64,
    workflow_id: String,
    workflow_name: String,
    required: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PackFile {
    path: PackPath,
    content: String,
    /// These two are the parts of `SKILL.md`.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

fn state(comfy: &Comfy, entry: &Entry) -> Result<PackState> {
    let listing = |pack: Pack| {
        let (paths, dirs) = pack.names()?;
        let files = pack.describe(paths);
        Result::<_>::Ok(PackListing {
            summary: pack.summary(),
            total_bytes: files.iter().map(|file| file.size).sum(),
            slug: pack.slug,
            dir: pack.shown,
            files,
            dirs,
            workflow_id: entry.id.clone(),
            workflow_name: entry.name.clone(),
            required: entry.require_skill,
        })
    };
    let (pack, root) =
        (comfy.packs.attached(entry)?.map(listing).transpose()?, comfy.packs.shown.clone());
    Ok(PackState {
        enabled: pack.is_some(),
        root,
        preset_dirs: &SUGGESTED_DIRECTORIES,
        pack,
        path: None,
    })
}

pub async fn read(comfy: &Comfy, request: Request) -> Result<Response> {
    let Query { id, path, .. } = routes::query(&request)?;
    let entry = comfy.library.find(&id)?;
    let Some(path) = path else { return soft(state(comfy, &entry)) };
    soft(PackPath::parse(&path).and_then(|path| {
        let content = comfy.packs.of(&entry)?.text(&path)?;
        let document = path.is_main().then(|| Document::parse(&content));
        let (summary, body) = document.map(|it| (it.summary, it.body.into())).unzip();
        Ok(PackFile { path, content, summary, body })
    }))
}

pub async fn change(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        id: String,
        #[serde(flatten)]
        action: Action,
    }
    let language = Language::of(&request);
    let Asked { id, action } = body(request).await?;
    soft(
        act(comfy, &comfy.library.find(&id)?, action, language)
            .and_then(|path| Ok(PackState { path, ..state(comfy, &*comfy.library.find(&id)?)? })),
    )
}

/// Gives the new path of a file that was renamed.
fn act(
    comfy: &Comfy,
    entry: &Rc<Entry>,
    action: Action,
    language: Language,
) -> Result<Option<PackPath>> {
    let pack = || comfy.packs.of(entry);
    match action {
        Action::Enable => _ = comfy.enable_pack(entry, Some(language))?,
        Action::Require { required } => _ = comfy.require_pack(entry, required)?,
        Action::Disable => _ = comfy.library.set_pack(&entry.id, None, false)?,
        Action::Destroy => {
            let pack = comfy.packs.any_of(entry)?;
            comfy.library.set_pack(&entry.id, None, false)?;
            pack.iter().try_for_each(Pack::destroy)?;
        }
        Action::Mkdir { name } => _ = pack()?.make_directory(&name)?,
        Action::Write { path, content, summary } => {
            pack()?.write(&PackPath::parse(&path)?, &content, summary.as_deref())?
        }
        Action::Rename { path, to } => {
            return pack()?.rename(&PackPath::parse(&path)?, &to).map(Some);
        }
        Action::Delete { path } => pack()?.delete(&PackPath::parse(&path)?)?,
    }
    Ok(None)
}

pub async fn import(comfy: &Comfy, request: Request) -> Result<Response> {
    let Query { id, name, bucket, .. } = routes::query(&request)?;
    let name = name.ok_or_else(|| Error::invalid("Give the file's name."))?;
    let content = routes::bytes(request, MAX_FILE_BYTES).await?;
    let entry = comfy.library.find(&id)?;
    let importing = || {
        if content.is_empty() {
            bail!("{name} is empty. Choose another file.");
        }
        let path = comfy
            .packs
            .of(&entry)?
            .import(&PackPath::for_import(&name, bucket.as_deref())?, &content)?;
        Ok(PackState { path: Some(path), ..state(comfy, &entry)? })
    };
    soft(importing())
}

/// The harness serves every answer so that it cannot run script.
pub async fn raw(comfy: &Comfy, request: Request) -> Result<Response> {
    let Query { id, path, .. } = routes::query(&request)?;
    let path = path.ok_or_else(|| Error::invalid("Give the file's path."))?;
    let entry = comfy.library.find(&id)?;
    let reading = || {
        let path = PackPath::parse(&path)?;
        Ok(routes::answer(path.mime_type(), comfy.packs.of(&entry)?.bytes(&path)?))
    };
    reading().map_err(|error: Error| Error::not_found(error.to_string()))
}

pub async fn reveal(comfy: &Comfy, request: Request) -> Result<Response> {
    let entry = comfy.library.find(&body::<Query>(request).await?.id)?;
    match comfy.packs.of(&entry).map(|pack| (pack.reveal(), pack.shown)) {
        Ok((Ok(()), dir)) => ok(json!({ "dir": dir })),
        Ok((Err(error), dir)) => {
            routes::json(&json!({"ok": false, "error": error.to_string(), "dir": dir}))
        }
        Err(error) => soft::<()>(Err(error)),
    }
}
