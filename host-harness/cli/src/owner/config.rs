//! Settings as stored in `config.json`, and the harness's own.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dsh_wasm_runtime::{Home, Limits, Object, Origin, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::replace_file;
use crate::protocol::Usage;

const VERSION: u32 = 1;

/// The name under which the harness's own settings stand.
pub const HARNESS: &str = "harness";

/// Values by plugin, then by key.
pub type Values = BTreeMap<String, Object>;

/// Only what the user has set. Sections of plugins that are not loaded are kept.
#[derive(Deserialize, Serialize)]
pub struct ConfigFile {
    version: u32,
    #[serde(default)]
    pub settings: Values,
}

impl ConfigFile {
    fn path(home: &Home) -> PathBuf {
        home.private().join("config.json")
    }

    pub fn read(home: &Home) -> Result<Self> {
        let path = Self::path(home);
        let read = || match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Self { version: VERSION, settings: Values::new() })
            }
            text => {
                let file: Self = serde_json::from_str(text?.trim_start_matches('\u{feff}'))?;
                ensure!(
                    file.version == VERSION,
                    "it has format {}, and this version reads format {VERSION}",
                    file.version
                );
                Ok(file)
            }
        };
        read().with_context(|| format!("Mend or remove {}, which cannot be read", path.display()))
    }

    pub fn write(&self, home: &Home) -> Result<()> {
        replace_file(&Self::path(home), (serde_json::to_string_pretty(self)? + "\n").as_bytes())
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
}

impl HarnessSettings {
    pub fn schema() -> Result<Schema> {
        let number = |default: u32, minimum: u32, maximum: u32, description: &str| json!({"type": "integer", "default": default, "minimum": minimum, "maximum": maximum, "description": description});
        let properties = json!({
            "publicUrl": {
                "type": "string",
                "default": "",
                "description": "Origin of a gateway in front of `serve`. Its Host is admitted, and links use it.",
            },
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
        if !settings.public_url.is_empty() {
            Origin::parse(&settings.public_url).context("harness.publicUrl")?;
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
