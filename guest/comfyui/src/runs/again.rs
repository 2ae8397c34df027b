//! Running an earlier job again.

use comfyui_graph::embedded::Embedded;
use comfyui_graph::{Prompt, Purpose};
use dsh_wasm_sdk::{Error, Result};

use super::{Draft, Values, Workflow};
use crate::Comfy;

impl Comfy {
    /// From our record, or else from the server's history. A library workflow lends its parameters'
    /// names, and its canvas where the history has lost that.
    pub async fn again(&self, prompt_id: &str, values: Values) -> Result<Draft> {
        let entry = self.server().history(prompt_id).await.map_err(Error::upstream)?;
        let prompt = match (self.records.prompt(prompt_id)?, &entry) {
            (Some(prompt), _) => prompt,
            (None, Some(entry)) => {
                Prompt::from_value(entry.prompt().clone()).map_err(Error::new)?
            }
            (None, None) => {
                return Err(Error::not_found(format!(
                    "There is no record of job {prompt_id}, here or in ComfyUI's history. Run its workflow instead."
                )));
            }
        };
        let canvas = entry.as_ref().and_then(|entry| entry.canvas()).map(ToString::to_string);
        let run = self.records.run(prompt_id)?;
        let saved =
            run.as_ref().and_then(|run| self.library.get(run.workflow_id.as_ref()?).ok()?);
        let workflow = match saved.and_then(|saved| Some((saved.contents().ok()?, saved))) {
            Some(((current, parameters), saved)) if current.is_wired_like(&prompt) => {
                let canvas = canvas.or_else(|| self.library.canvas(&saved));
                Workflow::Library { id: saved.id.clone(), prompt, parameters, canvas }
            }
            _ => Workflow::Recorded(Embedded {
                prompt: Some(serde_json::to_string(&prompt)?),
                workflow: canvas,
            }),
        };
        Ok(Draft {
            name: run.map_or_else(|| "comfyui custom workflow".into(), |run| run.name),
            source: "rerun",
            workflow: workflow.into(),
            origin: format!("Job {prompt_id}"),
            values: Values { purpose: Purpose::Replay, ..values },
        })
    }
}
