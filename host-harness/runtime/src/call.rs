//! One tool call: what a front end brings to it and what it gets back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::bindings::dsh_wasm::plugin::principals;
use crate::bindings::exports::dsh_wasm::plugin::tools as wit;
use crate::services::Principal;
use crate::{
    Context, Decision, FollowUp, Home, Image, Location, Object, Plugin, Services, SharedFile,
    Workspace,
};

const MAX_QUESTION_BYTES: usize = 8000;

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
    /// For a front end that can ask a person.
    pub questions: Option<mpsc::UnboundedSender<Question>>,
    /// Its conversation is one of DSH's, and not the local user's.
    pub is_in_dsh: bool,
}

impl Call {
    pub fn new(context: Context, caller: Arc<dyn Caller>, cancel: CancellationToken) -> Self {
        Self {
            context,
            caller,
            cancel,
            progress: Default::default(),
            questions: None,
            is_in_dsh: false,
        }
    }
}

/// A plugin's question to a person. Dropping it says that nobody can be asked.
pub struct Question {
    pub text: String,
    answer: oneshot::Sender<Decision>,
}

impl Question {
    pub fn settle(self, decision: Decision) {
        // The plugin may have stopped waiting.
        let _ = self.answer.send(decision);
    }

    pub async fn withdrawn(&mut self) {
        self.answer.closed().await;
    }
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
    /// It failed without the plugin having answered, so it may have had its effect.
    pub is_cut_off: bool,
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
        Ok(Self { failed, is_cut_off: false, text, images, structured, follow_up })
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
    pub(crate) async fn principal(&self) -> Result<principals::Principal> {
        self.ensure_open()?;
        let (manifest, Call { context, caller, is_in_dsh, .. }) =
            (self.plugin.manifest(), &*self.call);
        ensure!(
            manifest.services() != Services::empty(),
            "The plugin's manifest asks for no service."
        );
        // Later paths are not typed by a person, so they stay inside the folder.
        let workspace = caller.workspace().await.map(|it| it.roots().to_vec()).unwrap_or_default();
        let principal = Principal {
            conversation: context.conversation.clone().filter(|_| *is_in_dsh),
            workspace,
            is_ticket_only: *is_in_dsh && context.conversation.is_none(),
        };
        self.plugin.code().runtime.issue(&manifest.name, &principal)
    }

    pub(crate) async fn approve(&self, text: &str) -> Decision {
        let manifest = self.plugin.manifest();
        let text = text[..text.floor_char_boundary(MAX_QUESTION_BYTES)]
            .replace(|it: char| it.is_control() && it != '\n', " ");
        let (answer, answered) = oneshot::channel();
        let asker = self.call.questions.as_ref().filter(|_| {
            manifest.services().contains(Services::APPROVAL) && self.ensure_open().is_ok()
        });
        if asker.is_none_or(|it| {
            it.send(Question { text: format!("{}: {text}", manifest.name), answer }).is_err()
        }) {
            return Decision::Unavailable;
        }
        self.call
            .cancel
            .run_until_cancelled(answered)
            .await
            .map_or(Decision::Cancelled, |it| it.unwrap_or(Decision::Unavailable))
    }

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
