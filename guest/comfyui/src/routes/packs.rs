//! The routes of skill packs.

use std::rc::Rc;

use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, bail, routes};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{body, ok, soft};
use crate::Comfy;
use crate::language::Language;
use crate::library::Entry;
use crate::packs::document::Document;
use crate::packs::path::MAX_FILE_BYTES;
use crate::packs::{PackPath, SUGGESTED_DIRECTORIES};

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

/// `{enabled, pack}`.
fn state(comfy: &Comfy, entry: &Entry) -> Result<Value> {
    let Some(pack) = comfy.packs.attached(entry)? else {
        return Ok(json!({"enabled": false, "pack": null}));
    };
    let (paths, dirs) = pack.names()?;
    let files = pack.describe(paths);
    let total_bytes: u64 = files.iter().map(|file| file.size).sum();
    Ok(json!({"enabled": true, "pack": {
        "slug": pack.slug, "dir": pack.shown, "summary": pack.summary(), "files": files, "dirs": dirs,
        "totalBytes": total_bytes, "workflowId": entry.id, "workflowName": entry.name, "required": entry.require_skill,
    }}))
}

pub async fn read(comfy: &Comfy, request: Request) -> Result<Response> {
    let Query { id, path, .. } = routes::query(&request)?;
    let entry = comfy.library.find(&id)?;
    let listing = || {
        let mut answer = state(comfy, &entry)?;
        (answer["root"], answer["presetDirs"]) =
            (json!(comfy.packs.shown), json!(SUGGESTED_DIRECTORIES));
        Ok(answer)
    };
    let file = |path: String| {
        let path = PackPath::parse(&path)?;
        let content = comfy.packs.of(&entry)?.text(&path)?;
        let mut answer = json!({"path": path, "content": content});
        if path.is_main() {
            let document = Document::parse(&content);
            (answer["summary"], answer["body"]) = (document.summary.into(), document.body.into());
        }
        Ok(answer)
    };
    soft(path.map_or_else(listing, file))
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
        act(comfy, comfy.library.find(&id)?, action, language)
            .and_then(|entry| state(comfy, &entry)),
    )
}

fn act(comfy: &Comfy, entry: Rc<Entry>, action: Action, language: Language) -> Result<Rc<Entry>> {
    let pack = || comfy.packs.of(&entry);
    match action {
        Action::Enable => return comfy.enable_pack(&entry, Some(language)),
        Action::Require { required } => return comfy.require_pack(&entry, required),
        Action::Disable => return comfy.library.set_pack(&entry.id, None, false),
        Action::Destroy => {
            let pack = comfy.packs.any_of(&entry)?;
            let entry = comfy.library.set_pack(&entry.id, None, false)?;
            return pack.iter().try_for_each(|pack| pack.destroy()).map(|()| entry);
        }
        Action::Mkdir { name } => _ = pack()?.make_directory(&name)?,
        Action::Write { path, content, summary } => {
            pack()?.write(&PackPath::parse(&path)?, &content, summary.as_deref())?
        }
        Action::Rename { path, to } => _ = pack()?.rename(&PackPath::parse(&path)?, &to)?,
        Action::Delete { path } => pack()?.delete(&PackPath::parse(&path)?)?,
    }
    Ok(entry)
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
        let mut answer = state(comfy, &entry)?;
        answer["path"] = json!(path);
        Ok(answer)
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
        Err(error) => soft(Err(error)),
    }
}
