//! A template that has compiled. It never changes, and any number of runs share it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::bindings::Bindings;
use super::graph::Graph;
use super::nodes::Shape;
use crate::kinds::{Action, Granted, Repeat, Role, Services, Working};
use crate::template::{Metadata, Policies, Policy, Spec};
use crate::{Schema, document, json, schema};

pub struct Plan {
    pub id: String,
    pub name: String,
    pub semantic_hash: String,
    pub input_schema: Schema,
    pub steps: Vec<Step>,
    pub policies: Policies,
    /// These three cover the workflows below it too. The highest that any states.
    pub peak_policies: Policies,
    pub tools: BTreeSet<String>,
    pub depth: u64,
    pub(crate) output_schema: Schema,
    pub(crate) outputs: Bindings,
    pub(crate) graph: Graph,
}

/// A node, ready to run.
pub struct Step {
    pub id: String,
    pub action: Action,
    /// Of what decides its output from its inputs.
    pub(crate) definition_hash: String,
    pub(crate) role: Role,
    pub(crate) repeat: Repeat,
    pub(crate) policy: Policy,
    pub(crate) inputs: Bindings,
    pub(crate) output_schemas: Vec<Schema>,
    pub(crate) max_bytes: Option<u64>,
    capabilities: &'static [&'static str],
}

pub(super) struct Parts<'a> {
    pub document: &'a Value,
    pub metadata: Metadata,
    pub spec: Spec,
    pub input_schema: Schema,
    pub output_schema: Schema,
    pub shapes: Vec<Shape<'a>>,
    pub inputs: Vec<Bindings>,
    pub outputs: Bindings,
    pub graph: Graph,
}

impl Plan {
    pub(super) fn assemble(parts: Parts) -> Option<Self> {
        let Parts {
            document,
            metadata,
            spec,
            input_schema,
            output_schema,
            shapes,
            inputs,
            outputs,
            graph,
        } = parts;
        let children = || shapes.iter().flat_map(|shape| &shape.children);
        let tools = shapes
            .iter()
            .flat_map(|it| &it.tools)
            .chain(children().flat_map(|it| &it.tools))
            .cloned()
            .collect();
        let depth = children().map(|child| child.depth + 1).max().unwrap_or(0);
        let peak_policies = children()
            .fold(spec.policies, |peak, child| peak.combine(child.peak_policies, Option::max));
        let steps =
            spec.nodes.into_iter().zip(shapes).zip(inputs).map(|((node, shape), inputs)| {
                let kind = shape.kind?;
                // The other kinds' outputs fit their schemas by construction.
                let is_checked = matches!(shape.action, Some(Action::Call(_)));
                Some(Step {
                    id: node.id,
                    action: shape.action?,
                    definition_hash: json::hash(&json!([node.uses, node.with])),
                    role: kind.role,
                    repeat: if node.policy.idempotent && kind.repeat == Repeat::Unsafe {
                        Repeat::Safe
                    } else {
                        kind.repeat
                    },
                    policy: node.policy,
                    inputs,
                    output_schemas: is_checked
                        .then_some(shape.output_schema)
                        .into_iter()
                        .chain(shape.expected)
                        .collect(),
                    max_bytes: node.expects.max_bytes,
                    capabilities: kind.capabilities,
                })
            });
        Some(Self {
            id: metadata.id,
            name: metadata.name,
            semantic_hash: document::semantic_hash(document),
            steps: steps.collect::<Option<_>>()?,
            policies: spec.policies,
            input_schema,
            peak_policies,
            tools,
            depth,
            output_schema,
            outputs,
            graph,
        })
    }

    pub fn index_of(&self, node_id: &str) -> Option<usize> {
        self.graph.indexes.get(node_id).copied()
    }

    /// A schema of its outputs that has only their names and types, so that it can stand inside another.
    pub(crate) fn outline(&self) -> Value {
        let typed =
            |name: &String| match schema::types(&self.output_schema.json()["properties"][name]) {
                types if types.is_empty() => json!({}),
                types => json!({"type": types}),
            };
        let properties: Value = self.outputs.iter().map(|(name, _)| (name, typed(name))).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}

impl Step {
    /// Carries out a [`crate::run::Call`].
    pub fn call<'a>(&self, inputs: Value, services: &'a dyn Services) -> Option<Working<'a>> {
        let Action::Call(work) = &self.action else { return None };
        Some(work(inputs, Granted { services, capabilities: self.capabilities }))
    }
}
