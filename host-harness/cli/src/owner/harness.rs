//! The plugins of one home with their settings: what every kind of front end is served from.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use dsh_wasm_runtime::{Object, Plugin, Runtime, Schema, Tool};
use tokio::sync::{Mutex, watch};

use super::config::{self, ConfigFile, HARNESS, HarnessSettings, Values};
use super::copies::Cache;
use super::web::Links;
use super::{Owner, components};
use crate::protocol::{Launch, Setting, Usage};

/// Names and route prefixes of our own commands and routes, and of DSH's.
const RESERVED: &[&str] = &[
    HARNESS, "api", "assets", "call", "config", "doctor", "help", "mcp", "plugin", "plugins",
    "serve", "tools", "verify",
];

pub struct Harness {
    pub runtime: Arc<Runtime>,
    pub launch: Launch,
    pub plugins: Vec<Plugin>,
    pub cache: Cache,
    pub links: Links,
    pub own: watch::Sender<HarnessSettings>,
    own_schema: Schema,
    /// Held from reading the file until the plugins have its values.
    changing: Mutex<()>,
}

impl Harness {
    pub(super) async fn load(owner: &Owner, launch: Launch) -> Result<Arc<Self>> {
        let Owner { home, activity, credentials, .. } = owner;
        let own_schema = HarnessSettings::schema()?;
        let mut values = effective(&ConfigFile::read(home)?, &launch)?;
        let (_, own) =
            HarnessSettings::resolve(&own_schema, values.remove(HARNESS).unwrap_or_default())?;
        let runtime =
            Runtime::new(home.clone(), own.limits(), activity.clone(), credentials.clone())?;
        let plugins = components::load(&runtime, &launch.plugins).await?;
        check_names(&plugins)?;

        let (cache, links) = (Cache::new(home), Links::new(home));
        let own = watch::Sender::new(own);
        let harness = Self {
            runtime,
            launch,
            plugins,
            cache,
            links,
            own,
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

    pub fn plugin(&self, name: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.manifest().name == name)
    }

    pub fn tool(&self, name: &str) -> Result<(&Plugin, &Tool), Usage> {
        let tools = || {
            self.plugins
                .iter()
                .flat_map(|it| it.manifest().tools.iter().map(move |tool| (it, tool)))
        };
        tools().find(|(_, tool)| tool.name == name).ok_or_else(|| {
            let names: Vec<_> = tools().map(|(_, tool)| tool.name.as_str()).collect();
            Usage(format!("There is no tool {name}. The tools are {}.", names.join(", ")))
        })
    }

    /// Hands the stored settings to the plugins, which starts them the first time.
    pub async fn apply_settings(&self) -> Result<()> {
        let _changing = self.changing.lock().await;
        self.apply(&ConfigFile::read(&self.runtime.home)?).await
    }

    /// Checks, stores and applies new values of one plugin's settings.
    pub async fn change_settings(&self, name: &str, patch: Object) -> Result<()> {
        let _changing = self.changing.lock().await;
        let mut file = ConfigFile::read(&self.runtime.home)?;
        let stored = file.settings.entry(name.into()).or_default();
        // Checked alone, so that two wrong values in the file can be mended one at a time.
        let checked =
            self.resolve(name, patch.clone()).map_err(|error| Usage(format!("{error:#}")))?;
        stored.extend(checked.into_iter().filter(|(key, _)| patch.contains_key(key)));
        file.write(&self.runtime.home)?;
        self.apply(&file).await
    }

    /// The values in force of one plugin's settings. Wrong ones are shown as they stand.
    pub fn settings_of(&self, name: &str) -> Result<Object> {
        self.settings_with(name, &self.launch)
    }

    pub fn settings(&self) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        for (name, schema) in self.schemas() {
            settings.extend(self.settings_of(name)?.into_iter().map(|(key, value)| {
                Setting {
                    description: schema.json()["properties"][&key]["description"]
                        .as_str()
                        .unwrap_or_default()
                        .into(),
                    key: format!("{name}.{key}"),
                    value,
                }
            }));
        }
        Ok(settings)
    }

    /// Whether a client with these options would get just what it asks for from this harness.
    pub fn suits(&self, launch: &Launch) -> bool {
        let same = |name: &str| {
            let theirs = self.settings_with(name, launch);
            theirs.is_ok_and(|theirs| self.settings_of(name).is_ok_and(|ours| ours == theirs))
        };
        let known = |name: &String| self.schemas().any(|(known, _)| known == name);
        *launch == self.launch
            || launch.plugins == self.launch.plugins
                && config::group(launch.overrides.clone()).is_ok_and(|it| it.keys().all(known))
                && self.schemas().all(|(name, _)| same(name))
    }

    pub async fn stop(&self) {
        futures::future::join_all(self.plugins.iter().map(Plugin::stop)).await;
    }

    async fn apply(&self, file: &ConfigFile) -> Result<()> {
        let mut values = effective(file, &self.launch)?;
        let mut take = |name: &str| values.remove(name).unwrap_or_default();
        self.own.send_replace(HarnessSettings::resolve(&self.own_schema, take(HARNESS))?.1);
        for plugin in &self.plugins {
            plugin.configure(take(&plugin.manifest().name)).await;
        }
        Ok(())
    }

    pub fn schemas(&self) -> impl Iterator<Item = (&str, &Schema)> {
        let plugins =
            self.plugins.iter().map(|it| (it.manifest().name.as_str(), &it.manifest().settings));
        plugins.chain([(HARNESS, &self.own_schema)])
    }

    fn settings_with(&self, name: &str, launch: &Launch) -> Result<Object> {
        let values = effective(&ConfigFile::read(&self.runtime.home)?, launch)?
            .remove(name)
            .unwrap_or_default();
        self.resolve(name, values.clone()).or_else(|_| {
            let mut defaults = self.resolve(name, Object::new())?;
            defaults.extend(values);
            Ok(defaults)
        })
    }

    fn resolve(&self, name: &str, values: Object) -> Result<Object> {
        match self.plugin(name) {
            Some(plugin) => Ok(plugin.resolve(values)?.0),
            None => {
                ensure!(name == HARNESS, "There is no plugin {name}. See `dsh-wasm config list`.");
                Ok(HarnessSettings::resolve(&self.own_schema, values)?.0)
            }
        }
    }
}

/// The stored values with `--set` over them.
fn effective(file: &ConfigFile, launch: &Launch) -> Result<Values> {
    let mut values = file.settings.clone();
    for (name, overrides) in config::group(launch.overrides.clone())? {
        values.entry(name).or_default().extend(overrides);
    }
    Ok(values)
}

fn check_names(plugins: &[Plugin]) -> Result<()> {
    let mut taken: HashSet<_> = RESERVED
        .iter()
        .flat_map(|name| [format!("plugin name {name}"), format!("route prefix /{name}")])
        .collect();
    for manifest in plugins.iter().map(Plugin::manifest) {
        let tools = manifest.tools.iter().map(|tool| format!("tool name {}", tool.name));
        let prefix = manifest.route_prefix.iter().map(|prefix| format!("route prefix {prefix}"));
        for claim in
            [format!("plugin name {}", manifest.name)].into_iter().chain(tools).chain(prefix)
        {
            ensure!(
                !taken.contains(&claim),
                "Cannot load {}: the {claim} is taken.",
                manifest.name
            );
            taken.insert(claim);
        }
    }
    Ok(())
}
