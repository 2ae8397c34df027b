//! The plugin's own directory, which `std::fs` reaches.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The path of `name` in the plugin's own directory.
pub fn data(name: impl AsRef<Path>) -> PathBuf {
    Path::new("/data").join(name)
}

/// Replaces a file so that a crash leaves either the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    file.write_all(content)?;
    file.sync_all()?;
    fs::rename(draft, path)
}
