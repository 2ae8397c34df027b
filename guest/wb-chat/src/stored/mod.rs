//! The two stores of conversations, each `<root>/<slug>/<id>.jsonl`. WorkBuddy's is granted only
//! for reading, so the sandbox keeps it unchanged.

mod import;
mod lines;
mod transcript;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use dsh_wasm_sdk::{Directory, Error, Result, files, programs, stamp, task};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::Settings;
use crate::views::{OwnSession, StoredSession, StoredSessions};
use crate::{Chat, paths};

/// The settings that name the stores.
pub const ORIGINALS: &str = "wbProjectsDir";
pub const COPIES: &str = "cliProjectsDir";
pub const MAX_LIMIT: usize = 200;
const MAX_ID_BYTES: usize = 200;
const FILES_BETWEEN_PAUSES: usize = 100;

/// Their roots, as the user knows them.
pub struct Stores {
    originals: String,
    pub copies: String,
}

/// One of WorkBuddy's conversations.
pub struct Original {
    pub id: String,
    file: PathBuf,
    bytes: u64,
    mtime: u64,
}

#[derive(Deserialize, JsonSchema)]
pub struct Limit {
    /// At most 200.
    pub limit: Option<usize>,
}

pub fn check_id(id: &str) -> Result<()> {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "._:-".contains(it);
    match id.starts_with(|it: char| it.is_ascii_alphanumeric())
        && id.chars().all(is_allowed)
        && id.len() <= MAX_ID_BYTES
    {
        true => Ok(()),
        false => Err(Error::invalid(
            "A conversation's id starts with a letter or a digit, and has only those and . _ : -",
        )),
    }
}

fn granted(setting: &str) -> PathBuf {
    Path::new("/granted").join(setting)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Original {
    fn at(file: PathBuf) -> Option<Self> {
        file.extension().filter(|it| it.eq_ignore_ascii_case("jsonl"))?;
        let id = file.file_stem()?.to_str().filter(|id| check_id(id).is_ok())?.into();
        let facts = fs::metadata(&file).ok().filter(|it| it.is_file())?;
        Some(Self { id, bytes: facts.len(), mtime: stamp::to_ms(facts.modified().ok()?), file })
    }
}

impl Stores {
    pub fn new(settings: &Settings, directories: &[Directory]) -> Self {
        let root = |setting, value| {
            let directory = directories.iter().find(|it| Path::new(&it.path) == granted(setting));
            directory.map_or_else(|| paths::expand(value), |it| it.host_path.clone())
        };
        Self {
            originals: root(ORIGINALS, &settings.wb_projects_dir),
            copies: root(COPIES, &settings.cli_projects_dir),
        }
    }

    pub fn own_sessions(&self, slug: &str, limit: usize) -> Vec<OwnSession> {
        let mut found: Vec<_> =
            entries(&granted(COPIES).join(slug)).filter_map(Original::at).collect();
        found.sort_by_key(|it| Reverse(it.mtime));
        found
            .into_iter()
            .take(limit)
            .map(|it| OwnSession { session_id: it.id, mtime: it.mtime, bytes: it.bytes })
            .collect()
    }

    pub fn by_id(&self, id: &str) -> Result<Original> {
        check_id(id)?;
        let named = self.files()?.filter(|file| file.file_stem().is_some_and(|it| it == id));
        named.filter_map(Original::at).max_by_key(|it| it.mtime).ok_or_else(|| self.absent())
    }

    /// The sandbox refuses a `..` or a link that leads out of the store.
    fn by_path(&self, path: &str) -> Result<Original> {
        let inner = paths::inside(path, &self.originals).map(|it| it.replace('\\', "/"));
        let file = inner.filter(|it| !it.starts_with('/')).map(|it| granted(ORIGINALS).join(it));
        file.and_then(Original::at).ok_or_else(|| self.absent())
    }

    fn absent(&self) -> Error {
        Error::not_found(format!(
            "There is no such conversation in {}. List them again.",
            self.originals
        ))
    }

    fn files(&self) -> Result<impl Iterator<Item = PathBuf> + use<>> {
        if !granted(ORIGINALS).is_dir() && programs::is_folder(&self.originals) {
            return Err(Error::unavailable(format!(
                "{} could not be opened when the plugin started. Switch the plugin off and on.",
                self.originals
            )));
        }
        Ok(entries(&granted(ORIGINALS)).flat_map(|project| entries(&project)))
    }
}

impl Chat {
    pub async fn stored_sessions(&self, Limit { limit }: Limit) -> Result<StoredSessions> {
        let (settings, root) = (self.settings()?, &self.stores.originals);
        let (mut total, mut resumable) = (0, Vec::new());
        for original in self.stores.files()?.filter_map(Original::at) {
            total += 1;
            resumable.extend(original.cwd(&settings).ok().map(|cwd| (original, cwd)));
            if total % FILES_BETWEEN_PAUSES == 0 {
                task::pause().await;
            }
        }
        resumable.sort_by_key(|(original, _)| Reverse(original.mtime));
        let resumable_total = resumable.len();
        let shown =
            resumable.into_iter().take(limit.unwrap_or(settings.history_limit).min(MAX_LIMIT));
        let sessions = shown.map(|(original, cwd)| {
            let inner = original.file.strip_prefix(granted(ORIGINALS)).unwrap_or(&original.file);
            let parts: Vec<_> = inner.iter().map(|part| part.to_string_lossy()).collect();
            StoredSession {
                title: original.title(&settings),
                cwd,
                project: parts[0].to_string(),
                bytes: original.bytes,
                mtime: original.mtime,
                path: parts.iter().fold(root.clone(), |path, part| files::join(&path, part)),
                session_id: original.id,
            }
        });
        Ok(StoredSessions {
            root: root.clone(),
            total,
            resumable_total,
            skipped_no_cwd: total - resumable_total,
            sessions: sessions.collect(),
        })
    }
}
