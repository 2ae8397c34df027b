//! The fixed part of the command line. `front/derived.rs` adds each plugin's subcommands.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use dsh_wasm_runtime::Home;

use crate::protocol::Usage;

const PLUGIN_HELP: &str = "Each plugin's tools are commands too: try `dsh-wasm comfyui --help`.";

/// Sandboxed WebAssembly plugins for AI agents
#[derive(clap::Parser)]
#[command(name = "dsh-wasm", version, after_help = PLUGIN_HELP)]
pub struct Args {
    #[command(flatten)]
    pub shared: Shared,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options of every command", about = None, long_about = None)]
pub struct Shared {
    /// Where settings and data are kept [default: $DSH_HOME, else ~/.dsh]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Change a setting for this run alone
    #[arg(long, global = true, value_name = "PLUGIN.KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Also load this component for this run, granting what it asks for
    #[arg(long, global = true, value_name = "FILE")]
    pub plugin: Vec<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the page, each plugin's routes, and MCP at /mcp, on loopback
    Serve {
        /// 0 takes any free port
        #[arg(long, default_value_t = 7188)]
        port: u16,
        #[command(flatten)]
        workspace: WorkspaceArg,
    },
    /// Serve MCP on standard input and output
    Mcp {
        #[command(flatten)]
        workspace: WorkspaceArg,
    },
    /// List the tools of all plugins
    Tools {
        /// In the shape of MCP's tools/list
        #[arg(long)]
        json: bool,
    },
    /// Call one tool and print its result as JSON
    Call {
        tool: String,
        /// The arguments; @FILE reads them from a file, and - from standard input
        #[arg(default_value = "{}")]
        json: String,
        /// Save the result's files in this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Show or change settings
    #[command(subcommand)]
    Config(Config),
    /// List, install, remove or switch plugins
    #[command(subcommand)]
    Plugin(Plugins),
    /// Check a component, or any DSH plugin package
    Verify(Verify),
    /// Check this installation
    Doctor,
    #[command(name = "__bridge", hide = true)]
    Bridge,
    #[command(name = "__owner", hide = true)]
    Owner,
    #[command(name = "__compile", hide = true)]
    Compile { target: PathBuf },
    #[command(external_subcommand)]
    Tool(Vec<OsString>),
}

#[derive(clap::Args)]
pub struct WorkspaceArg {
    /// The folder whose files an MCP client may name, if it has no roots of its own
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Config {
    /// Show all settings
    List,
    /// Print one setting, named as plugin.key
    Get { key: String },
    /// Change one setting, named as plugin.key
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Bring one setting back to its default
    Unset { key: String },
}

#[derive(clap::Subcommand)]
pub enum Plugins {
    /// Show all plugins and what each can reach
    List {
        #[arg(long)]
        json: bool,
    },
    /// Show what a component asks for, then install or update it
    Install {
        file: PathBuf,
        /// Allow what it asks for, without a question
        #[arg(long, short)]
        yes: bool,
    },
    /// Remove an installed plugin, and keep its data and settings
    Remove {
        name: String,
        /// Delete its own folder in the home and its settings too
        #[arg(long)]
        with_data: bool,
    },
    /// Switch a plugin on
    Enable {
        name: String,
        /// Accept what it asks for
        #[arg(long)]
        yes: bool,
    },
    /// Switch a plugin off
    Disable { name: String },
}

#[derive(clap::Args)]
pub struct Verify {
    /// A component, or a DSH package's folder or .tgz
    pub path: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Also run the package's code, with your rights, on this DSH
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, default_missing_value = "dsh")]
    pub host: Option<PathBuf>,
    /// A DSH patch with the config that the package needs in that run
    #[arg(long, value_name = "FILE", requires = "host")]
    pub patch: Option<PathBuf>,
}

impl WorkspaceArg {
    pub fn folder(self) -> Result<Option<PathBuf>, Usage> {
        let real = |path: PathBuf| {
            let real = dunce::canonicalize(&path).ok().filter(|real| real.is_dir());
            real.ok_or_else(|| Usage(format!("--workspace {} is not a folder.", path.display())))
        };
        self.workspace.map(real).transpose()
    }
}

impl Shared {
    pub fn open_home(&self) -> Result<Home> {
        let from_environment =
            || std::env::var_os("DSH_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
        let default = || Some(std::env::home_dir()?.join(".dsh"));
        let root = self.home.clone().or_else(from_environment).or_else(default);
        Home::open(&root.context("This user has no home folder. Name one with --home.")?)
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected plugin.key=value")?;
    Ok((key.into(), value.into()))
}
