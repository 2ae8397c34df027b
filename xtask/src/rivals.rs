//! Installs the rivals that the benchmarks run, each by its name from its own registry.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{comfyui, dsh, npm, python, root, run, target};

pub const NPM: &str = "comfyui-mcp@0.52.203";
pub const PYPI: [&str; 2] = ["comfy-mcp==0.10.0", "comfy-cli==1.23.0"];

/// Without these they update themselves and report their use.
const QUIET: &str = "DO_NOT_TRACK=1 COMFY_NO_TELEMETRY=1 COMFY_NO_UPDATE_CHECK=1 COMFY_CLI_NO_REMOTE_REFRESH=1 \
    COMFY_KNOWLEDGE_DISABLE=1 COMFY_NO_WATCH=1 COMFYUI_MCP_AUTO_UPDATE_DISABLE=1 COMFYUI_MCP_AUTOUPDATE=0 \
    COMFYUI_MCP_PANEL_AUTOINSTALL=0 COMFY_WHERE=local";

#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Npm,
    Pypi,
}

fn folder() -> PathBuf {
    target().join("rivals")
}

/// Does nothing if they are installed already.
pub fn install() -> Result<()> {
    if !folder().join("temporal").exists() {
        python::pip(&["temporalio", "jupyter_server", "websocket-client"])?;
        run(Command::new("micromamba")
            .args(["create", "-y", "-q", "-c", "conda-forge", "temporalio-cli", "-p"])
            .arg(folder().join("temporal")))?;
    }
    if folder().join("py/bin/comfy-mcp").exists() {
        return Ok(());
    }
    let flags = ["install", "--silent", "--ignore-scripts", "--omit=optional", NPM, "--prefix"];
    run(npm("", &flags).arg(folder().join("npm")))?;
    run(comfyui::python().args(["-m", "venv"]).arg(folder().join("py")))?;
    run(Command::new(folder().join("py/bin/python"))
        .args(["-m", "pip", "install", "--quiet"])
        .args(PYPI))
}

/// It takes the rest of the arguments that `temporal.py` names.
pub fn temporal() -> Command {
    let mut command = Command::new(python::program());
    command
        .arg(root().join("xtask/rivals/temporal.py"))
        .arg(folder().join("temporal/bin/temporal"));
    command
}

pub fn jupyter() -> Command {
    let mut command = Command::new(python::program());
    command.arg(root().join("xtask/rivals/jupyter_timing.py"));
    command
}

impl Rival {
    pub const ALL: [Self; 2] = [Self::Npm, Self::Pypi];

    pub fn name(self) -> &'static str {
        if self == Self::Npm { "comfyui-mcp" } else { "comfy-mcp" }
    }

    /// Its MCP server on standard input and output.
    pub fn server(self, comfy_url: &str) -> Command {
        let mut command = self.interpreter();
        let program = if self == Self::Npm {
            "npm/node_modules/comfyui-mcp/dist/index.js"
        } else {
            "py/bin/comfy-mcp"
        };
        command
            .arg(folder().join(program))
            .env("COMFYUI_URL", comfy_url)
            .env("COMFY_LOCAL_URL", comfy_url);
        command
    }

    /// Takes a file of definitions and one with a canvas on each line, and prints the median time in ms.
    pub fn converter(self) -> Command {
        let mut command = self.interpreter();
        command.arg(root().join("xtask/rivals").join(if self == Self::Npm {
            "convert.mjs"
        } else {
            "convert.py"
        }));
        command
    }

    /// In an empty home.
    fn interpreter(self) -> Command {
        let (home, programs) = (folder().join("home"), folder().join("py/bin"));
        std::fs::create_dir_all(&home).expect("the target folder is writable");
        let mut command =
            Command::new(if self == Self::Npm { dsh::node() } else { programs.join("python") });
        command.env_clear().envs(QUIET.split_whitespace().filter_map(|it| it.split_once('=')));
        command
            .env("HOME", &home)
            .env("PATH", format!("{}:/usr/bin:/bin", programs.display()))
            .current_dir(home);
        command
    }
}
