//! Takes workflows from a package into the library. Nothing is overwritten.

use std::collections::HashSet;

use comfyui_graph::{Object, Parameter};
use dsh_wasm_sdk::{Blob, Error, Result, task};
use serde_json::{Value, json};

use super::unpack::{Item, Listed, Package, UNPACK};
use super::{FILES_PER_TURN, VERSION};
use crate::Comfy;
use crate::language::Language;
use crate::library::entry::{MAX_DESCRIPTION_CHARS, MAX_NAME_CHARS, MAX_TAG_CHARS, fitted};
use crate::library::{self, Details};
use crate::packs::{Pack, path};

async fn unpack(zip: Blob, wanted: &[usize]) -> Result<(Package, Blob)> {
    UNPACK.run(&wanted.to_vec(), zip).await.map_err(|error| Error::invalid(error.to_string()))
}

/// What a package holds.
pub async fn analyse(zip: Blob) -> Result<Value> {
    let (package, _) = unpack(zip, &[]).await?;
    let workflows = package.items.iter().enumerate().map(|(index, item)| {
        let Listed { id, name, description, tags, parameters, require_skill, .. } = &item.listed;
        let skill = json!({"fileCount": item.files.len(), "totalBytes": item.total_bytes(), "required": require_skill});
        json!({
            "index": index, "id": id, "name": name, "description": description, "tags": tags,
            "paramCount": parameters.len(), "skill": (!item.files.is_empty()).then_some(skill),
            "warnings": item.warnings,
        })
    });
    Ok(json!({
        "version": VERSION, "exportedAt": package.exported_at, "pluginVersion": package.plugin_version,
        "workflows": workflows.collect::<Vec<_>>(),
    }))
}

impl Comfy {
    /// One result for each index. An item that fails does not stop the others.
    pub async fn import(
        &self,
        zip: Blob,
        selected: &[usize],
        language: Language,
    ) -> Result<Vec<Value>> {
        self.library.search("")?;
        let (mut package, bytes) = unpack(zip, selected).await?;
        let (mut results, mut workflows, mut packs) = (Vec::new(), Vec::new(), Vec::new());
        for &index in selected {
            let Some(item) = package.items.get_mut(index) else {
                results.push(json!({"index": index, "name": "", "ok": false, "warnings": [], "error": "The package has no such item."}));
                continue;
            };
            let restored = self.restore_item(item, &bytes, &mut packs).await;
            let mut result = json!({"index": index, "name": item.listed.name, "ok": restored.is_ok(), "warnings": item.warnings});
            match restored {
                Ok(fields) => workflows.push(fields),
                Err(error) => result["error"] = error.to_string().into(),
            }
            results.push(result);
        }

        let added = self.library.search("").and_then(|existing| {
            let mut taken: HashSet<_> = existing.iter().map(|entry| entry.name.clone()).collect();
            for (fields, result) in
                workflows.iter_mut().zip(results.iter_mut().filter(|it| it["ok"] == true))
            {
                fields["name"] =
                    free_name(fields["name"].as_str().unwrap_or_default(), &mut taken, language)
                        .into();
                (result["newName"], result["newId"]) =
                    (fields["name"].clone(), fields["id"].clone());
            }
            self.library.add(&workflows)
        });
        if added.is_err() {
            packs.iter().for_each(|pack| _ = pack.destroy());
        }
        added.map(|_| results)
    }

    /// Writes its pack and its canvas, and gives the fields of its workflow.
    async fn restore_item(
        &self,
        item: &mut Item,
        bytes: &Blob,
        packs: &mut Vec<Pack>,
    ) -> Result<Object> {
        let Listed { name, description, tags, parameters, require_skill, workflow, .. } =
            &mut item.listed;
        let (before, mut names) = (parameters.len(), HashSet::new());
        parameters.retain(|it| {
            Parameter::read(it).is_some_and(|it| !it.id.is_empty() && names.insert(it.name))
        });
        if parameters.len() < before {
            item.warnings.push(format!(
                "{} parameters are incomplete, and are left out.",
                before - parameters.len()
            ));
        }
        let canvas = item
            .canvas
            .and_then(|(start, length)| comfyui_graph::json::text(bytes.read(start, length)).ok());
        let details = Details {
            name: Some(fitted(name.trim(), "", MAX_NAME_CHARS)),
            description: Some(fitted(description, "", MAX_DESCRIPTION_CHARS)),
            tags: Some(tags.iter().map(|tag| fitted(tag.trim(), "", MAX_TAG_CHARS)).collect()),
            workflow: Some(workflow.take()),
            parameters: Some(std::mem::take(parameters)),
            canvas_hash: canvas.map(|canvas| self.library.keep_canvas(&canvas)).transpose()?,
            ..Details::default()
        };
        let mut fields = details.into_fields()?;
        if item.files.is_empty() {
            return Ok(fields);
        }

        let pack = self.packs.open(&path::slug(name, fields["id"].as_str().unwrap_or_default()))?;
        let writing = async {
            pack.restore_directories(&item.directories)?;
            for some in item.files.chunks(FILES_PER_TURN) {
                some.iter().try_for_each(|(path, (start, length))| {
                    pack.restore_file(path, &bytes.read(*start, *length))
                })?;
                task::pause().await;
            }
            Result::<_>::Ok(())
        };
        writing.await.inspect_err(|_| _ = pack.destroy())?;
        library::set_pack(&mut fields, Some(&pack.slug), *require_skill);
        packs.push(pack);
        Ok(fields)
    }
}

fn free_name(name: &str, taken: &mut HashSet<String>, language: Language) -> String {
    let suffix = |number: usize| {
        let number = if number == 1 { String::new() } else { format!(" {number}") };
        language.pick(format!("（导入{number}）"), format!(" (imported{number})"))
    };
    let suffixed = (1..).map(|number| fitted(name, &suffix(number), MAX_NAME_CHARS));
    let mut names = std::iter::once(name.to_owned()).chain(suffixed);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}
