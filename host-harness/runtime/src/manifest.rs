//! A plugin's description of itself, checked and parsed.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::bindings::exports::dsh_wasm::plugin::manifest as wit;
use crate::{Effects, Object, Schema, Services, Skill, Want};

pub struct Manifest {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub instructions: Option<String>,
    pub tools: Vec<Arc<Tool>>,
    pub tools_setting: Option<String>,
    pub skills: Vec<Skill>,
    pub route_prefix: Option<String>,
    pub page: Option<String>,
    pub settings: Schema,
    pub(crate) capabilities: wit::Capabilities,
}

pub struct Tool {
    pub name: String,
    pub title: String,
    pub description: String,
    pub arguments: Schema,
    pub effects: Effects,
    pub time_limit: Duration,
}

impl Manifest {
    /// Slow, so a start leaves it to each schema's first use.
    pub fn check_schemas(&self) -> Result<()> {
        for tool in &self.tools {
            tool.arguments
                .validator()
                .with_context(|| format!("the arguments of {}", tool.name))?;
        }
        self.settings.check(self.defaults()?, "").map(drop).context("the default settings")
    }

    pub fn services(&self) -> Services {
        self.capabilities.services
    }

    pub fn defaults(&self) -> Result<Object> {
        self.settings.complete(Object::new(), &self.name)
    }
}

impl TryFrom<wit::Description> for Manifest {
    type Error = anyhow::Error;

    fn try_from(described: wit::Description) -> Result<Self> {
        check_name(&described.name, '-', 32).context("the plugin's name")?;
        if let Some(prefix) = &described.route_prefix {
            let segment = prefix.strip_prefix('/').context("the route prefix must start with /")?;
            check_name(segment, '-', 32).context("the route prefix")?;
        }
        for skill in &described.skills {
            check_name(&skill.name, '-', 64).context("a skill's name")?;
        }
        for (text, max_length) in [(&described.version, 64), (&described.summary, 400)] {
            ensure!(
                text.len() <= max_length && !text.contains(char::is_control),
                "its version and summary must each be one short line"
            );
        }
        let manifest = Self {
            page: described.page,
            tools: described
                .tools
                .into_iter()
                .map(|it| it.try_into().map(Arc::new))
                .collect::<Result<_>>()?,
            settings: Schema::parse(&described.settings_schema).context("the settings schema")?,
            name: described.name,
            version: described.version,
            summary: described.summary,
            instructions: described.instructions,
            tools_setting: described.tools_setting,
            skills: described.skills,
            route_prefix: described.route_prefix,
            capabilities: described.capabilities,
        };
        let defaults = manifest.defaults()?;
        ensure!(
            manifest.tools_setting.iter().all(|it| defaults.get(it).is_some_and(Value::is_boolean)),
            "its tools follow a setting, which must be a boolean with a default"
        );
        for want in manifest.wants(&defaults) {
            let Some(setting) = want.setting() else { continue };
            let is_port = |it: &Value| matches!(want, Want::Origin(_)) && it.is_u64();
            ensure!(
                defaults.get(setting).is_some_and(|it| it.is_string() || is_port(it)),
                "a grant follows {setting:?}, which must be one of its text settings with a default ({})",
                defaults.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
            );
        }
        Ok(manifest)
    }
}

impl TryFrom<wit::Tool> for Tool {
    type Error = anyhow::Error;

    fn try_from(tool: wit::Tool) -> Result<Self> {
        check_name(&tool.name, '_', 64).context("a tool's name")?;
        let arguments = Schema::parse(&tool.input_schema);
        Ok(Self {
            arguments: arguments.with_context(|| format!("the schema of {}", tool.name))?,
            name: tool.name,
            title: tool.title,
            description: tool.description,
            effects: tool.effects,
            time_limit: Duration::from_millis(tool.time_limit_ms),
        })
    }
}

fn check_name(name: &str, separator: char, max_length: usize) -> Result<()> {
    let allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == separator;
    ensure!(
        name.starts_with(|it: char| it.is_ascii_lowercase())
            && name.chars().all(allowed)
            && name.len() <= max_length,
        "{name:?} must be up to {max_length} lower-case letters, digits and `{separator}`, \
         starting with a letter"
    );
    Ok(())
}
