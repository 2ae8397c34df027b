//! Reads a package. Only what its manifest lists is read, and every limit counts real bytes.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};

use comfyui_graph::Prompt;
use dsh_wasm_sdk::{Error, Offload, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zip::ZipArchive;

use super::{
    FORMAT, MANIFEST, MAX_BYTES, MAX_ENTRY_BYTES, MAX_WORKFLOWS, VERSION, canvas_entry, pack_entry,
};
use crate::library::entry::lenient;
use crate::packs::{PackPath, folder, path};

const MAX_WARNINGS: usize = 12;

/// Takes the indices of the workflows that are wanted whole, and gives their files' bytes too.
pub const UNPACK: Offload<Vec<usize>, Package> = Offload::new("unpack", unpack);

#[derive(Deserialize, Serialize)]
pub struct Package {
    pub exported_at: Value,
    pub plugin_version: Value,
    pub items: Vec<Item>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listed {
    #[serde(deserialize_with = "lenient")]
    pub id: String,
    #[serde(deserialize_with = "lenient")]
    pub name: String,
    #[serde(deserialize_with = "lenient")]
    pub description: String,
    #[serde(deserialize_with = "lenient")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub parameters: Vec<Value>,
    #[serde(deserialize_with = "lenient")]
    pub require_skill: bool,
    pub workflow: Value,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Item {
    pub listed: Listed,
    /// Those of its pack that can be restored.
    pub files: Vec<(PackPath, Span)>,
    pub directories: Vec<String>,
    pub canvas: Option<Span>,
    pub warnings: Vec<String>,
}

/// Start and length, in the bytes that come with a [`Package`].
pub type Span = (u64, u64);

struct Archive {
    zip: ZipArchive<Cursor<Vec<u8>>>,
    /// By name, below the folder that has the manifest.
    entries: HashMap<String, usize>,
    inflated: u64,
    kept: Vec<u8>,
}

pub fn unpack(wanted: Vec<usize>, bytes: Vec<u8>) -> Result<(Package, Vec<u8>)> {
    let mut archive = Archive::open(bytes)?;
    let Some(manifest) = archive.read(MANIFEST)? else {
        bail!(
            "The zip has no {MANIFEST}, so it is not a preset package. Export one from the library."
        );
    };
    let mut manifest: Value = comfyui_graph::json::parse(&manifest).map_err(|error| {
        Error::new(format!("{MANIFEST} is not valid JSON: {error}. Export the package again."))
    })?;
    if manifest["format"] != FORMAT {
        bail!("The format of {MANIFEST} is not {FORMAT}. Export a package from the library.");
    }
    match manifest["version"].as_f64().filter(|version| version.fract() == 0.0 && *version >= 1.0) {
        None => bail!(
            "The version in {MANIFEST} is not a whole number from 1. Export the package again."
        ),
        Some(version) if version > VERSION as f64 => {
            bail!(
                "The package has version {version}, and this plugin reads {VERSION}. Upgrade dsh-wasm."
            )
        }
        Some(_) => {}
    }
    let workflows = manifest["workflows"].as_array_mut().map(std::mem::take).unwrap_or_default();
    if workflows.len() > MAX_WORKFLOWS {
        bail!("The package has more than {MAX_WORKFLOWS} workflows. Export them in parts.");
    }

    let mut items = Vec::new();
    for workflow in workflows {
        let listed = Listed::deserialize(&workflow).unwrap_or_default();
        if listed.id.is_empty() || listed.name.trim().is_empty() || !listed.workflow.is_object() {
            continue;
        }
        let (mut item, start) = (Item { listed, ..Item::default() }, archive.kept.len());
        item.warnings.extend(Prompt::from_value(item.listed.workflow.clone()).err());
        archive.read_pack(&workflow["skill"], &mut item)?;
        let canvas = workflow["canvasHash"].as_str().map(|hash| archive.read(&canvas_entry(hash)));
        item.canvas = canvas.transpose()?.flatten().map(|canvas| archive.keep(&canvas));
        if !wanted.contains(&items.len()) {
            archive.kept.truncate(start);
            item.listed.workflow.take();
        }
        items.push(item);
    }
    if items.is_empty() {
        bail!("The package has no workflow with an id, a name and a prompt. Export it again.");
    }
    let (exported_at, plugin_version) =
        (manifest["exportedAt"].take(), manifest["pluginVersion"].take());
    Ok((Package { exported_at, plugin_version, items }, archive.kept))
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("The zip cannot be read: {cause}. Download or export it again."))
}

impl Archive {
    /// A package that was unpacked and zipped again has its files in a folder, perhaps with `\`.
    fn open(bytes: Vec<u8>) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        let mut names = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(unreadable)?;
            names.push(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"));
        }
        let roots = names.iter().filter_map(|name| name.strip_suffix(MANIFEST));
        let root = roots
            .filter(|it| it.is_empty() || it.ends_with('/'))
            .min_by_key(|it| it.len())
            .unwrap_or_default();
        let entries = names
            .iter()
            .zip(0..)
            .filter_map(|(name, index)| Some((name.strip_prefix(root)?.into(), index)));
        Ok(Self { zip, entries: entries.collect(), inflated: 0, kept: Vec::new() })
    }

    fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(&index) = self.entries.get(name) else { return Ok(None) };
        let mut bytes = Vec::new();
        let entry = self.zip.by_index(index).map_err(unreadable)?;
        entry.take(MAX_ENTRY_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        self.inflated += bytes.len() as u64;
        if bytes.len() as u64 > MAX_ENTRY_BYTES || self.inflated > MAX_BYTES as u64 {
            bail!(
                "The package unpacks to more than {} MiB in one file or {} MiB in all. Export it in parts.",
                MAX_ENTRY_BYTES >> 20,
                MAX_BYTES >> 20
            );
        }
        Ok(Some(bytes))
    }

    fn keep(&mut self, bytes: &[u8]) -> Span {
        let start = self.kept.len() as u64;
        self.kept.extend_from_slice(bytes);
        (start, bytes.len() as u64)
    }

    fn read_pack(&mut self, skill: &Value, item: &mut Item) -> Result<()> {
        let list = |key| skill[key].as_array().map_or(&[][..], Vec::as_slice);
        let (mut skipped, mut seen) = (Vec::new(), HashSet::new());
        for listed in list("files").iter().map(|file| file["path"].as_str().unwrap_or_default()) {
            let path = match PackPath::parse(listed) {
                Ok(path) if !seen.insert(path.to_string()) => continue,
                Ok(path) => path,
                Err(error) => {
                    skipped.push(error.to_string());
                    continue;
                }
            };
            match self.read(&pack_entry(&item.listed.id, path.as_str()))? {
                None => skipped.push(format!("{path} is listed, and the zip lacks it.")),
                Some(bytes) => match path.check_size(bytes.len() as u64) {
                    Ok(()) => item.files.push((path, self.keep(&bytes))),
                    Err(error) => skipped.push(error.to_string()),
                },
            }
            if item.files.len() > folder::MAX_FILES {
                break;
            }
        }
        let more = skipped.len().saturating_sub(MAX_WARNINGS);
        item.warnings.extend(skipped.into_iter().take(MAX_WARNINGS));
        item.warnings.extend((more > 0).then(|| format!("{more} more files are skipped.")));
        if item.files.len() > folder::MAX_FILES || item.total_bytes() > folder::MAX_BYTES {
            item.files.clear();
            item.warnings.push(format!(
                "Its pack has more than {} files or {} MiB, so it is left out.",
                folder::MAX_FILES,
                folder::MAX_BYTES >> 20
            ));
        }
        let listed = list("dirs")
            .iter()
            .take(folder::MAX_FILES)
            .filter_map(|it| path::directory(it.as_str()?).ok());
        let directories: HashSet<_> =
            listed.chain(item.files.iter().filter_map(|(path, _)| path.directory())).collect();
        item.directories = directories.into_iter().map(Into::into).collect();
        Ok(())
    }
}

impl Item {
    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|(_, (_, length))| length).sum()
    }
}
