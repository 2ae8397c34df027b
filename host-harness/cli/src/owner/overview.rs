//! What people are told about a home's plugins.

use super::catalogue::{Entry, State};
use super::harness::Harness;
use super::web::bundle;
use super::{build, log};
use crate::protocol::{Check, Listed};

impl Harness {
    pub fn list(&self) -> Vec<Listed> {
        let listed = |entry: &Entry| {
            let (plugin, credentials) = (entry.plugin(), &self.runtime.credentials);
            let manifest = plugin.map(|plugin| plugin.manifest());
            Listed {
                name: entry.name.clone(),
                version: entry.version.clone(),
                summary: manifest.map(|it| it.summary.clone()).unwrap_or_default(),
                is_built_in: entry.built_in().is_some(),
                is_enabled: !matches!(entry.state, State::Off),
                problem: entry.problem(),
                client: plugin.and_then(|_| bundle::entry(&entry.name)),
                page: manifest.and_then(|it| it.page.as_ref()).map(|_| entry.sha256.clone()),
                tools: plugin.iter().flat_map(|it| it.tools()).map(|it| it.name.clone()).collect(),
                grants: plugin.map(|it| it.grants().describe(credentials)).unwrap_or_default(),
            }
        };
        self.entries().iter().map(listed).collect()
    }

    /// A plugin's own check of what it depends on.
    pub async fn health(&self, name: &str) -> Vec<Check> {
        let Some(plugin) = self.plugin(name) else { return Vec::new() };
        let mut checks = match plugin.check().await {
            Ok(found) => {
                found.into_iter().map(|it| Check { ok: it.ok, message: it.message }).collect()
            }
            Err(error) => vec![Check { ok: false, message: format!("{error:#}") }],
        };
        checks.extend(self.ignored_settings(name).into_iter().map(|key| Check {
            ok: false,
            message: format!("it has no setting {key}; drop the stored value with `dsh-wasm config unset {name}.{key}`"),
        }));
        checks
    }

    pub async fn doctor(&self) -> Vec<Check> {
        let (home, log) = (self.runtime.home.root(), log::path(&self.runtime.home));
        let message =
            format!("dsh-wasm {}, home {}, log {}", build(), home.display(), log.display());
        let mut checks = vec![Check { ok: true, message }];
        for Listed { name, version, problem, tools, grants, .. } in
            self.list().into_iter().filter(|it| it.is_enabled)
        {
            if let Some(message) = problem {
                checks.push(Check { ok: false, message });
                continue;
            }
            let facts = [format!("version {version}, {} tools", tools.len())];
            let facts = facts.into_iter().chain(grants.iter().map(ToString::to_string));
            let found =
                facts.map(|message| Check { ok: true, message }).chain(self.health(&name).await);
            checks
                .extend(found.map(|it| Check { message: format!("{name}: {}", it.message), ..it }));
        }
        checks
    }
}
