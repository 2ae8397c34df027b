//! Settings as stored in `config.json`, and the harness's own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use dsh_wasm_runtime::services::Endpoint;
use dsh_wasm_runtime::{Limits, Object, Origin, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::stored::Stored;
use crate::protocol::{Launch, Usage};

/// The name under which the harness's own settings stand.
pub const HARNESS: &str = "harness";

/// Values by plugin, then by key.
pub type Values = BTreeMap<String, Object>;

/// Only what the user has set. Sections of plugins that are not loaded are kept.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ConfigFile {
    pub settings: Values,
    /// What was last taken over from each of DSH's files.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub adopted: BTreeMap<String, Values>,
}

impl Stored for ConfigFile {
    const NAME: &str = "config.json";
}

impl ConfigFile {
    /// The stored values with `--set` over them.
    pub fn in_force(&self, launch: &Launch) -> Result<Values> {
        let mut values = self.settings.clone();
        for (name, overrides) in group(launch.overrides.clone())? {
            values.entry(name).or_default().extend(overrides);
        }
        Ok(values)
    }

    pub fn forget(&mut self, plugin: &str) {
        for values in self.adopted.values_mut().chain([&mut self.settings]) {
            values.remove(plugin);
        }
    }
}

/// Groups `plugin.key` and value pairs by plugin.
pub fn group(assignments: impl IntoIterator<Item = (String, String)>) -> Result<Values> {
    let mut values = Values::new();
    for (name, value) in assignments {
        let unnamed = || {
            Usage(format!(
                "Name a setting as plugin.key, not {name:?}. See `dsh-wasm config list`."
            ))
        };
        let (plugin, key) = name.split_once('.').ok_or_else(unnamed)?;
        values.entry(plugin.into()).or_default().insert(key.into(), value.into());
    }
    Ok(values)
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HarnessSettings {
    public_url: String,
    #[serde(rename = "cacheMiB")]
    cache_mib: u64,
    #[serde(rename = "memoryMiB")]
    memory_mib: usize,
    runaway_seconds: u64,
    #[serde(flatten)]
    pub endpoint: Endpoint,
}

impl HarnessSettings {
    pub fn schema() -> Result<Schema> {
        let number = |default: u32, minimum: u32, maximum: u32, description: &str| json!({"type": "integer", "default": default, "minimum": minimum, "maximum": maximum, "description": description});
        let text = |default: &str, description: &str| json!({"type": "string", "default": default, "description": description});
        let properties = json!({
            "publicUrl": text("", "Origin of a gateway in front of `serve`. Its Host is admitted, and links use it."),
            "modelUrl": text("", "An OpenAI-compatible endpoint for plugins outside DSH, such as http://127.0.0.1:11434/v1."),
            "model": text("", "The model that it is asked for."),
            "modelKeyEnv": text("DSH_WASM_MODEL_KEY", "The environment variable with its key."),
            "cacheMiB": number(1024, 1, 1 << 20, "Room for local copies of results. The oldest go first."),
            "memoryMiB": number(1024, 32, 4096, "Memory cap of each plugin, from the next start of the harness."),
            "runawaySeconds": number(30, 1, 600, "How long a plugin may run without yielding, from the next start of the harness."),
        });
        Schema::parse(
            &json!({"type": "object", "additionalProperties": false, "properties": properties})
                .to_string(),
        )
    }

    /// The checked values with their defaults, as JSON and typed.
    pub fn resolve(schema: &Schema, values: Object) -> Result<(Object, Self)> {
        let values = schema.complete(values, HARNESS)?;
        let settings: Self = serde_json::from_value(values.clone().into())?;
        for (key, url) in
            [("publicUrl", &settings.public_url), ("modelUrl", &settings.endpoint.url)]
        {
            (!url.is_empty())
                .then(|| Origin::parse(url))
                .transpose()
                .with_context(|| format!("{HARNESS}.{key}"))?;
        }
        Ok((values, settings))
    }

    pub fn public_origin(&self) -> Option<Origin> {
        Origin::parse(&self.public_url).ok()
    }

    pub fn cache_bytes(&self) -> u64 {
        self.cache_mib << 20
    }

    pub fn limits(&self) -> Limits {
        Limits {
            memory_bytes: self.memory_mib << 20,
            runaway: Duration::from_secs(self.runaway_seconds),
        }
    }
}
