//! Deleting an asset. ComfyUI has no route that removes a file, so that is done on disk.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use dsh_wasm_sdk::{Error, Result, stamp};
use serde::Serialize;

use super::{Asset, Search};
use crate::media::{File, Media};
use crate::{Comfy, thumbnails};

#[derive(Default, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deletion {
    prompt_id: String,
    files: usize,
    deleted: usize,
    missing: usize,
    skipped: usize,
    output_dir: Option<String>,
    /// What `outputDir` could be set to, while it is not set.
    #[serde(skip_serializing_if = "Option::is_none")]
    proposed_output_dir: Option<String>,
    failures: Vec<String>,
}

impl Comfy {
    /// Removes the record, and then those of its files that are provably its own.
    pub async fn delete_asset(&self, prompt_id: &str) -> Result<Deletion> {
        self.tracker().file_ended().await;
        let proposed_output_dir = self.propose_output_dir().await;
        let asset = self.assets.get(prompt_id)?;
        let asset =
            asset.ok_or_else(|| Error::not_found(format!("There is no asset {prompt_id}.")))?;
        self.data.store.write(|changes| {
            self.assets.remove(changes, &asset)?;
            self.records.erase(changes, prompt_id)
        })?;
        self.assets.announce("deleted", prompt_id);

        let mut deletion = Deletion {
            prompt_id: prompt_id.into(),
            files: asset.media.len(),
            output_dir: self.output.as_ref().map(|folder| folder.host_path.clone()),
            proposed_output_dir,
            ..Deletion::default()
        };
        for media in &asset.media {
            thumbnails::forget(&asset.server, media);
            let place =
                self.output.as_ref().and_then(|folder| place(Path::new(&folder.path), &media.file));
            match place.map(|place| (fs::metadata(&place), place)) {
                Some((Err(_), _)) => deletion.missing += 1,
                Some((Ok(found), place)) if self.is_its_own(&asset, media, &found).await? => {
                    match fs::remove_file(place) {
                        Ok(()) => deletion.deleted += 1,
                        Err(error) => {
                            deletion.failures.push(format!("{}: {error}", media.file.filename))
                        }
                    }
                }
                _ => deletion.skipped += 1,
            }
        }
        Ok(deletion)
    }

    /// ComfyUI reuses names, and a cached run shares its files with an earlier one.
    async fn is_its_own(&self, asset: &Asset, media: &Media, found: &Metadata) -> Result<bool> {
        let (server, modified) = (self.server(), found.modified()?);
        // ComfyUI's ETag is the file's time and size. A gateway or a network drive can change either.
        let local =
            format!("\"{:x}-{:x}\"", modified.duration_since(UNIX_EPOCH)?.as_nanos(), found.len());
        let is_unchanged = match media.etag.as_deref() {
            None => stamp::to_ms(modified) <= asset.indexed_at_ms,
            Some(etag) if etag.ends_with(&local) => true,
            Some(etag) => {
                asset.server == server.address
                    && server.look_at(&media.file).await.is_ok_and(|served| {
                        served.etag.as_deref() == Some(etag) && served.size == Some(found.len())
                    })
            }
        };
        Ok(is_unchanged
            && found.is_file()
            && !self.assets.is_used(&media.file, media.etag.as_deref())?)
    }

    /// The output folder of a ComfyUI on this machine, unless the user has chosen one.
    pub async fn propose_output_dir(&self) -> Option<String> {
        let server = self.server();
        if self.output.is_some() || !server.is_local() {
            return None;
        }
        server.output_folder().await.or_else(|| {
            let mut assets = self.assets.find(&Search::default(), 0, 200).ok()?.0.into_iter();
            let is_from_here =
                |asset: &Asset| asset.server.is_empty() || asset.server == server.address;
            assets.find_map(|asset| {
                asset.media.iter().find_map(folder_of).filter(|_| is_from_here(&asset))
            })
        })
    }
}

/// `None` unless it is an output whose names stay inside the folder and lead through no link.
fn place(folder: &Path, file: &File) -> Option<PathBuf> {
    let mut place = folder.to_owned();
    let folders = file.subfolder.split(['/', '\\']).filter(|_| !file.subfolder.is_empty());
    for part in folders.chain([file.filename.as_str()]) {
        place.push(part);
        if matches!(part, "" | "." | "..") || part.contains(['/', '\\']) || place.is_symlink() {
            return None;
        }
    }
    (file.area == "output").then_some(place)
}

/// From the `fullpath` that some node packs report.
fn folder_of(media: &Media) -> Option<String> {
    let path = media.rest.get("fullpath")?.as_str().filter(|_| media.file.area == "output")?;
    let inner = format!("/{}", media.file.path().replace('\\', "/"));
    path.replace('\\', "/").strip_suffix(&inner).map(|folder| path[..folder.len()].into())
}
