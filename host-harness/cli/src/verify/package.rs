//! The checks on a DSH plugin package. They are in `dsh-bridge/verify`, and run on Node, as it does.

use std::fs;
use std::path::{self, Path};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Findings;
use crate::args::Verify;

const FILES: [(&str, &str); 3] = [
    ("main.js", include_str!(concat!(env!("OUT_DIR"), "/verify/main.js"))),
    ("observer.js", include_str!(concat!(env!("OUT_DIR"), "/verify/observer.js"))),
    ("package.json", r#"{"type": "module"}"#),
];

pub fn verify(package: &Path, asked: &Verify, scratch: &Path) -> Result<Findings> {
    if asked.host.is_some() {
        eprintln!(
            "--host installs this package into a temporary DSH home, runs its code with all your rights, \
             and calls each of its tools with no arguments."
        );
    }
    FILES.iter().try_for_each(|(name, text)| fs::write(scratch.join(name), text))?;
    let is_path = |host: &&path::PathBuf| host.components().count() > 1;
    let host =
        asked.host.as_ref().filter(is_path).map(path::absolute).transpose()?.or(asked.host.clone());
    let patch = asked.patch.as_ref().map(path::absolute).transpose()?;
    let task = json!({"path": package, "scratch": scratch, "host": host, "patch": patch});
    let output = Command::new("node").arg(scratch.join("main.js")).arg(task.to_string()).output();
    let output =
        output.context("A DSH package is verified with Node 20.19 or later. Install it")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}
