//! What the DSH bridge and the owner say to each other: one JSON value a line.
//!
//! Arguments and results stay JSON text, because JavaScript would round their integers.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_wasm_runtime::{
    self as runtime, Cause, Effects, Environment, ModelRequest, Object, Output,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::owner::catalogue::Entry;
use crate::owner::config::Values;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// 0 wants no answer.
    pub id: u64,
    pub asked: Asked,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "method", rename_all = "camelCase")]
pub enum Asked {
    Call(Call),
    Cancel {
        call: u64,
    },
    EndConversation {
        conversation: String,
    },
    /// These replace the earlier ones.
    Credentials {
        values: Environment,
    },
    Adopt {
        source: String,
        settings: Values,
    },
    /// Listens on loopback for as long as the bridge stays.
    Serve,
    Doctor,
    /// These replace the earlier ones.
    Conversations {
        open: Vec<Conversation>,
    },
    /// To a [`Told::Want`].
    Reply {
        to: u64,
        piece: Piece,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<PathBuf>,
    pub is_top_level: bool,
}

/// What a plugin wants of DSH.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "service", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Wanted {
    Tools {
        conversation: String,
    },
    Call {
        conversation: String,
        call_id: String,
        tool: String,
        arguments: String,
    },
    Models,
    /// Answered by its provider and model, each piece of text, and `null`.
    Model {
        request: ModelRequest,
    },
    Approval {
        conversation: String,
        call_id: Option<String>,
        tool: String,
        question: String,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Piece {
    Part { json: String },
    Last { json: String },
    Failure { cause: Cause, code: String, message: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    pub tool: String,
    pub arguments: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<PathBuf>,
    /// That of DSH's page, for links. Without it files come as local copies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Told {
    /// First, and after each change.
    State {
        state: State,
    },
    Answer {
        id: u64,
        value: Value,
    },
    Failure {
        id: u64,
        message: String,
    },
    Want {
        id: u64,
        wanted: Wanted,
    },
    Withdraw {
        id: u64,
    },
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct State {
    plugins: Vec<Offer>,
    problems: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Offer {
    name: String,
    is_built_in: bool,
    instructions: Option<String>,
    tools: Vec<OfferedTool>,
    skills: Vec<Skill>,
    route_prefix: Option<String>,
    /// The credentials that its grants name.
    variables: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfferedTool {
    plugin: String,
    name: String,
    description: String,
    schema: Object,
    is_read_only: bool,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
struct Skill {
    name: String,
    description: String,
    body: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Called {
    failed: bool,
    is_cut_off: bool,
    text: String,
    images: Vec<Image>,
    structured: Option<String>,
    follow_up: Option<FollowUp>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Image {
    mime_type: String,
    /// In base64.
    data: String,
}

#[derive(Serialize, JsonSchema)]
struct FollowUp {
    label: String,
    wait: ToolCall,
    cancel: ToolCall,
}

#[derive(Serialize, JsonSchema)]
struct ToolCall {
    tool: String,
    arguments: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Served {
    pub port: u16,
    pub token: String,
}

impl State {
    pub fn of(entries: &[Entry]) -> Self {
        let problems = entries.iter().filter_map(Entry::problem).collect();
        Self { plugins: entries.iter().filter_map(Offer::of).collect(), problems }
    }
}

impl Offer {
    fn of(entry: &Entry) -> Option<Self> {
        let (plugin, manifest) = (entry.plugin()?, entry.plugin()?.manifest());
        let tools = plugin.tools().iter().map(|tool| OfferedTool {
            plugin: entry.name.clone(),
            name: tool.name.clone(),
            description: tool.description.clone(),
            schema: tool.arguments.json().as_object().cloned().unwrap_or_default(),
            is_read_only: tool.effects.contains(Effects::READ_ONLY),
        });
        let skills = manifest.skills.iter().cloned();
        Some(Self {
            name: entry.name.clone(),
            is_built_in: entry.built_in().is_some(),
            instructions: manifest.instructions.clone(),
            tools: tools.collect(),
            skills: skills
                .map(|runtime::Skill { name, description, body }| Skill { name, description, body })
                .collect(),
            route_prefix: manifest.route_prefix.clone(),
            variables: plugin.grants().variables(),
        })
    }
}

impl From<Output> for Called {
    fn from(Output { failed, is_cut_off, text, images, structured, follow_up }: Output) -> Self {
        let image = |it: runtime::Image| Image {
            mime_type: it.mime_type,
            data: BASE64_STANDARD.encode(it.data),
        };
        let call = |runtime::ToolCall { tool, arguments }| ToolCall { tool, arguments };
        Self {
            failed,
            is_cut_off,
            text,
            images: images.into_iter().map(image).collect(),
            structured: structured.map(|it| Value::from(it).to_string()),
            follow_up: follow_up.map(|it| FollowUp {
                label: it.label,
                wait: call(it.wait),
                cancel: call(it.cancel),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_of_the_bridges_messages_is_current() {
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct Answers {
            call: Called,
            adopt: Vec<String>,
            serve: Served,
            doctor: Vec<crate::protocol::Check>,
        }
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct Messages {
            request: Request,
            told: Told,
            answers: Answers,
            lent: (runtime::ListedModel, runtime::Decision),
        }
        xtask::assert_schema_is_current::<Messages>("host-harness/dsh-bridge/src/schema.json");
    }
}
