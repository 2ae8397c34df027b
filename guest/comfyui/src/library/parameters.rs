//! A stored workflow's parameters: finding them, and keeping their options up to date.

use comfyui_graph::{Definitions, Parameter, Prompt};
use dsh_wasm_sdk::{Error, Result, stamp};
use serde::Deserialize;
use serde_json::Value;

use super::{Details, Entry, entry};
use crate::Comfy;
use crate::language::Language;
use crate::server::Freshness;

/// An input that the user wants as a parameter.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exposed {
    node_id: String,
    input_key: String,
    label: Option<String>,
}

/// Makes recognised parameters fit for storing. With `new_seeds`, a seed is random unless its canvas fixes it.
pub fn adopt(parameters: &mut [Parameter], new_seeds: bool, language: Language) {
    for parameter in parameters.iter_mut().filter(|parameter| parameter.id.is_empty()) {
        parameter.id = stamp::new_id();
        parameter.random = new_seeds && parameter.label == "Seed" && !parameter.fixed;
        parameter.label = language.label(&parameter.label).into();
    }
}

impl Comfy {
    /// The user's own parameters, then the `exposed` ones or else those that the prompt suggests.
    pub async fn recognise(
        &self,
        prompt: &Prompt,
        mut parameters: Vec<Parameter>,
        exposed: Option<&[Exposed]>,
        language: Language,
    ) -> Result<Vec<Parameter>> {
        let definitions = self.server().definitions(&prompt.classes(), Freshness::Fresh).await;
        let definitions = definitions.unwrap_or_default();
        if exposed.is_none() {
            for found in comfyui_graph::recognise_in(prompt, &definitions) {
                if !parameters
                    .iter()
                    .flat_map(Parameter::targets)
                    .any(|it| found.targets().any(|own| own == it))
                {
                    found.add_to(&mut parameters);
                }
            }
        }
        for Exposed { node_id, input_key, label } in exposed.unwrap_or_default() {
            let label = label.as_deref().filter(|label| !label.trim().is_empty());
            comfyui_graph::expose(
                &mut parameters,
                prompt,
                &definitions,
                (node_id, input_key),
                label,
            )
            .map_err(Error::invalid)?;
        }
        adopt(&mut parameters, true, language);
        Ok(parameters)
    }

    /// Takes over the server's current options and ranges. Returns all parameters, and the names of those that changed.
    pub async fn refresh(&self, wanted: &str) -> Result<(Vec<Value>, Vec<String>)> {
        let (server, entry) = (self.server(), self.library.find(wanted)?);
        server.rescan_voices().await;
        let definitions =
            server.definitions(&entry.contents()?.0.classes(), Freshness::Fresh).await;
        let definitions = definitions.map_err(Error::upstream)?;
        // It may have been edited meanwhile.
        let entry = self.library.find(&entry.id)?;
        let (parameters, changed) = refreshed(&entry, &definitions)?;
        if !changed.is_empty() {
            self.library.edit(&entry.id, |fields| {
                fields.insert("parameters".into(), parameters.clone().into());
                Details::default().write_into(fields)
            })?;
        }
        Ok((parameters, changed))
    }
}

fn refreshed(entry: &Entry, definitions: &Definitions) -> Result<(Vec<Value>, Vec<String>)> {
    let (mut prompt, readable) = entry.contents()?;
    // A dynamic combo's default decides which options its child has.
    for parameter in readable.into_iter().filter(|parameter| parameter.default != "") {
        if let Some(node) = prompt.nodes.get_mut(&parameter.node_id) {
            node.set(parameter.input_key, parameter.default);
        }
    }
    let (mut parameters, mut changed) = (entry::parameters(&entry.fields()?).to_vec(), Vec::new());
    for stored in &mut parameters {
        if let Some(mut parameter) = Parameter::read(stored)
            && let Some(input) = prompt.input(definitions, &parameter.node_id, &parameter.input_key)
            && parameter.learn(input)
        {
            *stored = serde_json::to_value(&parameter)?;
            changed.push(parameter.name);
        }
    }
    Ok((parameters, changed))
}
