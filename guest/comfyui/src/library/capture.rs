//! From anything that can be run to workflows of the library.

use std::rc::Rc;

use comfyui_graph::{Analysis, Drawing, Extraction, Flow, Prompt, Purpose};
use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::{Call, Error, Result, task};

use super::entry::{MAX_DESCRIPTION_CHARS, MAX_NAME_CHARS, fitted};
use super::{Details, Entry, parameters};
use crate::Comfy;
use crate::language::Language;
use crate::runs::{Draft, Prepared, Workflow, bullets};
use crate::server::Freshness;
use crate::workflow::Dice;

const MAX_BASE_CHARS: usize = 40;
const MAX_SPLIT: usize = 100;

/// A canvas that is to be extracted.
pub struct Extract {
    pub draft: Draft,
    /// Its path among ComfyUI's saved canvases, if it is one of them.
    pub comfyui_file: Option<String>,
    pub language: Language,
}

impl Comfy {
    /// A workflow's prompt, parameters and canvas, and what may keep it from running. Passed values
    /// become defaults, and an input that was set by node becomes a parameter.
    pub async fn capture(
        &self,
        mut draft: Draft,
        language: Language,
        call: Option<&Call>,
    ) -> Result<(Details, Vec<String>)> {
        draft.values.purpose = Purpose::Save;
        let mut prepared = self.prepare(&mut draft, Freshness::Cached, call).await?;
        if !prepared.plan.mistakes.is_empty() {
            return Err(Error::invalid(bullets(
                "Nothing was saved. Mend these:",
                &prepared.plan.mistakes,
            )));
        }
        drop_idle_nodes(&mut prepared);
        let warnings = prepared.warnings();
        let Prepared { mut plan, definitions, .. } = prepared;
        if plan.analysis.is_some() && !may_give_output(&plan.prompt, &definitions) {
            return Err(Error::invalid(
                "It has no output node, so it would save and show nothing.",
            ));
        }

        let values = plan.values();
        let mut given: Vec<_> = plan.given.iter().collect();
        given.sort();
        for parameter in &mut plan.parameters {
            let passed = draft.values.parameters.get(&parameter.name);
            if parameter.upload.as_deref() == Some("media") && !parameter.id.is_empty() {
                passed.into_iter().for_each(|value| parameter.default = value.clone());
            } else if parameter.targets().any(|target| plan.given.contains(&target)) {
                values
                    .get(&parameter.name)
                    .into_iter()
                    .for_each(|it| parameter.default = it.clone());
                (parameter.fixed, parameter.random) = (true, false);
            }
        }
        for (node, input) in given {
            // One that was given a link stays as it is now wired.
            let _ = comfyui_graph::expose(
                &mut plan.parameters,
                &plan.prompt,
                &definitions,
                (node, input),
                None,
            );
        }
        let is_replay = matches!(*draft.workflow, Workflow::Recorded(_));
        parameters::adopt(&mut plan.parameters, !is_replay, language);

        let source = draft.workflow.source().map_err(Error::invalid)?;
        let canvas = source.canvas_text().filter(|_| plan.canvas.is_some());
        let details = Details {
            workflow: Some(serde_json::to_value(&plan.prompt)?),
            parameters: Some(
                plan.parameters.iter().map(serde_json::to_value).collect::<Result<_, _>>()?,
            ),
            canvas_hash: canvas.map(|canvas| self.library.keep_canvas(canvas)).transpose()?,
            ..Details::default()
        };
        Ok((details, warnings))
    }

    pub async fn analyse(&self, workflow: &Workflow) -> Result<(Analysis, Drawing)> {
        let source = workflow.source().map_err(Error::new)?;
        let definitions = self.server().definitions(&source.classes(), Freshness::Cached).await?;
        let analysis = source.analyse(&definitions, &mut Dice::default()).map_err(Error::new)?;
        analysis.ok_or_else(|| {
            Error::new("It is an API prompt, and only a canvas has flows. Save it as it is.")
        })
    }

