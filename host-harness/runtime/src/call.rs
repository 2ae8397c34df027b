//! One tool call: what a front end brings to it and what it gets back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::bindings::exports::dsh_wasm::plugin::tools as wit;
use crate::{Context, FollowUp, Home, Image, Location, Object, Plugin, SharedFile, Workspace};

/// The services that a front end lends to a call.
pub trait Caller: Send + Sync {
    /// Asked only when the plugin reads or saves a file.
    fn workspace(&self) -> BoxFuture<'_, Result<Workspace>>;

    /// Makes a link to, or a copy of, a file that `plugin` serves.
    fn share<'a>(&'a self, plugin: &'a Plugin, file: SharedFile)
    -> BoxFuture<'a, Result<Location>>;

    /// Copies such a file into a folder that has been checked, and replaces nothing.
    fn save<'a>(
        &'a self,
        plugin: &'a Plugin,
        file: SharedFile,
        folder: PathBuf,
    ) -> BoxFuture<'a, Result<PathBuf>>;
}

pub struct Call {
    /// Its wait limit is cut to the tool's own time limit.
    pub context: Context,
    pub caller: Arc<dyn Caller>,
    /// Only for an explicit cancel, never for a caller that went away.
    pub cancel: CancellationToken,
    pub progress: watch::Sender<Progress>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: String,
}

#[derive(Default)]
pub struct Output {
    pub failed: bool,
    pub text: String,
    pub images: Vec<Image>,
    pub structured: Option<Object>,
    pub follow_up: Option<FollowUp>,
}

impl From<anyhow::Error> for Output {
    fn from(error: anyhow::Error) -> Self {
        Self { failed: true, text: format!("{error:#}"), ..Self::default() }
    }
}

impl TryFrom<wit::Output> for Output {
    type Error = serde_json::Error;

    fn try_from(output: wit::Output) -> Result<Self, Self::Error> {
        let wit::Output { failed, text, images, structured, follow_up } = output;
        let structured = structured.as_deref().map(serde_json::from_str).transpose()?;
        Ok(Self { failed, text, images, structured, follow_up })
    }
}

/// The `call` resource: a call while the plugin works on it.
#[derive(Clone)]
pub struct OpenCall {
    pub(crate) call: Arc<Call>,
    pub(crate) arguments: Arc<Value>,
    pub(crate) plugin: Plugin,
    /// Fires when the call has been answered. A handle that the plugin keeps then grants nothing.
    pub(crate) answered: CancellationToken,
}

impl OpenCall {
    pub(crate) async fn read_file(
        &self,
        path: &str,
        max_bytes: u64,
        home: &Home,
    ) -> Result<Vec<u8>> {
        self.workspace_for(path).await?.read(Path::new(path), max_bytes, home).await
    }

    pub(crate) async fn save_file(
        &self,
        path: &str,
        mut file: SharedFile,
        home: &Home,
    ) -> Result<PathBuf> {
        let mut folder = self.workspace_for(path).await?.destination(Path::new(path), home)?;
        if folder.extension().is_some() && !folder.is_dir() && !path.ends_with(['/', '\\']) {
            file.name = folder.file_name().unwrap_or_default().to_string_lossy().into();
            folder.pop();
        }
        self.call.caller.save(&self.plugin, file, folder).await
    }

    async fn workspace_for(&self, path: &str) -> Result<Workspace> {
        self.ensure_open()?;
        ensure!(names(&self.arguments, path), "{path} is not named in the call's arguments.");
        self.call.caller.workspace().await
    }

    pub(crate) async fn share(&self, file: SharedFile) -> Result<Location> {
        self.ensure_open()?;
        self.call.caller.share(&self.plugin, file).await
    }

    fn ensure_open(&self) -> Result<()> {
        ensure!(!self.answered.is_cancelled(), "The call has already been answered.");
        Ok(())
    }
}

fn names(arguments: &Value, path: &str) -> bool {
    match arguments {
        Value::String(text) => text == path,
        Value::Array(items) => items.iter().any(|item| names(item, path)),
        Value::Object(fields) => fields.values().any(|field| names(field, path)),
        _ => false,
    }
}
