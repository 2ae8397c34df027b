//! The shape of a template, as people and agents write it.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Object;

pub const API_VERSION: &str = "dsh.workflow/v1alpha1";

// The compiler checks a document against these types' schema, and then reads what it can of it, so
// that one wrong field hides no other problem.

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields, extend("required" = ["apiVersion", "kind", "metadata", "spec"]))]
pub struct Template {
    #[serde(default, deserialize_with = "readable")]
    #[schemars(extend("const" = API_VERSION))]
    pub api_version: String,
    #[serde(default, deserialize_with = "readable")]
    #[schemars(extend("const" = "WorkflowTemplate"))]
    pub kind: String,
    #[serde(default, deserialize_with = "readable")]
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "readable")]
    pub spec: Spec,
    /// View state, which never reaches a run.
    #[serde(default, deserialize_with = "readable")]
    pub layout: Option<Object>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, extend("required" = ["id", "name"]))]
pub struct Metadata {
    #[serde(default, deserialize_with = "readable")]
    #[schemars(regex(pattern = "^[a-z][a-z0-9-]*$"), length(max = 128))]
    pub id: String,
    #[serde(default, deserialize_with = "readable")]
    pub name: String,
    #[serde(default, deserialize_with = "readable")]
    pub description: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields, extend("required" = ["inputSchema", "outputSchema", "nodes", "edges", "outputs"]))]
pub struct Spec {
    #[serde(default, deserialize_with = "each_readable")]
    pub requires: Vec<Requirement>,
    #[serde(default, deserialize_with = "readable")]
    pub input_schema: Object,
    #[serde(default, deserialize_with = "readable")]
    pub output_schema: Object,
    #[serde(default, deserialize_with = "each_readable")]
    pub nodes: Vec<Node>,
    #[serde(default, deserialize_with = "each_readable")]
    pub edges: Vec<Edge>,
    /// Bindings, by name.
    #[serde(default, deserialize_with = "readable")]
    pub outputs: Object,
    #[serde(default, deserialize_with = "readable")]
    pub policies: Policies,
}

#[derive(
    Clone, Debug, Default, Eq, Ord, PartialEq, PartialOrd, Deserialize, Serialize, JsonSchema,
)]
#[schemars(deny_unknown_fields)]
pub struct Requirement {
    pub kind: String,
    pub uses: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, extend("required" = ["id", "uses", "with", "inputs"]))]
pub struct Node {
    #[serde(default, deserialize_with = "readable")]
    #[schemars(length(min = 1, max = 128))]
    pub id: String,
    #[serde(default, deserialize_with = "readable")]
    pub uses: String,
    #[serde(default, deserialize_with = "readable")]
    pub title: Option<String>,
    #[serde(default, deserialize_with = "readable")]
    pub with: Object,
    /// Bindings, by name.
    #[serde(default, deserialize_with = "readable")]
    pub inputs: Object,
    #[serde(default, deserialize_with = "readable")]
    pub expects: Expects,
    #[serde(default, deserialize_with = "readable")]
    pub policy: Policy,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Expects {
    pub schema: Option<Object>,
    #[schemars(range(min = 1))]
    pub max_bytes: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Policy {
    #[schemars(range(min = 1))]
    pub timeout_ms: Option<u64>,
    pub retry: Option<Retry>,
    /// A second call does no harm, so one that was cut off is made again.
    #[serde(default)]
    pub idempotent: bool,
    #[serde(default)]
    pub on_error: OnError,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Retry {
    #[schemars(range(min = 1, max = 10))]
    pub max_attempts: u32,
    /// 1000 by default. It doubles.
    pub backoff_ms: Option<u64>,
    /// Only for these error codes.
    pub on: Option<Vec<String>>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Fail,
    Port,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields, extend("required" = ["id", "source", "target"]))]
pub struct Edge {
    #[serde(default, deserialize_with = "readable")]
    #[schemars(length(min = 1))]
    pub id: String,
    #[serde(default, deserialize_with = "readable")]
    pub source: String,
    #[serde(default, deserialize_with = "readable")]
    pub target: String,
    /// `success` by default.
    #[serde(default, deserialize_with = "readable")]
    pub source_port: Option<String>,
}

/// The limits that a template states.
pub type Policies = Bounds<Option<u64>>;
/// Those in force, or the highest that may be.
pub type Limits = Bounds<u64>;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Bounds<T> {
    #[schemars(extend("minimum" = 1))]
    pub max_concurrent_nodes: T,
    #[schemars(extend("minimum" = 1))]
    pub max_node_runs: T,
    #[schemars(extend("minimum" = 1))]
    pub max_duration_ms: T,
    #[schemars(extend("minimum" = 1))]
    pub max_output_bytes: T,
    pub subworkflow_max_depth: T,
}

pub const DEFAULT_LIMITS: Limits = Bounds::of([4, 100, 3_600_000, 1 << 20, 8]);
pub const DEFAULT_CEILINGS: Limits = Bounds::of([64, 100_000, 86_400_000, 16 << 20, 8]);

impl<T: Copy> Bounds<T> {
    pub const NAMES: [&str; 5] = [
        "maxConcurrentNodes",
        "maxNodeRuns",
        "maxDurationMs",
        "maxOutputBytes",
        "subworkflowMaxDepth",
    ];

    const fn of(
        [
            max_concurrent_nodes,
            max_node_runs,
            max_duration_ms,
            max_output_bytes,
            subworkflow_max_depth,
        ]: [T; 5],
    ) -> Self {
        Self {
            max_concurrent_nodes,
            max_node_runs,
            max_duration_ms,
            max_output_bytes,
            subworkflow_max_depth,
        }
    }

    fn values(self) -> [T; 5] {
        [
            self.max_concurrent_nodes,
            self.max_node_runs,
            self.max_duration_ms,
            self.max_output_bytes,
            self.subworkflow_max_depth,
        ]
    }

    pub fn combine<U: Copy, V: Copy>(
        self,
        other: Bounds<U>,
        with: impl Fn(T, U) -> V,
    ) -> Bounds<V> {
        Bounds::of(std::array::from_fn(|index| with(self.values()[index], other.values()[index])))
    }
}

impl Policies {
    /// What is not stated has its default, or a lower ceiling.
    pub fn in_force(self, ceilings: Limits) -> Limits {
        self.combine(DEFAULT_LIMITS, Option::unwrap_or).combine(ceilings, u64::min)
    }

    /// The name of each that is above its ceiling, with a message.
    pub fn excesses(self, ceilings: Limits) -> impl Iterator<Item = (&'static str, String)> {
        let pairs = self.combine(ceilings, |stated, ceiling| (stated, ceiling)).values();
        Self::NAMES.into_iter().zip(pairs).filter_map(|(name, (stated, ceiling))| {
            let stated = stated.filter(|stated| *stated > ceiling)?;
            Some((name, format!("{name} is {stated}, above the ceiling of {ceiling}. Lower it, or have the user raise flow.ceilings.")))
        })
    }
}

fn readable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(from)?).unwrap_or_default())
}

fn each_readable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let items: Vec<Value> = readable(from)?;
    Ok(items.into_iter().map(|item| T::deserialize(item).unwrap_or_default()).collect())
}
