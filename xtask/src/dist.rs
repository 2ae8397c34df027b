//! What is shipped, for the platform that this runs on.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{BRIDGE, CLIENT, npm, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The binary with its manual, as one archive in `out`.
pub fn archive(binary: &Path, out: &Path) -> Result<PathBuf> {
    let name = format!("dsh-wasm-{VERSION}-{OS}-{ARCH}");
    let (stage, ending) = (out.join(&name), if cfg!(windows) { "zip" } else { "tar.gz" });
    for path in ["README.md", "README.zh.md", "LICENSE", "docs"]
        .map(|it| root().join(it))
        .iter()
        .chain([&binary.into()])
    {
        copy_into(path, &stage)?;
    }
    let archive = format!("{name}.{ending}");
    // Windows's own tar makes a zip. That of Git, which may come first in the PATH, does not.
    let tar = std::env::var_os("SystemRoot")
        .map_or("tar".into(), |it| Path::new(&it).join("System32/tar"));
    run(Command::new(tar).args(["-caf", &archive, &name]).current_dir(out))?;
    fs::remove_dir_all(stage)?;
    Ok(out.join(archive))
}

/// The npm package for DSH, with the binary inside. `REPOSITORY_URL` goes into its manifest.
pub fn package(binary: &Path, out: &Path) -> Result<PathBuf> {
    let stage = out.join("package");
    copy_into(&root().join(BRIDGE).join("package"), out)?;
    copy_into(&root().join("LICENSE"), &stage)?;
    copy_into(binary, &stage.join("bin"))?;
    for (package, mode, folder) in [(BRIDGE, "bridge", "lib"), (CLIENT, "dsh", "client")] {
        run(npm(package, &["run", "--silent", "build", "--", "--mode", mode])
            .env("BUNDLE_DIR", stage.join(folder)))?;
    }

    let mut manifest: Value = serde_json::from_slice(&fs::read(stage.join("package.json"))?)?;
    manifest["version"] = VERSION.into();
    manifest["os"] = json!([OS.replace("macos", "darwin").replace("windows", "win32")]);
    manifest["cpu"] = json!([ARCH.replace("x86_64", "x64").replace("aarch64", "arm64")]);
    if let Ok(url) = std::env::var("REPOSITORY_URL") {
        manifest["repository"]["url"] = url.into();
    }
    fs::write(stage.join("package.json"), format!("{manifest:#}\n"))?;

    // Unlike pnpm, npm keeps the executable bit.
    run(npm("", &["pack", "--silent"]).current_dir(&stage).stdout(Stdio::null()))?;
    let tarball = out.join(format!("dsh-wasm-dsh-bridge-{VERSION}-{OS}-{ARCH}.tgz"));
    fs::rename(stage.join(format!("dsh-wasm-dsh-bridge-{VERSION}.tgz")), &tarball)?;
    fs::remove_dir_all(stage)?;
    Ok(tarball)
}

/// A file, or a folder with all that is in it.
fn copy_into(path: &Path, folder: &Path) -> Result<()> {
    let copy = folder.join(path.file_name().context("it has no name")?);
    fs::create_dir_all(folder)?;
    if path.is_file() {
        return Ok(fs::copy(path, copy).map(drop)?);
    }
    fs::read_dir(path)?.try_for_each(|entry| copy_into(&entry?.path(), &copy))
}
