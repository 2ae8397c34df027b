//! The library as the model sees it: a page of workflows, the canvases and the load area.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Error, Output, Result, task};
use serde_json::{Value, json};

use super::{page, preview};
use crate::library::Entry;
use crate::{Comfy, routes};

const PAGE: usize = 25;
/// A page ends early once its text is this long.
const PAGE_BYTES: usize = 12_000;
const MAX_PARAMETERS: usize = 30;
const MAX_DESCRIPTION_CHARS: usize = 400;
/// The library is listed even while the server is silent.
const CANVAS_WAIT: Duration = Duration::from_secs(3);

pub async fn list(comfy: &Comfy, query: &str, offset: usize) -> Result<Output> {
    let canvases = task::timeout(CANVAS_WAIT, routes::canvas_listing(comfy)).await;
    let canvases =
        canvases.unwrap_or_else(|| Err(Error::new("ComfyUI did not list its canvases in time.")));
    let mut problems = Vec::from_iter(comfy.library.problem());
    let mut canvases =
        canvases.map_err(|error| problems.push(error.to_string())).unwrap_or_default();
    let slots = comfy.slots().map_err(|error| problems.push(error.to_string())).unwrap_or_default();
    let found = comfy.library.newest(query).unwrap_or_default();

    let (described, more) = describe(comfy, &found, offset);
    let matching = if query.trim().is_empty() { "" } else { " that match" };
    let mut lines = vec![format!("The library has {} workflows{matching}.", found.len())];
    lines.extend(described.iter().map(|(text, _)| text.clone()).chain(more.clone()));

    let words = query.to_lowercase();
    canvases.retain(|it| {
        words.split_whitespace().all(|word| it.canvas.name.to_lowercase().contains(word))
    });
    let (shown, hidden) = page(&canvases, 0, if offset == 0 { PAGE } else { 0 });
    if !shown.is_empty() {
        lines.push(format!(
            "ComfyUI has {} canvases{matching}. comfyui_run takes one as canvas:",
            canvases.len()
        ));
        lines.extend(shown.iter().map(|it| match it.derived.last() {
            Some(derived) => {
                format!("- {} (in the library as {})", it.canvas.name, derived.library_id)
            }
            None => format!("- {}", it.canvas.name),
        }));
        lines.extend(hidden.map(|_| {
            "For the others, pass query, or call comfyui_object_info with workflows: saved.".into()
        }));
    }

    let loaded: Vec<_> = slots.iter().flatten().collect();
    let items = page(&loaded, 0, PAGE).0;
    if !loaded.is_empty() {
        let names: Vec<_> =
            items.iter().map(|slot| format!("{} ({})", slot.name, slot.kind.name())).collect();
        lines.push(format!(
            "The load area fills loaders that are not passed, in this order: {}.",
            names.join(", ")
        ));
    }
    let settings = comfy.settings();
    let folders = settings.comfyui_dirs.join(", ");
    lines.push(format!(
        "ComfyUI is at {}{}{folders}.",
        settings.address(),
        if folders.is_empty() { "" } else { ", installed in " }
    ));
    lines.extend(problems.iter().cloned());
    Output::text(lines.join("\n")).structured(&json!({
        "action": "list", "env": {"baseUrl": settings.address(), "comfyuiDirs": settings.comfyui_dirs},
        "loadArea": {"slots": slots.len(), "loaded": loaded.len(), "items": items},
        "total": found.len(), "workflows": described.into_iter().map(|(_, value)| value).collect::<Vec<_>>(),
        "comfyuiWorkflows": shown, "hint": more, "problems": problems,
    }))
}

/// One page of workflows, each as text and as a value, and how to get the next.
pub fn describe(
    comfy: &Comfy,
    entries: &[Rc<Entry>],
    offset: usize,
) -> (Vec<(String, Value)>, Option<String>) {
    let mut bytes = 0;
    let described = page(entries, offset, PAGE).0.iter().map(|entry| one(comfy, entry));
    let described: Vec<_> = described
        .take_while(|(text, _)| {
            bytes += text.len();
            bytes - text.len() < PAGE_BYTES
        })
        .collect();
    let more = page(entries, offset, described.len()).1;
    (described, more)
}

fn one(comfy: &Comfy, entry: &Entry) -> (String, Value) {
    let (description, tags) =
        (cut(&entry.description, MAX_DESCRIPTION_CHARS), page(&entry.tags, 0, PAGE).0);
    let mut lines = vec![format!("- {} (id {})", entry.name, entry.id)];
    lines[0].extend((!tags.is_empty()).then(|| format!(" [{}]", tags.join(", "))));
    lines[0].extend((!description.is_empty()).then(|| format!(": {description}")));
    let mut value = json!({"id": entry.id, "name": entry.name, "description": description, "tags": tags, "updatedAt": entry.updated_at});

    if let Ok(Some(pack)) = comfy.packs.attached(entry) {
        let (summary, files) =
            (cut(&pack.summary(), 200), pack.names().map_or(0, |(paths, _)| paths.len()));
        let need = if entry.require_skill { "must be read before a run" } else { "worth reading" };
        lines.push(format!("  skill pack ({files} files, {need}): {summary}"));
        value["skill"] =
            json!({"summary": summary, "files": files, "required": entry.require_skill});
    }
    let all = entry.contents().unwrap_or_default().1;
    let hidden = all.len().saturating_sub(MAX_PARAMETERS);
    let parameters: Vec<_> = all.into_iter().take(MAX_PARAMETERS).map(preview::shortened).collect();
    lines.extend(parameters.iter().map(|parameter| format!("  {}", preview::describe(parameter))));
    lines.extend(
        (hidden > 0).then(|| format!("  and {hidden} more parameters, which the action get gives")),
    );
    value["parameters"] = json!(parameters);
    (lines.join("\n"), value)
}
