//! Uploads. A file that ComfyUI already has is found by its hash, and not sent again.

use dsh_wasm_sdk::store::Table;
use dsh_wasm_sdk::{Blob, Error, Result};
use serde::{Deserialize, Serialize};

use super::form::{BUILD, Origin};
use crate::Comfy;
use crate::events::Event;
use crate::media::File;

/// ComfyUI takes 100 MiB unless it is started with `--max-upload-size`.
pub const MAX_BYTES: usize = 256 << 20;

/// By SHA-256.
pub const HASHES: Table<Uploaded> = Table::new("upload-hashes");
/// By the name that a loader takes.
pub const SIZES: Table<Size> = Table::new("picture-sizes");

#[derive(Deserialize, Serialize)]
pub struct Uploaded {
    pub name: String,
    /// Shows when another file has taken the name.
    pub etag: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize, schemars::JsonSchema)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Comfy {
    /// Gives the file as ComfyUI stored it.
    pub async fn upload(&self, origin: Origin, bytes: Blob) -> Result<File> {
        let (form, body) =
            BUILD.run(&origin, bytes).await.map_err(|error| Error::invalid(error.to_string()))?;
        let is_shared = form.subfolder.is_empty();
        if is_shared && let Some(name) = self.uploaded(&form.hash).await? {
            return Ok(File::from_name(&name));
        }
        let server = self.server();
        let file = server.upload(&form.content_type, body).await?;
        let etag = server.look_at(&file).await.ok().and_then(|served| served.etag);
        self.data.store.write(|changes| {
            match form.size {
                Some(size) => changes.put(&SIZES, &file.name(), &size)?,
                None => changes.remove(&SIZES, &file.name())?,
            }
            if is_shared {
                changes.put(&HASHES, &form.hash, &Uploaded { name: file.name(), etag })
            } else {
                Ok(())
            }
        })?;
        self.data.events.send(Event::LoadArea);
        Ok(file)
    }

    /// The name of the file with this hash, if ComfyUI still has it.
    pub async fn uploaded(&self, hash: &str) -> Result<Option<String>> {
        let Some(Uploaded { name, etag }) = self.data.store.get(&HASHES, hash)? else {
            return Ok(None);
        };
        match self.server().look_at(&File::from_name(&name)).await {
            Ok(served) => Ok((etag.is_none() || etag == served.etag).then_some(name)),
            Err(error) if error.status().is_some_and(|status| status.is_client_error()) => Ok(None),
            Err(error) => Err(Error::upstream(error)),
        }
    }

    pub fn size_of(&self, name: &str) -> Option<Size> {
        self.data.store.get(&SIZES, name).ok()?
    }
}
