//! Which of the caller's files a call may read, and where it may make new ones.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::Home;
use crate::grants::real_path;

#[derive(Clone, Debug)]
pub enum Workspace {
    /// Any path, because a person typed it. A relative one starts from this folder.
    Typed(PathBuf),
    /// Only files inside these folders. A relative path starts from the first that has it.
    Roots(Vec<PathBuf>),
}

impl Workspace {
    pub(crate) fn roots(&self) -> &[PathBuf] {
        match self {
            Self::Typed(folder) => std::slice::from_ref(folder),
            Self::Roots(roots) => roots,
        }
    }

    pub(crate) async fn read(&self, path: &Path, max_bytes: u64, home: &Home) -> Result<Vec<u8>> {
        let shown = path.display();
        let real = self.resolve(path)?;
        ensure!(
            !real.starts_with(home.root()),
            "{shown} is inside the harness's home, which calls cannot read. Copy it elsewhere."
        );
        let unreadable = || format!("Cannot read {shown}");
        let metadata = real.metadata().with_context(unreadable)?;
        ensure!(metadata.is_file(), "{shown} is not a regular file. Name a file.");
        let size = metadata.len();
        ensure!(size <= max_bytes, "{shown} has {size} bytes, and the limit is {max_bytes}.");
        tokio::fs::read(real).await.with_context(unreadable)
    }

    /// The real place for a new file or folder. A relative path starts from the first root.
    pub(crate) fn destination(&self, path: &Path, home: &Home) -> Result<PathBuf> {
        let (shown, roots) = (path.display(), self.roots());
        let is_inside = |real: &PathBuf| {
            matches!(self, Self::Typed(_))
                || roots.iter().filter_map(|it| real_path(it)).any(|root| real.starts_with(root))
        };
        let real = roots.first().and_then(|root| real_path(&root.join(path))).filter(is_inside);
        let real = real
            .with_context(|| format!("{shown} is not in the workspace. Name a place inside it."))?;
        ensure!(
            !real.starts_with(home.root()),
            "{shown} is inside the harness's home, which calls cannot use. Name another place."
        );
        Ok(real)
    }

    /// The real path, with links followed, so that none leads out.
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let shown = path.display();
        let roots = match self {
            Self::Typed(folder) => {
                let real = dunce::canonicalize(folder.join(path));
                return real.with_context(|| format!("Cannot open {shown}"));
            }
            Self::Roots(roots) => roots,
        };
        let roots: Vec<_> = roots.iter().filter_map(|it| dunce::canonicalize(it).ok()).collect();
        let mut candidates = roots.iter().filter_map(|it| dunce::canonicalize(it.join(path)).ok());
        if let Some(real) = candidates.find(|real| roots.iter().any(|it| real.starts_with(it))) {
            return Ok(real);
        }
        // One message for absent and outside, so that a caller learns nothing about other files.
        let roots: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
        bail!(
            "There is no file {shown} in the workspace ({}). Name one inside it.",
            roots.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[cfg(unix)]
        #[test]
        fn no_path_leaves_the_roots(
            parts in prop::collection::vec(
                prop::sample::select(&["..", ".", "root", "sub", "out", "secret", "file"][..]),
                1..6,
            ),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let base = folder.path().canonicalize().unwrap();
            let root = base.join("root");
            std::fs::create_dir_all(root.join("sub")).unwrap();
            std::fs::write(root.join("file"), "").unwrap();
            std::fs::write(base.join("secret"), "").unwrap();
            std::os::unix::fs::symlink(&base, root.join("out")).unwrap();

            let path: PathBuf = parts.iter().collect();
            let real = root.join(&path).canonicalize().ok();
            let resolved = Workspace::Roots(vec![root.clone()]).resolve(&path).ok();
            prop_assert_eq!(resolved, real.filter(|real| real.starts_with(&root)));

            let home = Home::open(&base.join("home")).unwrap();
            if let Ok(place) = Workspace::Roots(vec![root.clone()]).destination(&path, &home)
                && std::fs::create_dir_all(&place).is_ok()
            {
                prop_assert!(place.canonicalize().unwrap().starts_with(&root));
            }
        }
    }
}
