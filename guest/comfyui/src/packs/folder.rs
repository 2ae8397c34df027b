//! The files of one pack. Links are never followed, so that no path leads out of it.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use dsh_wasm_sdk::files::{join, unwritten};
use dsh_wasm_sdk::{Error, Result, bail, files, stamp};
use serde::Serialize;

use super::document::Document;
use super::path::{self, MAIN, MAX_FILE_BYTES, PackPath};
use crate::data::Data;
use crate::events::Event;

pub const MAX_FILES: usize = 2000;
pub const MAX_BYTES: u64 = 20 << 20;
const MAX_DIRECTORIES: usize = 2000;

pub struct Pack {
    pub(super) data: Rc<Data>,
    pub slug: String,
    pub(super) folder: PathBuf,
    /// The folder as the user knows it.
    pub shown: String,
}

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PackEntry")]
pub struct Listed {
    pub path: PackPath,
    pub size: u64,
    pub updated_at: String,
}

impl Pack {
    /// Its files, `SKILL.md` first, and its directories. Other names than a pack may use are left out.
    pub fn names(&self) -> Result<(Vec<PackPath>, Vec<String>)> {
        let children = |folder: &str, directories: bool| {
            let entries = files::optional(fs::read_dir(self.folder.join(folder)))?
                .into_iter()
                .flatten()
                .flatten();
            let wanted = entries.filter(|it| {
                it.file_type().is_ok_and(|it| if directories { it.is_dir() } else { it.is_file() })
            });
            let mut names: Vec<_> =
                wanted.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            names.sort();
            Result::<_>::Ok(names)
        };
        let mut directories = children("", true)?;
        directories.retain(|name| path::directory(name).is_ok_and(|checked| checked == name));
        let mut paths = children("", false)?;
        for directory in &directories {
            paths.extend(
                children(directory, false)?.iter().map(|file| format!("{directory}/{file}")),
            );
        }
        let paths = paths
            .iter()
            .filter_map(|text| PackPath::parse(text).ok().filter(|it| it.as_str() == text));
        Ok((paths.collect(), directories))
    }

    /// A file that has gone since it was named is left out.
    pub fn describe(&self, paths: impl IntoIterator<Item = PackPath>) -> Vec<Listed> {
        let listed = paths.into_iter().filter_map(|path| {
            let metadata = fs::symlink_metadata(self.folder.join(path.as_str())).ok()?;
            let updated_at = stamp::iso(stamp::to_ms(metadata.modified().ok()?));
            Some(Listed { path, size: metadata.len(), updated_at })
        });
        listed.collect()
    }

    pub fn summary(&self) -> String {
        Document::parse(&self.text(&PackPath::main()).unwrap_or_default()).shown_summary()
    }

    pub fn bytes(&self, path: &PackPath) -> Result<Vec<u8>> {
        self.existing(path)?.ok_or_else(|| self.absent(path))
    }

    pub fn text(&self, path: &PackPath) -> Result<String> {
        Ok(decode(&self.bytes(path)?))
    }

    /// In `SKILL.md`, content without frontmatter keeps the one that is there.
    pub fn write(&self, path: &PackPath, content: &str, summary: Option<&str>) -> Result<()> {
        let new = Document::parse(content);
        if !path.is_main() || new.has_frontmatter && summary.is_none() {
            return self.put(path, content.as_bytes());
        }
        let old = decode(&self.existing(path)?.unwrap_or_default());
        let frontmatter = if new.has_frontmatter { new.clone() } else { Document::parse(&old) };
        self.put(path, frontmatter.write(summary, new.body).as_bytes())
    }

    pub fn append(&self, path: &PackPath, content: &str, summary: Option<&str>) -> Result<()> {
        let old = self.existing(path)?.unwrap_or_default();
        let (old, _, is_garbled) = encoding_rs::UTF_8.decode(&old);
        if is_garbled {
            bail!(
                "{path} is not text in UTF-8, so adding to it would damage it. Use another file."
            );
        }
        let joined = |old: &str, new: &str| match old.trim_end() {
            "" => new.to_owned(),
            old => format!("{old}\n\n{new}"),
        };
        let (old_document, new) = (Document::parse(&old), Document::parse(content));
        let summary = summary.or(Some(new.summary.as_str()).filter(|it| !it.is_empty()));
        let text = match summary.filter(|_| path.is_main()) {
            Some(summary) => {
                old_document.write(Some(summary), &joined(old_document.body, new.body))
            }
            None => joined(&old, content),
        };
        self.put(path, text.as_bytes())
    }

    /// Adds a file. If another has its name, it gets a number.
    pub fn import(&self, wanted: &PackPath, content: &[u8]) -> Result<PackPath> {
        let (stem, extension) = wanted.as_str().rsplit_once('.').unwrap_or_default();
        let (mut path, mut number) = (wanted.clone(), 1);
        while self.existing(&path)?.is_some_and(|existing| existing != content) {
            number += 1;
            path = PackPath::parse(&format!("{stem}-{number}.{extension}"))?;
        }
        self.put(&path, content)?;
        Ok(path)
    }

