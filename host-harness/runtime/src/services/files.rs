//! The import for a principal's workspace. Every path is resolved and checked at each use.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use wasmtime::Result;

use crate::bindings::dsh_wasm::plugin::workspace::{Entry, Host};
use crate::sandbox::Sandbox;
use crate::{Cause, Failure, Services, Workspace};

impl Sandbox {
    fn in_workspace<T>(
        &self,
        token: &str,
        path: &str,
        work: impl FnOnce(PathBuf) -> io::Result<T>,
    ) -> Result<Result<T, Failure>> {
        Ok(self.admit(Services::WORKSPACE, token).and_then(|admitted| {
            let outside = |message: String| Failure::new(Cause::Denied, "OUTSIDE", message);
            if admitted.principal.workspace.is_empty() {
                return Err(outside("This client has no workspace. Have the user add `--workspace DIR` to the dsh-wasm command.".into()));
            }
            let real = Workspace::Roots(admitted.principal.workspace).destination(Path::new(path), &admitted.runtime.home);
            work(real.map_err(|error| outside(error.to_string()))?).map_err(|error| {
                let code = match error.kind() {
                    io::ErrorKind::NotFound => "NOT_FOUND",
                    io::ErrorKind::FileTooLarge => "TOO_LARGE",
                    _ => "IO",
                };
                Failure::new(Cause::Failed, code, format!("Cannot use {path}: {error}."))
            })
        }))
    }
}

fn entry(path: &Path, metadata: &Metadata) -> Entry {
    let modified = metadata
        .modified()
        .ok()
        .and_then(|it| it.duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default();
    let name = path.file_name().unwrap_or_default().display().to_string();
    Entry {
        name,
        is_folder: metadata.is_dir(),
        size: metadata.len(),
        modified_ns: modified.as_nanos() as u64,
    }
}

impl Host for Sandbox {
    fn resolve(&mut self, token: String, path: String) -> Result<Result<String, Failure>> {
        self.in_workspace(&token, &path, |real| Ok(real.display().to_string()))
    }

    fn inspect(&mut self, token: String, path: String) -> Result<Result<Option<Entry>, Failure>> {
        self.in_workspace(&token, &path, |real| {
            real.try_exists()?.then(|| Ok(entry(&real, &real.metadata()?))).transpose()
        })
    }

    fn list_entries(&mut self, token: String, path: String) -> Result<Result<Vec<Entry>, Failure>> {
        self.in_workspace(&token, &path, |real| {
            let known = fs::read_dir(real)?
                .flatten()
                .filter_map(|it| Some((it.path(), it.metadata().ok()?)));
            let mut entries: Vec<_> = known
                .filter(|(_, it)| !it.is_symlink())
                .map(|(path, it)| entry(&path, &it))
                .collect();
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(entries)
        })
    }

    fn read(
        &mut self,
        token: String,
        path: String,
        max_bytes: u64,
    ) -> Result<Result<Vec<u8>, Failure>> {
        let max_bytes = max_bytes.min(self.code.runtime.limits.memory_bytes as u64);
        self.in_workspace(&token, &path, |real| match real.metadata()? {
            it if !it.is_file() => Err(io::Error::other("it is no regular file")),
            it if it.len() > max_bytes => Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("it has {} bytes, and the limit is {max_bytes}", it.len()),
            )),
            _ => fs::read(real),
        })
    }

    fn write(
        &mut self,
        token: String,
        path: String,
        content: Vec<u8>,
    ) -> Result<Result<(), Failure>> {
        self.in_workspace(&token, &path, |real| {
            let (folder, rights) =
                (real.parent().unwrap_or(&real), real.metadata().ok().map(|it| it.permissions()));
            if rights.as_ref().is_some_and(fs::Permissions::readonly) {
                return Err(io::Error::other("it is read-only"));
            }
            fs::create_dir_all(folder)?;
            // Unlike the usual temporary file, this has the rights of any new one.
            let mut draft =
                tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            rights.map(|rights| draft.as_file().set_permissions(rights)).transpose()?;
            draft.write_all(&content)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&real).map(drop)?)
        })
    }
}
