//! The harness's own JSON files in the home's private folder.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dsh_wasm_runtime::Home;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// A change starts from [`Stored::read`], so a file that cannot be read is never overwritten.
pub trait Stored: Default + DeserializeOwned + Serialize {
    const NAME: &str;

    fn read(home: &Home) -> Result<Self> {
        let path = home.private().join(Self::NAME);
        let read = || match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => {
                let Versioned { version, content } =
                    serde_json::from_str(text?.trim_start_matches('\u{feff}'))?;
                ensure!(
                    version == VERSION,
                    "it has format {version}, and this version reads format {VERSION}"
                );
                Ok(content)
            }
        };
        read().with_context(|| format!("Mend or remove {}, which cannot be read", path.display()))
    }

    fn write(&self, home: &Home) -> Result<()> {
        let text = serde_json::to_string_pretty(&Versioned { version: VERSION, content: self })?;
        replace_file(&home.private().join(Self::NAME), (text + "\n").as_bytes())
    }
}

/// Replaces a file so that a crash leaves the old content or the new. Only this user can read it.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("Cannot write {}", path.display()))
}
