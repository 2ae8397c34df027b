//! Takes workflows from a package into the library. Nothing is overwritten.

use std::collections::HashSet;

use comfyui_graph::{Object, Parameter};
use dsh_wasm_sdk::{Blob, Error, Result, task};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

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
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    version: u64,
    exported_at: Value,
    plugin_version: Value,
    workflows: Vec<Packaged>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Packaged {
    index: usize,
    id: String,
    name: String,
    description: String,
    tags: Vec<String>,
    param_count: usize,
    skill: Option<PackagedPack>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PackagedPack {
    file_count: usize,
    total_bytes: u64,
    required: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportResult {
    index: usize,
    name: String,
    pub ok: bool,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub async fn analyse(zip: Blob) -> Result<Contents> {
    let (Package { exported_at, plugin_version, items }, _) = unpack(zip, &[]).await?;
    let workflows = items.into_iter().enumerate().map(|(index, item)| {
        let (file_count, total_bytes) = (item.files.len(), item.total_bytes());
        let Listed { id, name, description, tags, parameters, require_skill: required, .. } =
            item.listed;
        let skill = (file_count > 0).then_some(PackagedPack { file_count, total_bytes, required });
        Packaged {
            index,
            id,
            name,
            description,
            tags,
            param_count: parameters.len(),
            skill,
            warnings: item.warnings,
        }
    });
    Ok(Contents { version: VERSION, exported_at, plugin_version, workflows: workflows.collect() })
}

impl Comfy {
    /// One result for each index. An item that fails does not stop the others.
    pub async fn import(
        &self,
        zip: Blob,
        selected: &[usize],
        language: Language,
    ) -> Result<Vec<ImportResult>> {
        self.library.search("")?;
        let (mut package, bytes) = unpack(zip, selected).await?;
        let (mut results, mut workflows, mut packs) = (Vec::new(), Vec::new(), Vec::new());
        for &index in selected {
            let Some(item) = package.items.get_mut(index) else {
                results.push(ImportResult {
                    index,
                    error: Some("The package has no such item.".into()),
                    ..ImportResult::default()
                });
                continue;
            };
            let restored = self.restore_item(item, &bytes, &mut packs).await;
            results.push(ImportResult {
                index,
                name: item.listed.name.clone(),
                ok: restored.is_ok(),
                warnings: item.warnings.clone(),
                error: restored.as_ref().err().map(Error::to_string),
                ..ImportResult::default()
            });
            workflows.extend(restored);
        }

        let added = self.library.search("").and_then(|existing| {
            let mut taken: HashSet<_> = existing.iter().map(|entry| entry.name.clone()).collect();
            for (fields, result) in workflows.iter_mut().zip(results.iter_mut().filter(|it| it.ok))
            {
                let name =
                    free_name(fields["name"].as_str().unwrap_or_default(), &mut taken, language);
                fields["name"] = name.as_str().into();
                (result.new_name, result.new_id) =
                    (Some(name), fields["id"].as_str().map(Into::into));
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
