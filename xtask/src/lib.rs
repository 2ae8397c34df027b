//! What the chores and the end-to-end tests share: where things are, and a real ComfyUI.

pub mod comfyui;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's folder. It also holds everything that the chores download.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A program of the release build, which every chore uses so that wasmtime is compiled once.
pub fn binary(name: &str) -> PathBuf {
    target().join("release").join(name).with_extension(env::consts::EXE_EXTENSION)
}

/// Where components are built, by the binary's build script too.
pub fn guests() -> PathBuf {
    target().join("guests")
}

/// Runs a command with our own output, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status =
        command.status().with_context(|| format!("Cannot run {program}. Is it installed?"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
