//! The example that ships: prompts from the model, a picture for each, a person's choice.

use dsh_wasm_sdk::Result;

use crate::catalogue::Catalogue;
use crate::library::{self, Expected, Library, Stamp};
use crate::refusal;

/// The second runs revision 1 of the first.
const EXAMPLES: [&str; 2] = [
    include_str!("../examples/review-picture.json"),
    include_str!("../examples/four-pictures.json"),
];

impl Library {
    /// Gives the last one's revision. A draft that has such an id already stays as it is.
    pub fn add_examples(&self, catalogue: &Catalogue) -> Result<Stamp> {
        let [child, parent] = EXAMPLES.map(|text| {
            let template = library::read(text)?;
            if let Ok(saved) =
                self.revision(template["metadata"]["id"].as_str().unwrap_or_default(), 1)
            {
                return Ok(saved.stamp);
            }
            let compiled = catalogue.compile(&template);
            compiled.plan.ok_or_else(|| refusal::template(&compiled.diagnostics))?;
            let id = template["metadata"]["id"].clone();
            let saved = self.save(template, None, None).map_err(|error| match error.code() {
                code @ "DRAFT_EXISTS" => refusal::coded(code, format!("The example needs the id {id}, which a draft has. Publish that draft, and add the example again.")),
                _ => error,
            });
            let Stamp { id, revision, .. } = saved?.stamp;
            self.publish(&id, Expected { revision, hash: None }, catalogue)
        });
        child.and(parent)
    }
}
