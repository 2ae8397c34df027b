//! Reading, changing and applying the settings of a running harness.

use std::sync::Arc;

use anyhow::{Result, ensure};
use dsh_wasm_runtime::{Object, Plugin};
use serde_json::Value;

use super::config::{self, ConfigFile, HARNESS, HarnessSettings, Values};
use super::harness::Harness;
use super::local::Local;
use super::stored::Stored;
use crate::protocol::{Launch, Setting, Usage};

impl Harness {
    /// Hands the stored settings to the plugins, which starts them the first time.
    pub async fn apply_settings(self: &Arc<Self>) -> Result<()> {
        let _changing = self.changing.lock().await;
        self.apply(&ConfigFile::read(&self.runtime.home)?).await?;
        self.runtime.providers.local.send_replace(Some(Arc::new(Local(self.clone()))));
        Ok(())
    }

    /// Checks, stores and applies new values of one plugin's settings.
    pub async fn change_settings(&self, name: &str, patch: Object) -> Result<()> {
        let _changing = self.changing.lock().await;
        let mut file = ConfigFile::read(&self.runtime.home)?;
        self.patch(&mut file, name, patch, self.switched_off(name).await?)?;
        file.write(&self.runtime.home)?;
        self.apply(&file).await
    }

    /// Brings a setting back to its default.
    pub async fn unset(&self, name: &str, key: &str) -> Result<()> {
        let _changing = self.changing.lock().await;
        let mut file = ConfigFile::read(&self.runtime.home)?;
        let removed = file.settings.get_mut(name).and_then(|values| values.shift_remove(key));
        removed.ok_or_else(|| {
            Usage(format!("{name}.{key} is not set. See `dsh-wasm config list`."))
        })?;
        file.write(&self.runtime.home)?;
        self.apply(&file).await
    }

    /// The stored keys that this plugin does not have.
    pub fn ignored_settings(&self, name: &str) -> Vec<String> {
        let stored =
            ConfigFile::read(&self.runtime.home).ok().and_then(|mut it| it.settings.remove(name));
        let schema = self.schema_of(name);
        stored
            .into_iter()
            .flatten()
            .map(|(key, _)| key)
            .filter(|key| schema["properties"].get(key).is_none())
            .collect()
    }

    /// Stores those values of another program's settings that are new or have changed there, so
    /// that the latest change wins. Gives what is wrong with the others.
    pub async fn adopt_settings(&self, source: &str, values: Values) -> Result<Vec<String>> {
        let _changing = self.changing.lock().await;
        let mut file = ConfigFile::read(&self.runtime.home)?;
        let before = file.adopted.remove(source).unwrap_or_default();
        let (mut adopted, mut problems) = (Values::new(), Vec::new());
        for (name, values) in values {
            for (key, value) in values {
                let is_known = before.get(&name).and_then(|it| it.get(&key)) == Some(&value);
                let patch = Object::from_iter([(key, value)]);
                match if is_known {
                    Ok(())
                } else {
                    self.patch(&mut file, &name, patch.clone(), None)
                } {
                    Ok(()) => adopted.entry(name.clone()).or_default().extend(patch),
                    Err(error) => problems.push(format!("{error:#}")),
                }
            }
        }
        if adopted != before {
            file.adopted.extend((!adopted.is_empty()).then(|| (source.into(), adopted)));
            file.write(&self.runtime.home)?;
            self.apply(&file).await?;
        }
        Ok(problems)
    }

    /// The values in force of one plugin's settings. Wrong ones are shown as they stand.
    pub fn settings_of(&self, name: &str) -> Result<Object> {
        self.settings_with(name, &self.launch)
    }

