//! Installs the real CodeBuddy CLI for the tests. It is proprietary, and never shipped.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{npm, python, root, run, target};

const PACKAGE: &str = "@tencent-ai/codebuddy-code@2.192.0";
/// Without these it reports telemetry and looks for updates.
const SWITCHES: &[&str] = &[
    "DISABLE_TELEMETRY",
    "DISABLE_GALILEO",
    "DISABLE_AUTOUPDATER",
    "CODEBUDDY_REMOTE_CONFIG_DISABLED",
    "CODEBUDDY_SKIP_BUILTIN_MARKETPLACE",
    "CODEBUDDY_DISABLE_PLUGIN_INSTALLS",
    "CODEBUDDY_DISABLE_REMOTE_CONTROL",
    "CODEBUDDY_SANDBOX_CLOUD_AUDIT_DISABLED",
    "CODEBUDDY_DISABLE_TRACE_COLLECTOR",
    "CODEBUDDY_DISABLE_AUTO_MEMORY",
];

/// It runs the CLI with no network but the model in `$HOME/.codebuddy/models.json`.
pub fn launcher() -> PathBuf {
    target().join("codebuddy/codebuddy")
}

pub fn install() -> Result<()> {
    let folder = target().join("codebuddy");
    let program = folder.join("node_modules/.bin/codebuddy");
    if !program.exists() {
        let install =
            ["install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", PACKAGE];
        run(npm("", &install).arg("--prefix").arg(&folder))?;
    }
    let words = [python::program(), root().join("tests/peers/walled.py"), program];
    let words = words.map(|it| format!("'{}'", it.display())).join(" ");
    fs::write(
        launcher(),
        format!("#!/bin/sh\nexport {}=1\nexec {words} \"$@\"\n", SWITCHES.join("=1 ")),
    )?;
    run(Command::new("chmod").arg("+x").arg(launcher()))
}
