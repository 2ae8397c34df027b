//! From what a caller gave to a prompt that is fit to queue.

use comfyui_graph::{Definitions, Overrides, Prompt};
use dsh_wasm_sdk::{Error, Result};
use serde_json::value::RawValue;

use super::bullets;
use crate::server::{Freshness, Server};
use crate::templates::Template;

pub struct Draft {
    pub name: String,
    pub source: &'static str,
    pub prompt: Prompt,
    /// Sent along, so that saved pictures reopen in ComfyUI.
    pub canvas: Option<Box<RawValue>>,
    pub template: Option<Template>,
    pub overrides: Overrides,
}

pub struct Prepared {
    pub draft: Draft,
    pub definitions: Definitions,
    pub notes: Vec<String>,
}

/// Applies the overrides and checks the result. Nothing is refused on a cached definition.
pub async fn prepare(server: &Server, mut draft: Draft) -> Result<Prepared> {
    let classes = draft.prompt.classes();
    let mut definitions = server.definitions(&classes, Freshness::Cached).await?;
    let mut finished = finish(&draft, &definitions);
    if !finished.as_ref().is_ok_and(|(_, notes)| notes.is_empty()) {
        definitions = server.definitions(&classes, Freshness::Fresh).await?;
        finished = finish(&draft, &definitions);
    }
    let notes;
    (draft.prompt, notes) = finished?;
    Ok(Prepared { draft, definitions, notes })
}

fn finish(draft: &Draft, definitions: &Definitions) -> Result<(Prompt, Vec<String>)> {
    let (mut prompt, mut notes) = (draft.prompt.clone(), Vec::new());
    let mut problems = comfyui_graph::apply(&mut prompt, draft.overrides.clone(), definitions);
    if let Some(template) = draft.template {
        problems.extend(template.fit_models(
            &mut prompt,
            &draft.overrides,
            definitions,
            &mut notes,
        ));
    }
    problems.extend(comfyui_graph::check(&prompt, definitions));
    if !problems.is_empty() {
        return Err(Error::new(bullets(
            "Nothing was queued. Mend these and run again:",
            &problems,
        )));
    }
    Ok((prompt, notes))
}
