//! What a node may ask of the program that runs it.

use futures::future::LocalBoxFuture;
use serde_json::Value;

use super::Stop;
use crate::Fault;

pub const TOOLS: &str = "dsh.tools.execute";
pub const AGENTS: &str = "dsh.subagents.start";
pub const MODEL: &str = "dsh.llm.stream";
pub const WORKFLOWS: &str = "dagWorkflowEngine.invoke";

type Answer<'a, T> = LocalBoxFuture<'a, Result<T, Stop>>;

pub struct Prompt {
    pub text: String,
    pub system: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
}

pub struct Child<'a> {
    pub template_id: &'a str,
    pub revision: u32,
    /// Among the children of this attempt. The same index finds the same run.
    pub index: usize,
    pub inputs: Value,
}

/// Lent to one attempt of one node.
pub trait Services {
    fn tool<'a>(&'a self, name: &'a str, arguments: Value) -> Answer<'a, Value>;

    /// Gives the agent's id and the blocks of its last message.
    fn agent<'a>(
        &'a self,
        label: &'a str,
        prompt: String,
        max_depth: Option<u32>,
    ) -> Answer<'a, (String, Vec<Value>)>;

    fn model(&self, prompt: Prompt) -> Answer<'_, String>;

    /// Gives the run's id and its outputs.
    fn child<'a>(&'a self, child: Child<'a>) -> Answer<'a, (String, Value)>;

    fn progress(&self, done: usize, total: Option<usize>);
}

/// The services, each behind the capability that a kind must have declared for it.
#[derive(Clone, Copy)]
pub struct Granted<'a> {
    pub(crate) services: &'a dyn Services,
    pub(crate) capabilities: &'static [&'static str],
}

impl<'a> Granted<'a> {
    fn with(self, capability: &str) -> Result<&'a dyn Services, Fault> {
        let denied = || {
            Fault::new(
                "CAPABILITY_DENIED",
                format!("This kind of node has not declared {capability}."),
            )
        };
        self.capabilities.contains(&capability).then_some(self.services).ok_or_else(denied)
    }

    pub async fn tool(self, name: &str, arguments: Value) -> Result<Value, Stop> {
        self.with(TOOLS)?.tool(name, arguments).await
    }

    pub async fn agent(
        self,
        label: &str,
        prompt: String,
        max_depth: Option<u32>,
    ) -> Result<(String, Vec<Value>), Stop> {
        self.with(AGENTS)?.agent(label, prompt, max_depth).await
    }

    pub async fn model(self, prompt: Prompt) -> Result<String, Stop> {
        self.with(MODEL)?.model(prompt).await
    }

    pub async fn child(self, child: Child<'_>) -> Result<(String, Value), Stop> {
        self.with(WORKFLOWS)?.child(child).await
    }

    pub fn progress(self, done: usize, total: Option<usize>) {
        self.services.progress(done, total);
    }
}
