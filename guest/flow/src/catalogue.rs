//! What a template can be made of, for one owner.

use std::cell::OnceCell;
use std::rc::Rc;

use dsh_wasm_sdk::{ListedTool, Principal, Result};
use flow_engine::document::{self, Document};
use flow_engine::kinds::Kind;
use flow_engine::template::{Limits, Requirement};
use flow_engine::{Compiled, Diagnostic, Object, Plan, Schema, World, compile};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::library::Library;
use crate::refusal;

pub struct Catalogue<'a> {
    library: &'a Library,
    /// Without them, any tool and any policy passes. So a run opens whatever has changed since its start.
    tools: Option<Vec<(ListedTool, OnceCell<Schema>)>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing<'a> {
    nodes: &'a [Kind],
    script_runtimes: Vec<&'static str>,
    tools: Vec<Tool>,
    tools_total: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tool {
    name: String,
    description: String,
    input_schema: Object,
}

#[derive(Serialize, JsonSchema)]
pub struct Validation {
    pub diagnostics: Vec<Diagnostic>,
    /// What `spec.requires` must list.
    requires: Vec<Requirement>,
}

impl<'a> Catalogue<'a> {
    pub async fn of(library: &'a Library, owner: &Principal) -> Result<Self> {
        let tools = owner.tools().await?.into_iter().map(|tool| (tool, OnceCell::new()));
        Ok(Self { library, tools: Some(tools.collect()) })
    }

    pub fn unchecked(library: &'a Library) -> Self {
        Self { library, tools: None }
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.iter().flatten().any(|(tool, _)| tool.name == name)
    }

    /// Also of a template that cannot be read without loss.
    pub fn validate(&self, text: &str) -> Result<Validation> {
        let Document { value, mut losses } = document::read(text).map_err(refusal::unreadable)?;
        let Compiled { diagnostics, needs, .. } = self.compile(&value);
        losses.extend(diagnostics);
        Ok(Validation { diagnostics: losses, requires: needs })
    }

    pub fn compile(&self, template: &Value) -> Compiled {
        compile(template, &self.library.registry, self)
    }

    /// `query` and `limit` choose among the tools.
    pub fn list(&self, query: Option<&str>, limit: usize) -> Listing<'a> {
        let (registry, query) = (&self.library.registry, query.unwrap_or_default().to_lowercase());
        let tools = self.tools.iter().flatten().map(|(tool, _)| tool);
        let tools = tools.filter(|it| {
            [&it.name, &it.description].iter().any(|it| it.to_lowercase().contains(&query))
        });
        let listed = tools.clone().take(limit).map(|tool| Tool {
            name: tool.name.clone(),
            description: tool.description.clone(),
            input_schema: serde_json::from_str(&tool.input_schema).unwrap_or_default(),
        });
        let script_runtimes = registry.runtimes.keys().copied().collect();
        Listing {
            nodes: &registry.kinds,
            script_runtimes,
            tools: listed.collect(),
            tools_total: tools.count(),
        }
    }
}

impl World for Catalogue<'_> {
    fn tool(&self, name: &str) -> Option<Schema> {
        let Some(tools) = &self.tools else { return Some(Schema::new(json!({}))) };
        let (tool, schema) = tools.iter().find(|(tool, _)| tool.name == name)?;
        Some(
            schema
                .get_or_init(|| {
                    Schema::new(serde_json::from_str(&tool.input_schema).unwrap_or_default())
                })
                .clone(),
        )
    }

    fn agent_tool(&self) -> String {
        self.library.settings().agent_tool.clone()
    }

    fn published(&self, id: &str, revision: u32) -> Option<Rc<Plan>> {
        self.library.plan(id, revision).ok()
    }

    fn ceilings(&self) -> Option<Limits> {
        self.tools.as_ref().map(|_| self.library.settings().ceilings())
    }
}
