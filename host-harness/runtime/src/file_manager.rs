//! What WASI cannot do in a plugin's folders: showing one, and closing a file to other users.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::grants::DirectoryGrant;

const PAUSE: Duration = Duration::from_secs(1);

/// Without `-R`, macOS would run a folder whose name ends in `.app`.
const COMMAND: (&str, &[&str]) = match () {
    () if cfg!(windows) => ("explorer.exe", &[]),
    () if cfg!(target_os = "macos") => ("open", &["-R"]),
    () => ("xdg-open", &[]),
};

#[derive(Default)]
pub(crate) struct FileManager {
    directories: Vec<DirectoryGrant>,
    may_reveal: bool,
    last: Option<Instant>,
}

impl FileManager {
    pub fn new(directories: &[DirectoryGrant], may_reveal: bool) -> Self {
        let writable = directories.iter().filter(|directory| directory.writable);
        Self { directories: writable.cloned().collect(), may_reveal, last: None }
    }

    pub fn reveal(&mut self, path: &str) -> Result<()> {
        let folder = self
            .folder(path)
            .filter(|_| self.may_reveal)
            .context("that is not one of the plugin's folders")?;
        ensure!(self.last.is_none_or(|it| it.elapsed() > PAUSE), "a folder has just been opened");
        self.last = Some(Instant::now());
        let (program, options) = COMMAND;
        let mut command = tokio::process::Command::new(program);
        command.args(options).arg(folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map(drop).with_context(|| format!("{program} cannot be started"))
    }

    /// On Windows a file has the rights of its folder.
    pub fn keep_private(&self, path: &str) -> Result<()> {
        let file = self.inside(path).filter(|it| it.is_file());
        let _file = file.context("that is not one of the plugin's files")?;
        #[cfg(unix)]
        std::fs::set_permissions(_file, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        Ok(())
    }

    fn folder(&self, path: &str) -> Option<PathBuf> {
        self.inside(path).filter(|it| it.is_dir())
    }

    fn inside(&self, path: &str) -> Option<PathBuf> {
        self.directories.iter().find_map(|directory| {
            let inner = Path::new(path).strip_prefix(&directory.guest_path).ok()?;
            let root = dunce::canonicalize(&directory.host_path).ok()?;
            let real = dunce::canonicalize(root.join(inner)).ok()?;
            real.starts_with(root).then_some(real)
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_folders_inside_a_writable_directory_are_shown() {
        let base = tempfile::tempdir().unwrap();
        let own = base.path().canonicalize().unwrap().join("own");
        std::fs::create_dir_all(own.join("pack")).unwrap();
        std::fs::write(own.join("file.desktop"), "").unwrap();
        std::os::unix::fs::symlink("..", own.join("out")).unwrap();
        let grant = |guest_path: &str, writable| DirectoryGrant {
            guest_path: guest_path.into(),
            host_path: own.clone(),
            writable,
        };
        let manager =
            FileManager::new(&[grant("/data", true), grant("/granted/read", false)], true);
        assert_eq!(manager.folder("/data/pack"), Some(own.join("pack")));
        for path in ["/data/..", "/data/out", "/data/file.desktop", "/granted/read", "/", "pack"] {
            assert_eq!(manager.folder(path), None, "{path}");
        }
        std::fs::write(base.path().join("other"), "").unwrap();
        assert!(manager.keep_private("/data/file.desktop").is_ok());
        assert!(manager.keep_private("/data/out/other").is_err());
    }
}
