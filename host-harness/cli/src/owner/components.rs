//! Where components come from, and the cache of their compiled code.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use dsh_wasm_runtime::{Plugin, Runtime};
use ring::digest::{SHA256, digest};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Each with the SHA-256 of its code, so that only the compiler reads that and it never becomes
/// resident here.
pub static BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// Older compiled files go, and are made again if they are wanted.
const MAX_COMPILED: usize = 16;

/// Tells apart binaries that must not share an owner.
pub fn build() -> String {
    let hashes: String = BUILT_IN.iter().map(|(sha256, _)| &sha256[..8]).collect();
    format!("{}+{hashes}", env!("CARGO_PKG_VERSION"))
}

/// The built-in plugins, then those in `files`.
pub async fn load(runtime: &Arc<Runtime>, files: &[PathBuf]) -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for (sha256, _) in BUILT_IN {
        plugins.push(
            load_one(runtime, sha256, sha256.as_bytes())
                .await
                .context("Cannot load a built-in plugin")?,
        );
    }
    for file in files {
        let loaded = async {
            let component = std::fs::read(file)?;
            load_one(runtime, &hex::encode(digest(&SHA256, &component)), &component).await
        };
        plugins.push(loaded.await.with_context(|| format!("Cannot load {}", file.display()))?);
    }
    Ok(plugins)
}

/// `source` is the component, or the SHA-256 of a built-in one.
async fn load_one(runtime: &Arc<Runtime>, sha256: &str, source: &[u8]) -> Result<Plugin> {
    // A compiled file that is absent and one that is damaged have the same cure.
    if let Ok(plugin) = runtime.load(sha256).await {
        return Ok(plugin);
    }
    let mut child = Command::new(std::env::current_exe()?)
        .arg("__compile")
        .arg(runtime.compiled_path(sha256))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    child.stdin.take().context("the input is piped")?.write_all(source).await?;
    let output = child.wait_with_output().await?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("the compiler was killed")
    );
    runtime.load(sha256).await
}

/// The child's side of [`load_one`].
pub fn compile_from_stdin(target: &Path) -> Result<()> {
    let mut source = Vec::new();
    std::io::stdin().read_to_end(&mut source)?;
    let built_in = BUILT_IN.iter().find(|(sha256, _)| sha256.as_bytes() == source);
    dsh_wasm_runtime::compile(built_in.map_or(&source, |(_, component)| component), target)?;

    let entries = std::fs::read_dir(target.parent().context("the target has no folder")?)?;
    let mut entries: Vec<_> = entries.flatten().collect();
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
    for old in entries.iter().rev().skip(MAX_COMPILED) {
        // Windows refuses to remove one that is in use.
        let _ = std::fs::remove_file(old.path());
    }
    Ok(())
}
