//! Each node by itself: its kind, its configuration and what follows from them.

use std::rc::Rc;

use serde_json::{Value, json};

use super::{Plan, World, user_schema};
use crate::diagnostic::{Place, listed};
use crate::kinds::{Action, ERROR, Kind, Registry, Role, Setup, record};
use crate::template::{DEFAULT_LIMITS, Node, OnError, Requirement, Spec};
use crate::{Diagnostic, Schema};

/// What is known of a node. Its schemas are open where nothing is.
pub struct Shape<'a> {
    pub place: Place,
    pub kind: Option<&'a Kind>,
    pub action: Option<Action>,
    pub ports: Vec<&'static str>,
    pub input_schema: Schema,
    pub output_schema: Schema,
    pub expected: Option<Schema>,
    pub needs: Vec<Requirement>,
    pub tools: Vec<String>,
    pub children: Vec<Rc<Plan>>,
}

impl Shape<'_> {
    pub fn is(&self, role: Role) -> bool {
        self.kind.is_some_and(|kind| kind.role == role)
    }
}

pub fn shapes<'a>(
    spec: &Spec,
    template_id: &str,
    workflow_inputs: &Schema,
    registry: &'a Registry,
    world: &dyn World,
    found: &mut Vec<Diagnostic>,
) -> Vec<Shape<'a>> {
    let open = Schema::new(json!({}));
    let max_depth = world.ceilings().map(|it| spec.policies.in_force(it).subworkflow_max_depth);
    let max_depth = max_depth
        .or(spec.policies.subworkflow_max_depth)
        .unwrap_or(DEFAULT_LIMITS.subworkflow_max_depth);
    let shape = |(index, node): (usize, &Node)| {
        let (place, kind) =
            (Place::node(index, &node.id), registry.kinds.iter().find(|it| it.uses == node.uses));
        let expected = node
            .expects
            .schema
            .as_ref()
            .map(|it| user_schema(it, &place.inside("/expects/schema"), found));
        let mut setup = Setup {
            world,
            registry,
            template_id,
            input_schema: kind.map_or(&open, |it| &it.input_schema).clone(),
            output_schema: kind.map_or(&open, |it| &it.output_schema).clone(),
            needs: Vec::new(),
            tools: Vec::new(),
            children: Vec::new(),
            place: place.inside("/with"),
            found,
        };
        let action = kind.and_then(|kind| configure(kind, node, &mut setup));
        match kind.map(|kind| kind.role) {
            Some(Role::Start) => setup.output_schema = workflow_inputs.clone(),
            Some(Role::End) => {
                setup.output_schema =
                    record(node.inputs.keys().map(|key| (key, json!({}))).collect(), &[])
            }
            Some(Role::Step) => {}
            None => {
                let known = listed(registry.kinds.iter().map(|it| it.uses));
                let message =
                    format!("There is no node type {:?}. Use one of: {known}.", node.uses);
                setup.found.push(place.inside("/uses").error("UNKNOWN_NODE_TYPE", message));
            }
        }
        if let Some(depth) =
            setup.children.iter().map(|it| it.depth + 1).find(|depth| *depth > max_depth)
        {
            let message = format!(
                "Workflows are nested {depth} deep here, and subworkflowMaxDepth is {max_depth}."
            );
            setup.refuse::<()>("/templateId", "SUBWORKFLOW_TOO_DEEP", message);
        }
        let ports = kind.iter().flat_map(|kind| kind.ports).copied();
        let ports = ports.chain((node.policy.on_error == OnError::Port).then_some(ERROR)).collect();
        let Setup { input_schema, output_schema, needs, tools, children, .. } = setup;
        Shape {
            place,
            kind,
            action,
            ports,
            input_schema,
            output_schema,
            expected,
            needs,
            tools,
            children,
        }
    };
    spec.nodes.iter().enumerate().map(shape).collect()
}

fn configure(kind: &Kind, node: &Node, setup: &mut Setup) -> Option<Action> {
    kind.capabilities.iter().for_each(|capability| setup.need("capability", capability));
    let with = Value::from(node.with.clone());
    let problems = kind.config_schema.problems(&with);
    for (pointer, message) in &problems {
        setup.refuse::<()>(pointer, "NODE_CONFIG_INVALID", message);
    }
    problems.is_empty().then(|| (kind.configure)(&with, setup)).flatten()
}
