//! Local copies of a plugin's files: in the folder that the user chose, or in a bounded cache.

use std::collections::VecDeque;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use dsh_wasm_runtime::{Body, Home};
use http_body_util::BodyExt;
use ring::digest::{self, Digest, SHA256};
use tempfile::NamedTempFile;
use tokio::sync::Mutex;

/// Keeps the first look at the cache quick, however small its files are.
const MAX_CACHED_FILES: usize = 1000;
/// File systems allow 255, and we add to the name.
const MAX_NAME_BYTES: usize = 200;

pub struct Cache {
    folder: PathBuf,
    /// Oldest first. Read from the disk on first use.
    files: Mutex<Option<VecDeque<Cached>>>,
}

struct Cached {
    made: SystemTime,
    path: PathBuf,
    bytes: u64,
}

impl Cache {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.private().join("copies"), files: Mutex::default() }
    }

    /// Stores a copy, then removes the oldest until `room` bytes are left. Copies made since
    /// `spare_since` stay, because the result that names them has not been delivered yet.
    pub async fn keep(
        &self,
        name: &str,
        body: Body,
        room: u64,
        spare_since: SystemTime,
    ) -> Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let mut files = self.files.lock().await;
        files.get_or_insert_with(|| self.list());
        drop(files);

        // Servers reuse names, so the content is part of ours.
        let (draft, digest) = download(&self.folder, body).await?;
        let path =
            self.folder.join(format!("{}-{}", hex::encode(&digest.as_ref()[..6]), safe_name(name)));
        let bytes = draft.persist(&path)?.metadata()?.len();

        let mut files = self.files.lock().await;
        let files = files.get_or_insert_default();
        files.retain(|file| file.path.as_os_str() != path.as_os_str());
        files.push_back(Cached { made: SystemTime::now(), path: path.clone(), bytes });
        let mut used: u64 = files.iter().map(|file| file.bytes).sum();
        while (used > room || files.len() > MAX_CACHED_FILES)
            && let Some(oldest) = files.pop_front_if(|file| file.made < spare_since)
        {
            used -= oldest.bytes;
            // The user may have removed it already.
            let _ = fs::remove_file(oldest.path);
        }
        Ok(path)
    }

    fn list(&self) -> VecDeque<Cached> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some(Cached {
                made: metadata.modified().ok()?,
                path: entry.path(),
                bytes: metadata.len(),
            })
        });
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|file| file.made);
        files.into()
    }
}

/// Saves a file under its own name, or as `name (1).ext` where that is taken. It replaces nothing.
pub async fn save(folder: &Path, name: &str, body: Body) -> Result<PathBuf> {
    let (mut draft, _) = download(folder, body).await?;
    let name = safe_name(name);
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let mut path = folder.join(&name);
    let mut number = 0;
    loop {
        match draft.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => draft = taken.file,
            Err(other) => {
                return Err(other.error)
                    .with_context(|| format!("Cannot write {}", path.display()));
            }
        }
        number += 1;
        path = folder.join(format!("{stem} ({number}){extension}"));
    }
}

async fn download(folder: &Path, mut body: Body) -> Result<(NamedTempFile, Digest)> {
    let unwritable = || format!("Cannot write in {}", folder.display());
    // `File::create_new` gives the file the usual permissions, not those of a temporary one.
    let mut draft = tempfile::Builder::new()
        .make_in(folder, |path| fs::File::create_new(path))
        .with_context(unwritable)?;
    let mut digest = digest::Context::new(&SHA256);
    while let Some(frame) = body.frame().await {
        if let Some(bytes) =
            frame.map_err(|error| anyhow!("The download broke off: {error}"))?.data_ref()
        {
            digest.update(bytes);
            draft.write_all(bytes).with_context(unwritable)?;
        }
    }
    Ok((draft, digest.finish()))
}

/// A name that stays in its folder, is not hidden, and is valid on every system.
fn safe_name(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.replace(|it: char| it.is_control() || r#"<>:"|?*"#.contains(it), "_");
    // The end is kept, because it has the extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
    match name.trim_matches(['.', ' ']) {
        "" => "file".into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::Full;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn body(byte: u8) -> Body {
        Full::from(vec![byte; 100]).map_err(std::io::Error::other).boxed_unsync()
    }

    #[tokio::test]
    async fn the_cache_drops_its_oldest_files_but_not_those_of_the_current_call() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::open(folder.path()).unwrap();
        let (cache, call) = (Cache::new(&home), SystemTime::now());
        let mut paths = Vec::new();
        for byte in 0..4 {
            paths.push(cache.keep("a.png", body(byte), 250, call).await.unwrap());
        }
        assert!(paths.iter().all(|path| path.exists()));

        paths.push(cache.keep("a.png", body(9), 250, SystemTime::now()).await.unwrap());
        assert_eq!(
            paths.iter().map(|it| it.exists()).collect::<Vec<_>>(),
            [false, false, false, true, true]
        );
        Cache::new(&home).keep("b.png", body(1), 100, SystemTime::now()).await.unwrap();
        assert_eq!(fs::read_dir(&cache.folder).unwrap().count(), 1);
    }

    #[tokio::test]
    async fn saving_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let first = save(folder.path(), "猫.png", body(1)).await.unwrap();
        let second = save(folder.path(), "../猫.png", body(2)).await.unwrap();
        assert_eq!(second, folder.path().join("猫 (1).png"));
        assert_eq!((fs::read(first).unwrap()[0], fs::read(second).unwrap()[0]), (1, 2));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_safe_name_is_one_visible_component(name in r"([./\\: \x00a]|猫{0,90}){0,8}") {
            let safe = safe_name(&name);
            prop_assert_eq!(Path::new(&safe).file_name().unwrap().to_str().unwrap(), &safe);
            prop_assert!(!safe.starts_with('.') && safe.len() <= MAX_NAME_BYTES);
        }
    }
}
