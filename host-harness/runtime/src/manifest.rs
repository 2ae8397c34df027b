//! A plugin's description of itself, checked and parsed.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::bindings::exports::dsh_wasm::plugin::manifest as wit;
use crate::{Effects, Schema, Skill};

pub struct Manifest {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub instructions: Option<String>,
    pub tools: Vec<Tool>,
    pub skills: Vec<Skill>,
    pub route_prefix: Option<String>,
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

impl TryFrom<wit::Description> for Manifest {
    type Error = anyhow::Error;

    fn try_from(described: wit::Description) -> Result<Self> {
        check_name(&described.name, '-', 32).context("the plugin's name")?;
        if let Some(prefix) = &described.route_prefix {
            let segment = prefix.strip_prefix('/').context("the route prefix must start with /")?;
            check_name(segment, '-', 32).context("the route prefix")?;
        }
        Ok(Self {
            tools: described.tools.into_iter().map(Tool::try_from).collect::<Result<_>>()?,
            settings: Schema::parse(&described.settings_schema).context("the settings schema")?,
            name: described.name,
            version: described.version,
            summary: described.summary,
            instructions: described.instructions,
            skills: described.skills,
            route_prefix: described.route_prefix,
            capabilities: described.capabilities,
        })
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
