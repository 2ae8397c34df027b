//! Makes a package.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use dsh_wasm_sdk::{Blob, Error, Level, Offload, Result, log, stamp, task};
use serde::Serialize;
use serde_json::{Value, json};
use zip::CompressionMethod::{Deflated, Stored};
use zip::write::SimpleFileOptions;

use super::{
    FILES_PER_TURN, FORMAT, MANIFEST, MAX_BYTES, MAX_ENTRY_BYTES, MAX_WORKFLOWS, VERSION,
    canvas_entry, pack_entry,
};
use crate::Comfy;
use crate::library::{Entry, entry};

/// Takes the name and size of each file, and their bytes one after another.
pub const ZIP: Offload<Vec<(String, usize)>, ()> = Offload::new("zip", zip);

#[derive(Clone, Serialize, schemars::JsonSchema)]
pub struct Export {
    at: String,
    count: usize,
    names: Vec<String>,
    warnings: Vec<String>,
    pub filename: String,
    size: u64,
}

#[derive(Clone, Serialize, schemars::JsonSchema)]
pub struct FailedExport {
    pub filename: String,
    pub error: String,
}

/// The files of a package, outside the plugin's memory.
struct Contents {
    files: Vec<(String, usize)>,
    bytes: Blob,
    warnings: Vec<String>,
}

impl Comfy {
    /// Without a `filename` it is named after the user's time.
    pub async fn export(&self, ids: &[String], filename: Option<&str>) -> Result<(Export, Blob)> {
        let mut contents = Contents { files: Vec::new(), bytes: Blob::new(), warnings: Vec::new() };
        let (mut seen, mut canvases) = (HashSet::new(), HashSet::new());
        let (mut workflows, mut names) = (Vec::new(), Vec::new());
        let ids: Vec<_> = ids.iter().filter(|id| seen.insert(*id)).collect();
        if ids.len() > MAX_WORKFLOWS {
            return Err(Error::invalid(format!(
                "A package holds {MAX_WORKFLOWS} workflows. Export them in parts."
            )));
        }
        for id in ids {
            let Some(entry) = self.library.get(id)? else {
                contents.warnings.push(format!("There is no workflow {id}."));
                continue;
            };
            let fields = entry.fields()?;
            let mut workflow = json!({
                "id": id, "name": entry.name, "description": entry.description, "tags": entry.tags,
                "parameters": entry::parameters(&fields), "requireSkill": entry.require_skill,
                "skill": self.export_pack(&entry, &mut contents).await?, "workflow": fields.get("workflow"),
            });
            if let Some((hash, canvas)) = entry.canvas_hash.clone().zip(self.library.canvas(&entry))
            {
                workflow["canvasHash"] = hash.as_str().into();
                if canvases.insert(hash.clone()) {
                    contents.add(canvas_entry(&hash), canvas.as_bytes())?;
                }
            }
            workflows.push(workflow);
            names.push(entry.name.clone());
            task::pause().await;
        }
        if workflows.is_empty() {
            return Err(Error::invalid(
                "There is nothing to export. Choose workflows of the library.",
            ));
        }

        // A download manager that asks again gets the same bytes.
        let now = stamp::now_ms();
        let repeated =
            self.last_export.borrow().clone().filter(|last| Some(&*last.filename) == filename);
        let at = repeated.map_or_else(|| stamp::iso(now), |last| last.at);
        let manifest = json!({
            "format": FORMAT, "version": VERSION, "exportedAt": at, "pluginVersion": env!("CARGO_PKG_VERSION"),
            "count": workflows.len(), "workflows": workflows,
        });
        contents.add(MANIFEST.into(), &serde_json::to_vec_pretty(&manifest)?)?;
        let ((), zip) = ZIP.run(&contents.files, contents.bytes).await?;

        let time =
            stamp::local(now, stamp::offset_ms()).replace(['-', ':'], "").replace(['T', '.'], "-");
        let filename =
            filename.map_or_else(|| format!("dsh-comfyui-presets-{time}.zip"), Into::into);
        let export = Export {
            at,
            count: names.len(),
            names,
            warnings: contents.warnings,
            filename,
            size: zip.size(),
        };
        log(Level::Info, &format!("exported {}", serde_json::to_string(&export)?));
        self.last_export.replace(Some(export.clone()));
        Ok((export, zip))
    }

    /// Adds a pack's files, and gives its part of the manifest.
    async fn export_pack(&self, entry: &Entry, contents: &mut Contents) -> Result<Value> {
        let opened = self
            .packs
            .attached(entry)
            .and_then(|it| it.map(|it| Ok((it.names()?, it))).transpose());
        let opened =
            opened.inspect_err(|error| contents.warnings.push(format!("{}: {error}", entry.name)));
        let Ok(Some(((paths, dirs), pack))) = opened else { return Ok(Value::Null) };
        let mut files = Vec::new();
        for some in paths.chunks(FILES_PER_TURN) {
            for path in some {
                match pack.bytes(path) {
                    Ok(bytes) => {
                        files.push(json!({"path": path, "size": bytes.len()}));
                        contents.add(pack_entry(&entry.id, path.as_str()), &bytes)?;
                    }
                    Err(error) => contents.warnings.push(format!("{}: {error}", entry.name)),
                }
            }
            task::pause().await;
        }
        Ok(if files.is_empty() { Value::Null } else { json!({"files": files, "dirs": dirs}) })
    }
}

impl Contents {
    /// A package is never made so large that it would be refused.
    fn add(&mut self, name: String, bytes: &[u8]) -> Result<()> {
        let size = bytes.len() as u64;
        if size > MAX_ENTRY_BYTES || self.bytes.size() + size > MAX_BYTES as u64 {
            return Err(Error::invalid(
                "These workflows are too large for one package. Export them in parts.",
            ));
        }
        self.files.push((name, bytes.len()));
        self.bytes.append(bytes).map_err(Error::new)
    }
}

fn zip(files: Vec<(String, usize)>, bytes: Vec<u8>) -> Result<((), Vec<u8>)> {
    let (mut zip, mut rest) = (zip::ZipWriter::new(Cursor::new(Vec::new())), bytes.as_slice());
    for (name, size) in files {
        let content;
        (content, rest) = rest.split_at(size);
        let is_compressed = image::guess_format(content).is_ok();
        let options = match is_compressed {
            true => SimpleFileOptions::default().compression_method(Stored),
            false => {
                SimpleFileOptions::default().compression_method(Deflated).compression_level(Some(1))
            }
        };
        zip.start_file(name, options)?;
        zip.write_all(content)?;
    }
    Ok(((), zip.finish()?.into_inner()))
}
