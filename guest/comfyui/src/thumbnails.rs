//! Small copies of pictures, for a gallery.
//!
//! A picture's place in the cache follows from its hash, and another picture may take it over. So
//! the cache is bounded without any bookkeeping.

use std::fs;
use std::path::PathBuf;

use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::{Error, Result, files};
use sha2::{Digest, Sha256};

use crate::media::{File, Media};
use crate::picture;
use crate::server::Server;

const FOLDER: &str = "thumbnails";
const PLACES: u16 = 16_384;
const SIDE: u32 = 384;

/// The place, and what the file there must start with.
fn place(server: &str, file: &File, etag: &str) -> (PathBuf, Vec<u8>) {
    let key = Sha256::digest(format!("{server}\n{}\n{etag}", file.query("file")));
    (
        files::data(format!("{FOLDER}/{}", u16::from_le_bytes([key[0], key[1]]) % PLACES)),
        key.to_vec(),
    )
}

/// A JPEG. With an `etag` it is of that version of the file alone.
pub async fn get(server: &Server, file: &File, etag: Option<String>) -> Result<Vec<u8>> {
    if !file.mime_type().is_some_and(picture::is_readable) {
        return Err(Error::with_status(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "Only PNG, JPEG, WebP and GIF files have thumbnails.",
        ));
    }
    let cached = |etag: &str| {
        let (path, key) = place(&server.address, file, etag);
        Some(fs::read(path).ok()?.strip_prefix(key.as_slice())?.to_vec())
    };
    if let Some(jpeg) = etag.as_deref().and_then(cached) {
        return Ok(jpeg);
    }
    let current = server.look_at(file).await.map_err(|error| file.failure(&error))?.etag;
    if etag.is_some() && etag != current {
        return Err(Error::not_found(format!(
            "{} has been replaced by another file.",
            file.filename
        )));
    }
    if let Some(jpeg) = current.as_deref().and_then(cached) {
        return Ok(jpeg);
    }
    let jpeg = picture::scaled(server, file, SIDE).await?.to_vec();
    if let Some((path, key)) = current.map(|etag| place(&server.address, file, &etag)) {
        // On a full disk it is made again the next time.
        let _ = fs::create_dir_all(files::data(FOLDER))
            .and_then(|()| fs::write(&path, [key, jpeg.clone()].concat()))
            .or_else(|_| fs::remove_file(&path));
    }
    Ok(jpeg)
}

pub fn forget(server: &str, media: &Media) {
    if let Some(etag) = media.etag.as_deref() {
        let _ = fs::remove_file(place(server, &media.file, etag).0);
    }
}
