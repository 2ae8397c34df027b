//! Where components come from, and the cache of their compiled code.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use dsh_wasm_runtime::{Plugin, Runtime};
use ring::digest::{SHA256, digest};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub struct BuiltIn {
    pub name: &'static str,
    /// It is on until the user says otherwise.
    pub is_default: bool,
    /// Of its code. Only the compiler then reads that, and it never becomes resident here.
    pub sha256: &'static str,
    pub component: &'static [u8],
}

pub static BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

pub const MAX_COMPONENT_BYTES: usize = 128 << 20;
/// Older compiled files go, and are made again if they are wanted.
const MAX_COMPILED: usize = 32;

/// Tells apart binaries that must not share an owner.
pub fn build() -> String {
    let hashes: String = BUILT_IN.iter().map(|it| &it.sha256[..8]).collect();
    format!("{}+{hashes}", env!("CARGO_PKG_VERSION"))
}

pub fn sha256(component: &[u8]) -> String {
    hex::encode(digest(&SHA256, component))
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut component = Vec::new();
        let mut file = std::fs::File::open(file)?.take(MAX_COMPONENT_BYTES as u64 + 1);
        ensure!(file.read_to_end(&mut component)? <= MAX_COMPONENT_BYTES, "it is above 128 MiB");
        Ok(component)
    };
    read().with_context(|| format!("Cannot read {}", file.display()))
}

/// `source` is the component, or the SHA-256 of a built-in one.
pub async fn load(runtime: &Arc<Runtime>, sha256: &str, source: &[u8]) -> Result<Plugin> {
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

/// The child's side of [`load`].
pub fn compile_from_stdin(target: &Path) -> Result<()> {
    let mut source = Vec::new();
    std::io::stdin().read_to_end(&mut source)?;
    let built_in = BUILT_IN.iter().find(|it| it.sha256.as_bytes() == source);
    dsh_wasm_runtime::compile(built_in.map_or(&source, |it| it.component), target)?;

    let entries = std::fs::read_dir(target.parent().context("the target has no folder")?)?;
    let mut entries: Vec<_> = entries.flatten().collect();
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
    for old in entries.iter().rev().skip(MAX_COMPILED) {
        // Windows refuses to remove one that is in use.
        let _ = std::fs::remove_file(old.path());
    }
    Ok(())
}
