//! Installing, removing and switching plugins while the harness runs.

use anyhow::{Context, Result, bail, ensure};
use dsh_wasm_runtime::{Plugin, Want};

use super::catalogue::{self, Consent, Entry, Registry, Source};
use super::components::{self, BUILT_IN, BuiltIn};
use super::config::ConfigFile;
use super::harness::Harness;
use super::stored::{Stored, replace_file};
use crate::protocol::{Asked, Change, Proposal, Usage};

impl Harness {
    /// What installing this component would mean. It runs with nothing granted.
    pub async fn inspect(&self, component: &[u8]) -> Result<Proposal> {
        let sha256 = components::sha256(component);
        self.propose(&self.candidate(&sha256, component).await?, sha256)
    }

    /// What switching a plugin on would mean, unless the user has agreed to that before.
    pub async fn inspect_enabling(&self, name: &str) -> Result<Option<Proposal>> {
        let is_new = !Registry::read(&self.runtime.home)?.enabled.contains_key(name);
        let Some(BuiltIn { sha256, .. }) =
            BUILT_IN.iter().find(|it| it.name == name && !it.is_default && is_new)
        else {
            return Ok(None);
        };
        self.propose(
            &components::load(&self.runtime, sha256, sha256.as_bytes()).await?,
            (*sha256).into(),
        )
        .map(Some)
    }

    /// A plugin that is off, loaded and not started, so that its settings can be checked.
    pub(super) async fn switched_off(&self, name: &str) -> Result<Option<Plugin>> {
        let entries = self.entries();
        let off =
            entries.iter().find(|it| it.name == name && matches!(it.state, catalogue::State::Off));
        let Some(Entry { sha256, .. }) = off else { return Ok(None) };
        match Registry::read(&self.runtime.home)?.installed.get(name) {
            Some(consent) => catalogue::load_installed(&self.runtime, consent).await.map(Some),
            None => components::load(&self.runtime, sha256, sha256.as_bytes()).await.map(Some),
        }
    }

    fn propose(&self, plugin: &Plugin, sha256: String) -> Result<Proposal> {
        let home = &self.runtime.home;
        let (manifest, name) = (plugin.manifest(), &plugin.manifest().name);
        let before = Registry::read(home)?.installed.remove(name);

        // People are shown the values that would be in force.
        let mut settings = manifest.defaults()?;
        settings.extend(ConfigFile::read(home)?.settings.remove(name).unwrap_or_default());
        let asked =
            manifest.wants(&settings).into_iter().zip(wants(plugin)?).map(|(want, by_default)| {
                Asked {
                    want,
                    is_new: before.as_ref().is_none_or(|it| !it.wants.contains(&by_default)),
                }
            });
        Ok(Proposal {
            name: name.clone(),
            version: manifest.version.clone(),
            summary: manifest.summary.clone(),
            tools: manifest.tools.iter().map(|tool| tool.name.clone()).collect(),
            folder: home.data(name).display().to_string(),
            has_data: home.data(name).read_dir().is_ok_and(|mut it| it.next().is_some()),
            wants: asked.collect(),
            replaces: before.map(|it| it.version),
            sha256,
        })
    }

    /// `consented` is the hash that the user was shown.
    pub async fn install(&self, component: &[u8], consented: &str) -> Result<()> {
        let (home, sha256) = (&self.runtime.home, components::sha256(component));
        ensure!(
            sha256 == consented,
            "Nothing was installed: the file has changed since you consented to it. Install it again."
        );
        let changing = self.changing.lock().await;
        let plugin = self.candidate(&sha256, component).await?;
        let (manifest, mut registry) = (plugin.manifest(), Registry::read(home)?);
        let consent = Consent { sha256, version: manifest.version.clone(), wants: wants(&plugin)? };
        let file = consent.file(home);
        replace_file(&file, component)?;
        let replaced = registry.installed.insert(manifest.name.clone(), consent);
        registry.enabled.remove(&manifest.name);
        registry.write(home)?;
        if let Some(old) = replaced.map(|it| it.file(home)).filter(|old| *old != file) {
            // It may be gone already.
            let _ = std::fs::remove_file(old);
        }
        self.reload(&changing).await
    }

    pub async fn change_plugin(&self, name: &str, change: Change) -> Result<()> {
        let (home, changing) = (&self.runtime.home, self.changing.lock().await);
        let (mut registry, entries) = (Registry::read(home)?, self.entries());
        let known =
            entries.iter().find(|it| it.name == name && !matches!(it.source, Source::Named));
        let unknown = || Usage(format!("{name} is not installed. See `dsh-wasm plugin list`."));
        let entry = known.ok_or_else(unknown)?;
        let mut removed = None;
        match change {
            Change::Enable => {
                if let Some(consent) = registry.installed.get(name) {
                    let plugin = catalogue::load_installed(&self.runtime, consent).await;
                    let checked = plugin
                        .and_then(|it| catalogue::check_names(it.manifest(), &self.others(name)));
                    checked.with_context(|| format!("{name} stays off"))?;
                }
                registry.enabled.insert(name.into(), true);
            }
            Change::Disable if matches!(entry.state, catalogue::State::Off) => {}
            Change::Disable => drop(registry.enabled.insert(name.into(), false)),
            Change::Remove { .. } if entry.built_in().is_some() => {
                bail!(Usage(format!(
                    "{name} is built in. Switch it off with `dsh-wasm plugin disable {name}`."
                )))
            }
            Change::Remove { .. } => {
                registry.enabled.remove(name);
                removed = registry.installed.remove(name);
            }
        }
        registry.write(home)?;
        self.reload(&changing).await?;

        if let Some(consent) = removed {
            // It may be gone already.
            let _ = std::fs::remove_file(consent.file(home));
        }
        if let Change::Remove { with_data: true } = change {
            let mut config = ConfigFile::read(home)?;
            config.forget(name);
            config.write(home)?;
            let folder = home.data(name);
            if folder.exists() {
                std::fs::remove_dir_all(&folder)
                    .with_context(|| format!("Cannot delete {}", folder.display()))?;
            }
        }
        Ok(())
    }

    async fn candidate(&self, sha256: &str, component: &[u8]) -> Result<Plugin> {
        let loading = async {
            let plugin = components::load(&self.runtime, sha256, component).await?;
            catalogue::check_names(plugin.manifest(), &self.others(&plugin.manifest().name))?;
            plugin.manifest().check_schemas()?;
            plugin.resolve(Default::default())?;
            anyhow::Ok(plugin)
        };
        loading.await.context("This file cannot be installed")
    }

    /// All but the installed plugin of this name.
    fn others(&self, name: &str) -> Vec<Entry> {
        let is_it = |entry: &Entry| entry.name == name && matches!(entry.source, Source::Installed);
        self.entries().iter().filter(|entry| !is_it(entry)).cloned().collect()
    }
}

fn wants(plugin: &Plugin) -> Result<Vec<Want>> {
    Ok(plugin.manifest().wants(&plugin.manifest().defaults()?))
}
