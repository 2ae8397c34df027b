//! Which plugins a home has, and which of them run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use dsh_wasm_runtime::{Home, Manifest, Plugin, Runtime, Want};
use serde::{Deserialize, Serialize};

use super::components::{self, BUILT_IN, BuiltIn};
use super::config::HARNESS;
use super::stored::Stored;

/// Names and route prefixes of our own commands and routes, and of DSH's.
const RESERVED: &[&str] = &[
    HARNESS,
    "api",
    "assets",
    "call",
    "config",
    "doctor",
    "dsh-wasm",
    "help",
    "mcp",
    "plugin",
    "plugins",
    "serve",
    "tools",
    "verify",
    "wasm",
    "auth-api",
    "connect",
    "inspector",
    "oauth",
    "open-in-app",
];

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Registry {
    pub installed: BTreeMap<String, Consent>,
    /// Where the user has switched a plugin on or off.
    pub enabled: BTreeMap<String, bool>,
}

impl Stored for Registry {
    const NAME: &str = "plugins.json";
}

/// What the user has agreed to: this very file, with these wants.
#[derive(Deserialize, Serialize)]
pub struct Consent {
    pub sha256: String,
    pub version: String,
    pub wants: Vec<Want>,
}

impl Consent {
    pub fn file(&self, home: &Home) -> PathBuf {
        let name = self.sha256.replace(|it: char| !it.is_ascii_hexdigit(), "");
        home.private().join("plugins").join(name + ".wasm")
    }
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub version: String,
    pub sha256: String,
    pub source: Source,
    pub state: State,
}

#[derive(Clone, Copy)]
pub enum Source {
    BuiltIn(&'static BuiltIn),
    Installed,
    /// By `--plugin`.
    Named,
}

#[derive(Clone)]
pub enum State {
    Running(Plugin),
    /// It has not even been read.
    Off,
    Broken(String),
}

impl Entry {
    pub fn plugin(&self) -> Option<&Plugin> {
        if let State::Running(plugin) = &self.state { Some(plugin) } else { None }
    }

    pub fn problem(&self) -> Option<String> {
        if let State::Broken(problem) = &self.state { Some(problem.clone()) } else { None }
    }

    pub fn built_in(&self) -> Option<&'static BuiltIn> {
        if let Source::BuiltIn(built_in) = self.source { Some(built_in) } else { None }
    }
}

/// The built-in plugins, those in `named`, then the installed ones. What runs in `before` goes on.
/// An installed one that cannot be loaded leaves the others working.
pub async fn load(
    runtime: &Arc<Runtime>,
    named: &[PathBuf],
    before: &[Entry],
) -> Result<Vec<Entry>> {
    let (registry, mut entries) = (Registry::read(&runtime.home)?, Vec::new());
    let is_off = |name: &str| registry.enabled.get(name) == Some(&false);
    let running = |sha256: &str| {
        before.iter().filter(|it| it.sha256 == sha256).find_map(Entry::plugin).cloned()
    };

    for built_in @ BuiltIn { name, sha256, .. } in BUILT_IN {
        let state = match running(sha256) {
            _ if !registry.enabled.get(*name).unwrap_or(&built_in.is_default) => State::Off,
            Some(plugin) => State::Running(plugin),
            None => {
                let loaded = components::load(runtime, sha256, sha256.as_bytes()).await;
                State::Running(loaded.context("Cannot load a built-in plugin")?)
            }
        };
        let [name, version, sha256] = [*name, env!("CARGO_PKG_VERSION"), sha256].map(String::from);
        entries.push(Entry { name, version, sha256, source: Source::BuiltIn(built_in), state });
    }

    entries.extend(before.iter().filter(|it| matches!(it.source, Source::Named)).cloned());
    for file in named {
        let component = components::read(file)?;
        let sha256 = components::sha256(&component);
        let loaded = components::load(runtime, &sha256, &component).await;
        let plugin =
            loaded.and_then(|plugin| check_names(plugin.manifest(), &entries).map(|()| plugin));
        let plugin = plugin.with_context(|| format!("Cannot load {}", file.display()))?;
        let (name, version) = (plugin.manifest().name.clone(), plugin.manifest().version.clone());
        entries.push(Entry {
            name,
            version,
            sha256,
            source: Source::Named,
            state: State::Running(plugin),
        });
    }

    for (name, consent) in &registry.installed {
        let loading = async || {
            let plugin = match running(&consent.sha256) {
                Some(plugin) => plugin,
                None => load_installed(runtime, consent).await?,
            };
            check_names(plugin.manifest(), &entries).map(|()| State::Running(plugin))
        };
        let state = if is_off(name) { Ok(State::Off) } else { loading().await };
        let state = state.unwrap_or_else(|error| {
            State::Broken(format!(
                "The {name} plugin is not loaded: {error:#}. Install it again, or remove it."
            ))
        });
        let [name, version, sha256] = [name, &consent.version, &consent.sha256].map(String::clone);
        entries.push(Entry { name, version, sha256, source: Source::Installed, state });
    }
    Ok(entries)
}

pub async fn load_installed(runtime: &Arc<Runtime>, consent: &Consent) -> Result<Plugin> {
    let component = components::read(&consent.file(&runtime.home))?;
    let sha256 = components::sha256(&component);
    ensure!(sha256 == consent.sha256, "its file has changed since you consented to it");
    components::load(runtime, &sha256, &component).await
}

/// Fails if a name, a prefix, a tool or a skill of `manifest` is taken.
pub fn check_names(manifest: &Manifest, others: &[Entry]) -> Result<()> {
    let claims = |it: &Manifest| {
        let tools = it.tools.iter().map(|tool| format!("tool name {}", tool.name));
        let skills = it.skills.iter().map(|skill| format!("skill name {}", skill.name));
        let prefix = it.route_prefix.iter().map(|prefix| format!("route prefix {prefix}"));
        [format!("plugin name {}", it.name)]
            .into_iter()
            .chain(tools)
            .chain(skills)
            .chain(prefix)
            .collect::<Vec<_>>()
    };
    let by_name = |name: &str| vec![format!("plugin name {name}"), format!("route prefix /{name}")];
    let mut taken = BTreeMap::new();
    taken.extend(
        RESERVED.iter().flat_map(|name| by_name(name)).map(|claim| (claim, "the harness or DSH")),
    );
    for entry in others {
        let held = entry.plugin().map_or_else(|| by_name(&entry.name), |it| claims(it.manifest()));
        taken.extend(held.into_iter().map(|claim| (claim, entry.name.as_str())));
    }
    for claim in claims(manifest) {
        if let Some(holder) = taken.insert(claim.clone(), "this plugin itself") {
            bail!("the {claim} is taken by {holder}");
        }
    }
    Ok(())
}