    /// Saves the flows of a canvas as workflows. One that fails is a warning, unless all do.
    pub async fn extract(
        &self,
        canvas: &Extract,
        analysis: &Analysis,
        mode: Extraction,
    ) -> Result<(Vec<Rc<Entry>>, Vec<String>)> {
        let parts = analysis.extract(mode);
        if parts.len() > MAX_SPLIT {
            return Err(Error::invalid(format!(
                "It has more than {MAX_SPLIT} flows. Extract all or main."
            )));
        }
        let (mut workflows, mut warnings) = (Vec::new(), Vec::new());
        for flows in parts {
            // Each flow takes a pass over the whole canvas.
            task::pause().await;
            let mut draft = canvas.draft.clone();
            draft.values.flow =
                flows.first().map(|flow| flow.index).filter(|_| mode != Extraction::All);
            let (name, description) = canvas.describe(flows, mode);
            match self.capture(draft, canvas.language, None).await {
                Ok((details, own)) => {
                    warnings.extend(own.iter().map(|warning| format!("{name}: {warning}")));
                    let (name, description) = (Some(name), Some(description));
                    let comfyui_file = canvas.comfyui_file.clone();
                    let source =
                        Some(if comfyui_file.is_some() { "comfyui" } else { "user" }.into());
                    workflows.push(
                        Details { name, description, source, comfyui_file, ..details }
                            .into_fields()?,
                    );
                }
                Err(error) => warnings.push(format!("{name} was not extracted: {error}")),
            }
        }
        if workflows.is_empty() {
            let message = bullets("The canvas has no flow that can be extracted.", &warnings);
            return Err(Error::with_status(StatusCode::UNPROCESSABLE_ENTITY, message));
        }
        Ok((self.library.add(&workflows)?, warnings))
    }
}

/// A node without any link has no effect, unless it is an output.
fn drop_idle_nodes(prepared: &mut Prepared) {
    let Prepared { plan, definitions, .. } = prepared;
    let idle = plan.analysis.iter().flat_map(|analysis| &analysis.isolated);
    let idle =
        idle.filter(|node| definitions.get(&node.class_type).is_some_and(|it| !it.output_node));
    let idle: std::collections::HashSet<_> = idle.map(|node| &node.id).collect();
    plan.prompt.nodes.retain(|id, _| !idle.contains(id));
}

fn may_give_output(prompt: &Prompt, definitions: &comfyui_graph::Definitions) -> bool {
    prompt
        .classes()
        .iter()
        .any(|class| definitions.get(*class).is_some_and(|it| it.output_node || it.replaced))
}

/// A file's name without its folder and extension.
pub fn base_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = name.rsplit_once('.').filter(|(_, extension)| {
        extension.len() <= 4 && extension.starts_with(char::is_alphabetic)
    });
    fitted(stem.map_or(name, |(stem, _)| stem), "", MAX_BASE_CHARS)
}

impl Extract {
    /// The name and the description of a workflow.
    fn describe(&self, flows: &[Flow], mode: Extraction) -> (String, String) {
        let (file, language) =
            (self.comfyui_file.as_ref().unwrap_or(&self.draft.origin), self.language);
        let groups: Vec<_> =
            flows.iter().flat_map(|flow| &flow.groups).map(String::as_str).collect();
        let titles = groups[..groups.len().min(3)].join("+");
        let titles = match titles.is_empty() {
            true => titles,
            false => language.pick(format!("（{titles}）"), format!(" ({titles})")),
        };
        let (suffix, word) = match mode {
            Extraction::All => (String::new(), "all"),
            Extraction::Main => (language.pick(" · 主流程", " · main flow").into(), "main"),
            Extraction::Split => (
                format!(" · {}{}{titles}", language.pick("分量", "flow "), flows[0].index),
                "split",
            ),
        };
        let nodes: usize = flows.iter().map(|flow| flow.size).sum();
        let file = if self.comfyui_file.is_some() {
            file
        } else {
            file.rsplit(['/', '\\']).next().unwrap_or(file)
        };
        let mut description = language.pick(
            format!("从 {file} 提取（{word}），{nodes} 个节点。"),
            format!("Extracted from {file} ({word}), {nodes} nodes."),
        );
        if !groups.is_empty() {
            description += &language.pick(
                format!("分组：{}。", groups.join("、")),
                format!(" Groups: {}.", groups.join(", ")),
            );
        }
        (
            fitted(&(base_name(file) + &suffix), "", MAX_NAME_CHARS),
            fitted(&description, "", MAX_DESCRIPTION_CHARS),
        )
    }
}
