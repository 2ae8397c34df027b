//! The plugin's own directory, which `std::fs` reaches.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Error;
pub use crate::bindings::dsh_wasm::plugin::file_rights::keep_private;
pub use crate::bindings::dsh_wasm::plugin::folders::reveal;

/// The path of `name` in the plugin's own directory.
pub fn data(name: impl AsRef<Path>) -> PathBuf {
    Path::new("/data").join(name)
}

/// Replaces a file so that a crash or a full disk leaves either the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // A plugin has one writer, so one name serves every draft of a folder.
    let draft = path.with_file_name(".draft");
    let written = File::create(&draft).and_then(|mut file| {
        file.write_all(content)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    } else if let Some(folder) = path.parent() {
        // This takes the new name through a power cut. Not every system can do it.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    written
}

/// Turns "there is no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// `path` is the one that the user knows.
pub fn unwritten(path: &str, cause: &io::Error) -> Error {
    Error::new(format!(
        "Cannot write {path}: {cause}. Nothing was changed; check the disk's free space."
    ))
}

/// Joins a path of the host, which may be Windows.
pub fn join(folder: &str, name: &str) -> String {
    let separator = if folder.starts_with('/') { '/' } else { '\\' };
    format!("{}{separator}{name}", folder.trim_end_matches(separator))
}
