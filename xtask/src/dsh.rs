//! Installs two real DSH hosts, one of each generation, with the Node 22 and pnpm that they need.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{comfyui, npm, root, run, target, works};

pub const OLD: &str = "0.1.0-rc.8";
pub const NEW: &str = "0.2.1-rc.2";

fn folder() -> PathBuf {
    target().join("dsh")
}

/// The `dsh` program of this version.
pub fn host(version: &str) -> PathBuf {
    folder().join(format!("dsh-{version}"))
}

pub fn node() -> PathBuf {
    let [conda, npm] =
        ["node/bin/node", "tools/node_modules/.bin/node"].map(|it| folder().join(it));
    if conda.exists() { conda } else { npm }
}

/// Does nothing if they are installed already. It uses ComfyUI's Python.
pub fn install() -> Result<()> {
    let (folder, sources) = (folder(), root().join("xtask/dsh"));
    if host(NEW).exists() {
        return Ok(());
    }
    eprintln!(
        "Installing DSH {OLD} from npm and {NEW} from PyPI into {}. It takes 1 GB.",
        folder.display()
    );
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let [node, tools, old, wheel, new] =
        ["node", "tools", "old", "wheel", "new"].map(|it| folder.join(it));
    let mut packages = npm("", &["install", "--silent", "--no-audit", "--no-fund", "pnpm@10"]);
    if works("micromamba") {
        run(Command::new("micromamba")
            .args(["create", "-y", "-q", "-c", "conda-forge", "nodejs=22", "-p"])
            .arg(&node))?;
    } else {
        packages.arg("node@22");
    }
    run(packages.arg("--prefix").arg(&tools))?;

    // The launchers find everything from their own place, so the folder can be moved.
    let launcher = |name: &Path, command: &str| {
        let path = r#"here=$(dirname "$0"); export PATH="$here/node/bin:$here/tools/node_modules/.bin:$PATH""#;
        fs::write(name, format!("#!/bin/sh\n{path}\nexec {command} \"$@\"\n"))?;
        run(Command::new("chmod").arg("+x").arg(name))
    };
    launcher(&folder.join("pnpm"), "pnpm")?;
    fs::create_dir(&old)?;
    fs::copy(sources.join("package.json"), old.join("package.json"))?;
    run(Command::new(folder.join("pnpm"))
        .args(["install", "--silent", "--config.node-linker=hoisted"])
        .current_dir(&old))?;
    launcher(&host(OLD), r#"node "$here/old/node_modules/@deepseek-ai/dsh/lib/bin.js""#)?;

    let release = format!("deepseek-harness-runtime-bin=={}", NEW.replace("-rc.", "rc"));
    run(comfyui::python()
        .args(["-m", "pip", "install", "--quiet", "--no-deps", &release, "--target"])
        .arg(&wheel))?;
    run(comfyui::python().arg(sources.join("unpack.py")).arg(&wheel).arg(&new))?;
    fs::remove_dir_all(wheel)?;
    launcher(&host(NEW), r#"node "$here/new/runtime-bootstrap.mjs""#)
}
