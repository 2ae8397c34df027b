//! Workflow templates, their compiler and their scheduler. Nothing here reads a clock, a file or a
//! socket.
//!
//! [`document::read`] gives a template, [`compile`] makes a [`Plan`] of it, and a [`run::Run`] of
//! that plan takes inputs and gives commands. What a node does is in [`kinds`].

mod binding;
mod compile;
mod diagnostic;
pub mod diff;
pub mod document;
pub mod expr;
pub mod json;
pub mod kinds;
pub mod run;
mod schema;
pub mod template;

pub use compile::{Compiled, Plan, Step, World, compile};
pub use diagnostic::{Diagnostic, Severity};
pub use schema::Schema;

pub type Object = serde_json::Map<String, serde_json::Value>;

/// Why a node or a run failed.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
pub struct Fault {
    pub code: String,
    pub message: String,
    #[serde(rename = "nodeId", default, skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), node_id: None }
    }
}