    pub fn settings(&self) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        for name in self.configurable() {
            let schema = self.schema_of(&name);
            settings.extend(self.settings_of(&name)?.into_iter().map(|(key, mut value)| {
                let declared = &schema["properties"][&key];
                // An object's fields that are not set have their defaults.
                if let (Some(given), Some(defaults), Some(_)) = (
                    value.as_object_mut(),
                    declared["default"].as_object(),
                    declared.get("properties"),
                ) {
                    *given = defaults.clone().into_iter().chain(std::mem::take(given)).collect();
                }
                let description = declared["description"].as_str();
                Setting {
                    description: description.unwrap_or_default().into(),
                    key: format!("{name}.{key}"),
                    value,
                }
            }));
        }
        Ok(settings)
    }

    /// `name` is that of a running plugin, or else stands for the harness.
    pub fn schema_of(&self, name: &str) -> Value {
        self.plugin(name)
            .as_ref()
            .map_or(&self.own_schema, |it| &it.manifest().settings)
            .json()
            .clone()
    }

    /// Whether a client with these options would get just what it asks for from this harness.
    pub fn suits(&self, launch: &Launch) -> bool {
        let names = self.configurable();
        let same = |name: &String| {
            let theirs = self.settings_with(name, launch);
            theirs.is_ok_and(|theirs| self.settings_of(name).is_ok_and(|ours| ours == theirs))
        };
        let is_valid = |(name, values): (String, Object)| self.resolve(&name, values).is_ok();
        *launch == self.launch
            || launch.plugins == self.launch.plugins
                && config::group(launch.overrides.clone())
                    .is_ok_and(|it| it.into_iter().all(is_valid))
                && names.iter().all(same)
    }

    pub(super) async fn apply(&self, file: &ConfigFile) -> Result<()> {
        let mut values = file.in_force(&self.launch)?;
        let mut take = |name: &str| values.remove(name).unwrap_or_default();
        let (_, own) = HarnessSettings::resolve(&self.own_schema, take(HARNESS))?;
        for plugin in self.plugins() {
            plugin.configure(known(&plugin, take(&plugin.manifest().name))).await;
        }
        self.own.send_replace(own);
        Ok(())
    }

    pub(super) fn resolve(&self, name: &str, values: Object) -> Result<Object> {
        match self.plugin(name) {
            Some(plugin) => Ok(plugin.resolve(values)?.0),
            None => {
                ensure!(
                    name == HARNESS,
                    "There is no plugin {name} that is on. See `dsh-wasm plugin list`."
                );
                Ok(HarnessSettings::resolve(&self.own_schema, values)?.0)
            }
        }
    }

    /// It is checked alone, so that two wrong values in the file can be mended one at a time.
    fn patch(
        &self,
        file: &mut ConfigFile,
        name: &str,
        patch: Object,
        off: Option<Plugin>,
    ) -> Result<()> {
        let checked = off.map_or_else(
            || self.resolve(name, patch.clone()),
            |it| Ok(it.resolve(patch.clone())?.0),
        );
        let checked = checked.map_err(|error| Usage(format!("{error:#}")))?;
        let stored = file.settings.entry(name.into()).or_default();
        stored.extend(checked.into_iter().filter(|(key, _)| patch.contains_key(key)));
        Ok(())
    }

    fn configurable(&self) -> Vec<String> {
        let plugins = self.plugins();
        plugins.iter().map(|it| it.manifest().name.clone()).chain([HARNESS.into()]).collect()
    }

    fn settings_with(&self, name: &str, launch: &Launch) -> Result<Object> {
        let mut values = ConfigFile::read(&self.runtime.home)?.in_force(launch)?;
        let mut values = values.remove(name).unwrap_or_default();
        if let Some(plugin) = self.plugin(name) {
            values = known(&plugin, values);
        }
        self.resolve(name, values.clone()).or_else(|_| {
            let mut defaults = self.resolve(name, Object::new())?;
            defaults.extend(values);
            Ok(defaults)
        })
    }
}

/// A key that only another version of the plugin has stays stored, and is not passed on.
fn known(plugin: &Plugin, mut values: Object) -> Object {
    values.retain(|key, _| plugin.manifest().settings.json()["properties"].get(key).is_some());
    values
}
