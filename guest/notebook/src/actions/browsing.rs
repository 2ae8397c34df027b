//! The workspace for the page: its notebooks, and the pictures beside one.

use std::collections::VecDeque;

use dsh_wasm_sdk::files::join;
use dsh_wasm_sdk::http::Response;
use dsh_wasm_sdk::{Result, routes, workspace};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Asking;
use crate::{paths, refusal};

const MAX_NOTEBOOKS: usize = 500;
const MAX_FOLDERS: usize = 150;
const MAX_VISITED: usize = 2000;
const MAX_FILE_BYTES: u64 = 20 << 20;
const SKIPPED: [&str; 5] = ["node_modules", "__pycache__", "venv", "site-packages", "target"];

#[derive(Deserialize)]
pub struct Listing {
    dir: Option<String>,
    depth: Option<String>,
}

#[derive(Deserialize)]
pub struct File {
    path: String,
}

pub async fn list(asking: &Asking<'_>, Listing { dir, depth }: Listing) -> Result<Value> {
    let (owner, depth) =
        (asking.session.owner(), depth.and_then(|it| it.parse().ok()).unwrap_or(2).clamp(1, 4));
    let root =
        workspace::resolve(&owner, dir.as_deref().filter(|it| !it.is_empty()).unwrap_or("."))?;
    let (mut notebooks, mut folders, mut queue) =
        (Vec::new(), Vec::new(), VecDeque::from([(root.clone(), 1)]));
    for _ in 0..MAX_VISITED {
        let Some((folder, level)) = queue.pop_front() else { break };
        let entries = workspace::list(&owner, &folder)
            .or_else(|error| if level == 1 { Err(error) } else { Ok(Vec::new()) })?;
        for entry in entries
            .into_iter()
            .filter(|it| !it.name.starts_with('.') && !SKIPPED.contains(&it.name.as_str()))
        {
            let path = join(&folder, &entry.name);
            let row = || json!({"path": path, "rel": path[root.len()..].trim_start_matches(['/', '\\']), "dir": entry.is_folder, "mtime": entry.modified_ns / 1_000_000, "size": entry.size});
            if entry.is_folder {
                folders.extend((folders.len() <= MAX_FOLDERS).then(row));
                queue.extend((level < depth).then_some((path, level + 1)));
            } else if paths::extension(&path) == "ipynb" && notebooks.len() <= MAX_NOTEBOOKS {
                notebooks.push(row());
            }
        }
    }
    let truncated =
        notebooks.len() > MAX_NOTEBOOKS || folders.len() > MAX_FOLDERS || !queue.is_empty();
    let entries =
        notebooks.into_iter().take(MAX_NOTEBOOKS).chain(folders.into_iter().take(MAX_FOLDERS));
    Ok(json!({"dir": root, "entries": Value::from_iter(entries), "truncated": truncated}))
}

pub async fn file(asking: &Asking<'_>, File { path }: File) -> Result<Response> {
    let tab = asking.tab()?;
    let (owner, folder) = (tab.owner(), tab.folder());
    let outside = || refusal(403, "OUTSIDE", format!("{path} is outside the notebook's folder."));
    if path.split(['/', '\\']).any(|part| part == "..") {
        return Err(outside());
    }
    let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
    let real =
        workspace::resolve(&owner, &if is_absolute { path.clone() } else { join(&folder, &path) })?;
    let folder = workspace::resolve(&owner, &folder)?;
    let content_type = match paths::extension(&real).as_str() {
        _ if !paths::is_inside(&real, &folder) => return Err(outside()),
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "txt" | "md" | "csv" | "tsv" | "json" | "py" | "log" => "text/plain; charset=utf-8",
        _ => return Err(refusal(415, "FILE_TYPE", "Only pictures and text are served.")),
    };
    Ok(routes::answer(content_type, workspace::read(&owner, &real, MAX_FILE_BYTES)?))
}
