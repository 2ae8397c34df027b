//! The plugins of one home: what every kind of front end is served from.

use std::sync::Arc;

use anyhow::Result;
use dsh_wasm_runtime::{Plugin, Runtime, Schema, Services, Tool};
use tokio::sync::{Mutex, MutexGuard, watch};

use super::Owner;
use super::catalogue::{self, Entry, State};
use super::config::{self, ConfigFile, HARNESS, HarnessSettings};
use super::copies::Cache;
use super::elicitation::Parked;
use super::stored::Stored;
use super::web::Links;
use crate::protocol::{Launch, Usage};

pub struct Harness {
    pub runtime: Arc<Runtime>,
    pub launch: Launch,
    catalogue: watch::Sender<Arc<[Entry]>>,
    pub cache: Cache,
    pub links: Links,
    pub parked: Parked,
    /// It is sent again whenever any settings or plugins may have changed.
    pub own: watch::Sender<HarnessSettings>,
    pub(super) own_schema: Schema,
    /// Held from reading one of the harness's files until the plugins follow it.
    pub(super) changing: Mutex<()>,
}

impl Harness {
    pub(super) async fn load(owner: &Owner, launch: Launch) -> Result<Arc<Self>> {
        let Owner { home, activity, credentials, .. } = owner;
        let own_schema = HarnessSettings::schema()?;
        let own = ConfigFile::read(home)?.in_force(&launch)?.remove(HARNESS).unwrap_or_default();
        let (_, own) = HarnessSettings::resolve(&own_schema, own)?;
        let runtime =
            Runtime::new(home.clone(), own.limits(), activity.clone(), credentials.clone())?;
        let entries = catalogue::load(&runtime, &launch.plugins, &[]).await?;
        let harness = Self {
            runtime,
            launch,
            catalogue: watch::Sender::new(entries.into()),
            cache: Cache::new(home),
            links: Links::new(home),
            parked: Parked::default(),
            own: watch::Sender::new(own),
            own_schema,
            changing: Mutex::default(),
        };
        for (name, overrides) in config::group(harness.launch.overrides.clone())? {
            harness
                .resolve(&name, overrides)
                .map_err(|error| Usage(format!("--set: {error:#}")))?;
        }
        Ok(Arc::new(harness))
    }

    /// Follows the registry. A plugin stops before its successor opens its files.
    pub(super) async fn reload(&self, _changing: &MutexGuard<'_, ()>) -> Result<()> {
        let before = self.entries();
        let entries = catalogue::load(&self.runtime, &[], &before).await?;
        let goes_on =
            |old: &Entry| entries.iter().any(|it| it.sha256 == old.sha256 && it.plugin().is_some());
        for plugin in before.iter().filter(|old| !goes_on(old)).filter_map(Entry::plugin) {
            plugin.stop().await;
        }
        let file = ConfigFile::read(&self.runtime.home);
        self.catalogue.send_replace(entries.into());
        self.apply(&file?).await
    }

    pub fn entries(&self) -> Arc<[Entry]> {
        self.catalogue.borrow().clone()
    }

    /// Those that run.
    pub fn plugins(&self) -> Vec<Plugin> {
        self.entries().iter().filter_map(Entry::plugin).cloned().collect()
    }

    pub fn plugin(&self, name: &str) -> Option<Plugin> {
        self.plugins().into_iter().find(|plugin| plugin.manifest().name == name)
    }

    pub fn tools(&self) -> Vec<Arc<Tool>> {
        self.plugins().iter().flat_map(Plugin::tools).cloned().collect()
    }

    pub fn tool(&self, name: &str) -> Result<(Plugin, Arc<Tool>), Usage> {
        let plugins = self.plugins();
        let tools = || plugins.iter().flat_map(|it| it.tools().iter().map(move |tool| (it, tool)));
        let (plugin, tool) = tools().find(|(_, tool)| tool.name == name).ok_or_else(|| {
            let mut manifests = plugins.iter().map(Plugin::manifest);
            if let Some(manifest) = manifests.find(|it| it.tools.iter().any(|it| it.name == name))
                && let Some(setting) = &manifest.tools_setting
            {
                return Usage(format!(
                    "{name} is switched off. Set {}.{setting} to true.",
                    manifest.name
                ));
            }
            let names: Vec<_> = tools().map(|(_, tool)| tool.name.as_str()).collect();
            let problems: String = self
                .entries()
                .iter()
                .filter_map(Entry::problem)
                .map(|it| format!(" {it}"))
                .collect();
            let entries = self.entries();
            let off: Vec<_> = entries
                .iter()
                .filter(|it| matches!(it.state, State::Off))
                .map(|it| it.name.as_str())
                .collect();
            let off = (!off.is_empty())
                .then(|| format!(" `dsh-wasm plugin enable` adds those of {}.", off.join(", ")));
            Usage(format!(
                "There is no tool {name}. The tools are {}.{}{problems}",
                names.join(", "),
                off.unwrap_or_default()
            ))
        })?;
        Ok((plugin.clone(), tool.clone()))
    }

    pub fn end_conversation(&self, conversation: &str) {
        for plugin in self.plugins() {
            let conversation = conversation.to_owned();
            tokio::spawn(async move { plugin.end_conversation(conversation).await });
        }
    }

    /// Those that call others' tools go first.
    pub async fn stop(&self) {
        let (callers, others): (Vec<_>, _) = self
            .plugins()
            .into_iter()
            .partition(|it| it.manifest().services().contains(Services::TOOLS));
        for plugins in [callers, others] {
            futures::future::join_all(plugins.iter().map(Plugin::stop)).await;
        }
    }
}
