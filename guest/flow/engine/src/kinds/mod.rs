//! What kinds of node there are. A kind is data and one function, and knows nothing of runs.

mod children;
mod control;
mod outside;
mod services;

use std::collections::BTreeMap;

use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::services::{Child, Granted, Prompt, Services};
use crate::diagnostic::Place;
use crate::template::Requirement;
use crate::{Diagnostic, Fault, Plan, Schema, World, expr};

pub const SUCCESS: &str = "success";
pub const ERROR: &str = "error";

/// The node kinds and script runtimes that templates may name.
pub struct Registry {
    pub kinds: Vec<Kind>,
    pub runtimes: BTreeMap<&'static str, Runtime>,
}

pub type Runtime = fn(&str) -> Result<Box<dyn Script>, String>;

pub trait Script {
    fn run(&self, input: &Value, max_operations: u64) -> Result<Value, Fault>;

    /// Those of its result, where the source fixes them.
    fn keys(&self) -> Option<Vec<String>>;
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            kinds: [control::kinds(), outside::kinds(), children::kinds()]
                .into_iter()
                .flatten()
                .collect(),
            runtimes: [(expr::LANGUAGE, expr::compile as Runtime)].into(),
        }
    }
}

type Configure = Box<dyn Fn(&Value, &mut Setup) -> Option<Action>>;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kind {
    pub uses: &'static str,
    pub description: &'static str,
    #[schemars(with = "crate::Object")]
    pub config_schema: Schema,
    #[schemars(with = "crate::Object")]
    pub input_schema: Schema,
    #[schemars(with = "crate::Object")]
    pub output_schema: Schema,
    /// Where there are several, each must be wired.
    pub ports: &'static [&'static str],
    /// Each is a requirement of the kind `capability`. Its configuration may add others.
    pub capabilities: &'static [&'static str],
    pub repeat: Repeat,
    pub role: Role,
    #[serde(skip)]
    pub(crate) configure: Configure,
}

/// What may be done when its work was cut off.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Repeat {
    Safe,
    /// It finds the work that it began.
    Reattach,
    Unsafe,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Its inputs are the workflow's.
    Start,
    Step,
    End,
}

impl Kind {
    /// A step with one port, any inputs and any output, whose `with` is a `C`.
    pub fn new<C: DeserializeOwned + JsonSchema + 'static>(
        uses: &'static str,
        description: &'static str,
        configure: fn(C, &mut Setup) -> Option<Action>,
    ) -> Self {
        Self {
            uses,
            description,
            config_schema: Schema::of::<C>(),
            input_schema: Schema::new(json!({"type": "object"})),
            output_schema: Schema::new(json!({"type": "object"})),
            ports: &[SUCCESS],
            capabilities: &[],
            repeat: Repeat::Safe,
            role: Role::Step,
            configure: Box::new(move |with, setup| match C::deserialize(with) {
                Ok(config) => configure(config, setup),
                Err(error) => setup.refuse("", "NODE_CONFIG_INVALID", error.to_string()),
            }),
        }
    }
}

/// An object with these properties and no others.
pub fn record(properties: Value, required: &[&str]) -> Schema {
    Schema::new(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

/// What a kind learns from a node's configuration, and tells the compiler.
pub struct Setup<'a> {
    pub world: &'a dyn World,
    pub registry: &'a Registry,
    pub template_id: &'a str,
    pub input_schema: Schema,
    pub output_schema: Schema,
    pub needs: Vec<Requirement>,
    /// The tools that it calls, and the workflows that it starts.
    pub tools: Vec<String>,
    pub children: Vec<std::rc::Rc<Plan>>,
    pub(crate) place: Place,
    pub(crate) found: &'a mut Vec<Diagnostic>,
}

impl Setup<'_> {
    pub fn need(&mut self, kind: &str, uses: &str) {
        self.needs.push(Requirement { kind: kind.into(), uses: uses.into() });
    }

    /// `pointer` leads into `with`.
    pub fn refuse<T>(
        &mut self,
        pointer: &str,
        code: &'static str,
        message: impl Into<String>,
    ) -> Option<T> {
        self.found.push(self.place.inside(pointer).error(code, message));
        None
    }
}

pub type Working<'a> = LocalBoxFuture<'a, Result<Done, Stop>>;
type Evaluate = dyn Fn(Value) -> Result<Done, Fault>;
type Work = dyn for<'a> Fn(Value, Granted<'a>) -> Working<'a>;

/// How a node gets from its inputs to its output.
pub enum Action {
    /// At once, and with no effect.
    Pure(Box<Evaluate>),
    /// The function takes what has arrived.
    Wait(Awaited, fn(Value) -> Done),
    /// Through the world outside, and only after its start is on disk.
    Call(Box<Work>),
}

impl Action {
    pub fn call<C: 'static>(
        config: C,
        work: for<'a> fn(std::rc::Rc<C>, Value, Granted<'a>) -> Working<'a>,
    ) -> Self {
        let config = std::rc::Rc::new(config);
        Self::Call(Box::new(move |inputs, services| work(config.clone(), inputs, services)))
    }
}

pub enum Awaited {
    Delay(u64),
    Signal(String),
    /// A person's. `{approved, token}` arrives.
    Decision {
        action: String,
        reason: String,
    },
}

pub struct Done {
    pub port: &'static str,
    pub output: Value,
}

impl From<Value> for Done {
    fn from(output: Value) -> Self {
        Self { port: SUCCESS, output }
    }
}

/// Why a call has no output.
#[derive(Debug)]
pub enum Stop {
    Failed(Fault),
    /// It was cut off, and may have had its effect.
    Unknown(String),
    /// Whom the run acts for is not there. Nothing was done.
    OwnerAbsent,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}