    pub fn make_directory(&self, name: &str) -> Result<String> {
        let name = path::directory(name)?;
        if self.names()?.1.len() >= MAX_DIRECTORIES {
            bail!("A pack may have {MAX_DIRECTORIES} directories. Use one of those that it has.");
        }
        self.changed(name, fs::create_dir_all(self.folder.join(name)))?;
        Ok(format!("{name}/"))
    }

    /// A bare name stays in the same directory.
    pub fn rename(&self, from: &PackPath, to: &str) -> Result<PackPath> {
        let Some(directory) = from.directory() else { bail!("{MAIN} cannot be renamed.") };
        let to = match to.contains(['/', '\\']) {
            true => PackPath::parse(to)?,
            false => PackPath::parse(&format!("{directory}/{}", to.trim()))?,
        };
        to.check_size(self.bytes(from)?.len() as u64)?;
        if to.is_main() || self.place(&to)?.exists() {
            bail!("{to} is taken. Choose another name, or delete that file first.");
        }
        let (old, new) = (self.place(from)?, self.place(&to)?);
        self.changed(to.as_str(), self.make_room(&to).and_then(|()| fs::rename(old, new)))?;
        Ok(to)
    }

    pub fn delete(&self, path: &PackPath) -> Result<()> {
        if path.is_main() {
            bail!("{MAIN} cannot be deleted. Write other content into it.");
        }
        let removed = files::optional(fs::remove_file(self.place(path)?)).transpose();
        self.changed(path.as_str(), removed.ok_or_else(|| self.absent(path))?)
    }

    pub fn destroy(&self) -> Result<()> {
        self.changed("", files::optional(fs::remove_dir_all(&self.folder)).map(drop))
    }

    pub fn reveal(&self) -> Result<()> {
        files::reveal(&self.folder.to_string_lossy())
            .map_err(|cause| Error::new(format!("The folder was not opened: {cause}.")))
    }

    /// For a new pack that no workflow names yet.
    pub fn restore_directories(&self, names: &[String]) -> Result<()> {
        let mut names = names.iter().map(String::as_str).chain([""]);
        self.changed("", names.try_for_each(|name| fs::create_dir_all(self.folder.join(name))))
    }

    /// Likewise. The file is neither counted nor synced, since its source still exists.
    pub fn restore_file(&self, path: &PackPath, content: &[u8]) -> Result<()> {
        fs::write(self.folder.join(path.as_str()), content)
            .map_err(|error| unwritten(&self.shown, &error))
    }

    fn put(&self, path: &PackPath, content: &[u8]) -> Result<()> {
        path.check_size(content.len() as u64)?;
        let others = self.describe(self.names()?.0.into_iter().filter(|other| other != path));
        let bytes = others.iter().map(|file| file.size).sum::<u64>() + content.len() as u64;
        if others.len() >= MAX_FILES || bytes > MAX_BYTES {
            bail!(
                "A pack may have {MAX_FILES} files and {} MiB. Delete some first.",
                MAX_BYTES >> 20
            );
        }
        let place = self.place(path)?;
        self.changed(
            path.as_str(),
            self.make_room(path).and_then(|()| files::replace(&place, content)),
        )
    }

    fn existing(&self, path: &PackPath) -> Result<Option<Vec<u8>>> {
        let place = self.place(path)?;
        if fs::metadata(&place).is_ok_and(|it| it.len() > MAX_FILE_BYTES as u64) {
            bail!(
                "{path} is larger than {} MiB. Shrink it in {}.",
                MAX_FILE_BYTES >> 20,
                self.shown
            );
        }
        files::optional(fs::read(place)).map_err(|error| {
            Error::new(format!("Cannot read {}: {error}.", join(&self.shown, path.as_str())))
        })
    }

    fn place(&self, path: &PackPath) -> Result<PathBuf> {
        if path
            .directory()
            .into_iter()
            .chain([path.as_str()])
            .any(|it| self.folder.join(it).is_symlink())
        {
            bail!(
                "{path} leads through a link, which a pack cannot hold. Put the file itself there."
            );
        }
        Ok(self.folder.join(path.as_str()))
    }

    fn make_room(&self, path: &PackPath) -> std::io::Result<()> {
        fs::create_dir_all(self.folder.join(path.directory().unwrap_or_default()))
    }

    fn changed(&self, name: &str, outcome: std::io::Result<()>) -> Result<()> {
        outcome.map_err(|error| unwritten(&join(&self.shown, name), &error))?;
        self.data.events.send(Event::Pack { slug: self.slug.clone() });
        Ok(())
    }

    fn absent(&self, path: &PackPath) -> Error {
        let names = self.names().unwrap_or_default().0;
        let names = comfyui_graph::nearest(path.as_str(), names.iter().map(PackPath::as_str));
        Error::new(format!("The pack has no file {path}. It has {names}."))
    }
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into()
}
