//! Cells as a model reads them: short, without colour codes, and with pictures as pictures.

use std::cell::RefCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::ipynb::cell::Cell;
use crate::ipynb::output::{Bundle, Content};
use crate::tab::richest;

const MAX_PICTURES: usize = 4;
const MAX_TEXT_CHARS: usize = 6000;
const PREVIEW_CHARS: usize = 200;

/// The last few of the cells that an answer tells of, each with its type.
#[derive(Default)]
pub struct Pictures(pub RefCell<Vec<(&'static str, Vec<u8>)>>);

impl Pictures {
    pub fn summary(&self, cell: &Cell) -> Value {
        let mut pictures = self.0.borrow_mut();
        let newest_first =
            bundles(cell).rev().filter_map(picture).take(MAX_PICTURES).collect::<Vec<_>>();
        pictures.extend(newest_first.into_iter().rev());
        let surplus = pictures.len().saturating_sub(MAX_PICTURES);
        pictures.drain(..surplus);
        summary(cell)
    }
}

fn bundles(cell: &Cell) -> impl DoubleEndedIterator<Item = &Bundle> {
    cell.outputs.blocks.iter().filter_map(|it| match &it.content {
        Content::Display { data, .. } | Content::Result { data, .. } => Some(data),
        _ => None,
    })
}

fn picture(data: &Bundle) -> Option<(&'static str, Vec<u8>)> {
    let decoded = |mime| {
        BASE64_STANDARD.decode(data.get(mime)?.as_str()?.replace(char::is_whitespace, "")).ok()
    };
    ["image/png", "image/jpeg", "image/gif", "image/webp"]
        .into_iter()
        .find_map(|mime| Some((mime, decoded(mime)?)))
}

fn told(data: &Bundle) -> String {
    let text = ["text/markdown", "text/plain", "text/latex", "text/html"]
        .iter()
        .find_map(|mime| data.get(*mime)?.as_str());
    text.map_or_else(|| format!("[{}]", richest(data)), String::from)
}

pub fn summary(cell: &Cell) -> Value {
    let (mut stdout, mut error) = (String::new(), Value::Null);
    for output in &cell.outputs.blocks {
        match &output.content {
            Content::Stream { text, .. } => stdout += text,
            Content::Error { ename, evalue, .. } => {
                error = json!({"ename": ename, "evalue": plain(evalue)})
            }
            _ => {}
        }
    }
    let result =
        Some(bundles(cell).map(told).collect::<Vec<_>>().join("\n")).filter(|it| !it.is_empty());
    let mut summary = json!({
        "id": cell.id, "cellType": cell.cell_type, "status": cell.status, "execCount": cell.exec_count, "durationMs": cell.duration_ms,
        "sourcePreview": cell.source.chars().take(PREVIEW_CHARS).collect::<String>(),
        "stdout": plain(&stdout), "result": result.as_deref().map(plain), "error": error, "outputBlocks": cell.outputs.blocks.len(),
    });
    if cell.stale {
        summary["stale"] = true.into();
    }
    summary
}

pub fn outputs(cell: &Cell) -> Value {
    let told = cell.outputs.blocks.iter().map(|output| match &output.content {
        Content::Stream { name, text } => json!({"type": "stream", "name": name, "text": plain(text)}),
        Content::Display { data, .. } | Content::Result { data, .. } => json!({"type": "display", "mimes": Vec::from_iter(data.keys()), "text": plain(&told(data))}),
        Content::Error { .. } => json!({"type": "error", "error": error(cell)}),
    });
    told.collect()
}

pub fn error(cell: &Cell) -> Option<Value> {
    cell.outputs.blocks.iter().rev().find_map(|output| {
        let Content::Error { ename, evalue, traceback } = &output.content else { return None };
        Some(json!({"cellId": cell.id, "source": cell.source, "ename": ename, "evalue": plain(evalue), "traceback": plain(&traceback.join("\n"))}))
    })
}

/// Without a terminal's codes. Of a long text, its head and its tail.
pub fn plain(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().into_iter();
    let text: String =
        first
            .chain(parts.map(|part| {
                part.split_once(|it: char| it.is_ascii_alphabetic()).map_or("", |it| it.1)
            }))
            .collect();
    let (mut places, half) = (text.char_indices().map(|it| it.0), MAX_TEXT_CHARS / 2);
    match (places.nth(half), places.nth_back(half - 1)) {
        (Some(head), Some(tail)) => format!(
            "{}\n[… {} characters …]\n{}",
            &text[..head],
            text[head..tail].chars().count(),
            &text[tail..]
        ),
        _ => text,
    }
}
