//! What a front end and the owner say to each other: one JSON value a line.
//!
//! The front end sends [`Hello`], then any number of [`Request`]s. Each gets one final [`Reply`].

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use dsh_wasm_runtime::{Decision, Environment, Grant, Object, Progress, Want};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

/// Every later version must be able to read `build`, so that it can refuse with a reason.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Hello {
    pub build: String,
    /// Such as `dsh-wasm mcp (process 41)`.
    pub client: String,
    pub launch: Launch,
    /// Where the owner looks up credentials.
    pub environment: Environment,
}

/// The options that shape the owner. All of its clients must agree on them.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Launch {
    /// `--set`, by `plugin.key`.
    pub overrides: BTreeMap<String, String>,
    /// `--plugin`, as real paths.
    pub plugins: Vec<PathBuf>,
}

#[derive(Deserialize, Serialize)]
pub enum Request {
    /// Answered by a list of [`PluginInfo`].
    Plugins,
    /// Answered by a list of [`Listed`].
    List,
    /// Answered by a [`Proposal`].
    Inspect {
        file: PathBuf,
    },
    /// Answered by a [`Proposal`], if the user must agree to one.
    InspectEnabling {
        name: String,
    },
    Install {
        file: PathBuf,
        sha256: String,
    },
    Change {
        name: String,
        change: Change,
    },
    /// Has no reply: from here on the connection speaks with the DSH bridge.
    Bridge,
    /// Answered by a list of [`Setting`].
    Settings,
    Set {
        key: String,
        value: String,
    },
    Unset {
        key: String,
    },
    /// Answered by a list of [`Check`].
    Doctor,
    /// Answered by progress, then [`Called`].
    Call {
        tool: String,
        arguments: Object,
        folder: PathBuf,
        out: Option<PathBuf>,
    },
    /// Cancels the call in flight, and has no reply of its own.
    Cancel,
    /// Settles the last [`Reply::Question`], and has no reply of its own.
    Decide(Decision),
    /// Answered by the page's origin. The owner listens until the front end leaves.
    Serve {
        port: u16,
        token: String,
        workspace: Option<PathBuf>,
        folder: PathBuf,
    },
    /// Has no reply: from here on the connection speaks MCP.
    Mcp {
        workspace: Option<PathBuf>,
    },
}

#[derive(Deserialize, Serialize)]
pub enum Reply {
    Progress(Progress),
    Question(String),
    Done(Value),
    Failed { message: String, usage: bool },
}

#[derive(Deserialize, Serialize)]
pub struct PluginInfo {
    pub name: String,
    pub summary: String,
    pub tools: Vec<rmcp::model::Tool>,
    /// The setting that switches its tools.
    pub tools_setting: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub description: String,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub is_built_in: bool,
    pub is_enabled: bool,
    /// Why it is not loaded, although it is on.
    pub problem: Option<String>,
    /// The address of a built-in client's module.
    pub client: Option<String>,
    /// The version of its page for a frame, if it has one.
    pub page: Option<String>,
    pub tools: Vec<String>,
    pub grants: Vec<Grant>,
}

/// What installing a component would mean.
#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub sha256: String,
    /// The version that is installed.
    pub replaces: Option<String>,
    pub tools: Vec<String>,
    pub folder: String,
    pub has_data: bool,
    pub wants: Vec<Asked>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub want: Want,
    /// The user has not consented to it yet.
    pub is_new: bool,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(tag = "action", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Change {
    Enable,
    Disable,
    Remove {
        #[serde(default)]
        with_data: bool,
    },
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Check {
    pub ok: bool,
    pub message: String,
}

#[derive(Deserialize, Serialize)]
pub struct Called {
    pub failed: bool,
    pub text: String,
    pub structured: Option<Object>,
}

/// An error in how a command was used. It exits with 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub async fn send(writer: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(writer.write_all(&line).await?)
}

/// Reads messages. A read that is dropped half-way loses nothing.
pub struct Receiver<R> {
    pub reader: R,
    line: Vec<u8>,
}

impl<R: AsyncBufRead + Unpin> Receiver<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, line: Vec::new() }
    }

    /// `None` once the other side has gone.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let read = self.reader.read_until(b'\n', &mut self.line).await;
        let line = std::mem::take(&mut self.line);
        if read.is_err() || !line.ends_with(b"\n") {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&line)?))
    }
}
