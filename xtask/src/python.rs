//! One Python environment for the tests' peers: a real kernel, and Graphon as an oracle.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{comfyui, run, target};

const PACKAGES: &[&str] = &["ipykernel==7.4.0", "nbformat", "matplotlib", "pydantic", "jsonschema"];
/// Its other dependencies are large, and its scheduler needs none of them.
const GRAPHON: &str = "graphon==0.1.2";

pub fn program() -> PathBuf {
    target().join("python/bin/python")
}

/// Does nothing if it is installed already. It starts from ComfyUI's Python.
pub fn install() -> Result<()> {
    let done = target().join("python/installed");
    if done.exists() {
        return Ok(());
    }
    run(comfyui::python().args(["-m", "venv"]).arg(target().join("python")))?;
    pip(PACKAGES)?;
    pip(&["--no-deps", GRAPHON])?;
    Ok(std::fs::write(done, "")?)
}

pub fn pip(arguments: &[&str]) -> Result<()> {
    run(Command::new(program())
        .args(["-m", "pip", "install", "--quiet", "--no-warn-conflicts"])
        .args(arguments))
}
