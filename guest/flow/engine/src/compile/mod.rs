//! From a template to a plan, or to all that is wrong with it.

mod bindings;
mod graph;
mod nodes;
mod plan;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use self::graph::Graph;
use self::nodes::Shape;
pub use self::plan::{Plan, Step};
use crate::diagnostic::Place;
use crate::kinds::Registry;
use crate::template::{Limits, Requirement, Template};
use crate::{Diagnostic, Object, Schema, Severity};

/// What a template refers to.
pub trait World {
    /// The schema of a tool's arguments.
    fn tool(&self, name: &str) -> Option<Schema>;

    fn agent_tool(&self) -> String;

    fn published(&self, id: &str, revision: u32) -> Option<Rc<Plan>>;

    /// `None` leaves the policies unchecked.
    fn ceilings(&self) -> Option<Limits>;
}

pub struct Compiled {
    /// There is one unless a diagnostic is an error.
    pub plan: Option<Rc<Plan>>,
    /// In the order of the document's parts.
    pub diagnostics: Vec<Diagnostic>,
    /// What `spec.requires` must list.
    pub needs: Vec<Requirement>,
}

thread_local! {
    static TEMPLATE: Schema = Schema::of::<Template>();
}

pub fn compile(document: &Value, registry: &Registry, world: &dyn World) -> Compiled {
    let mut found = check_shape(document);
    let Template { metadata, spec, .. } = Template::deserialize(document).unwrap_or_default();
    let input_schema = user_schema(&spec.input_schema, &Place::at("/spec/inputSchema"), &mut found);
    let output_schema =
        user_schema(&spec.output_schema, &Place::at("/spec/outputSchema"), &mut found);
    for (name, message) in world.ceilings().into_iter().flat_map(|it| spec.policies.excesses(it)) {
        found.push(Place::at("/spec/policies").key(name).error("POLICY_EXCEEDS_CEILING", message));
    }

    let shapes = nodes::shapes(&spec, &metadata.id, &input_schema, registry, world, &mut found);
    let graph = Graph::check(&spec, &shapes, &mut found);
    let scope = bindings::Scope { graph: &graph, shapes: &shapes, input_schema: &input_schema };
    let inputs: Vec<_> = spec
        .nodes
        .iter()
        .enumerate()
        .map(|(index, node)| scope.check_inputs(index, node, &mut found))
        .collect();
    let outputs = scope.check_outputs(&spec.outputs, &output_schema, &mut found);
    let needs = check_requirements(&spec.requires, &shapes, &mut found);

    let is_valid = found.iter().all(|it| it.severity == Severity::Warning);
    let parts = plan::Parts {
        document,
        metadata,
        spec,
        input_schema,
        output_schema,
        shapes,
        inputs,
        outputs,
        graph,
    };
    Compiled {
        plan: is_valid.then(|| Plan::assemble(parts)).flatten().map(Rc::new),
        diagnostics: found,
        needs,
    }
}

fn check_shape(document: &Value) -> Vec<Diagnostic> {
    let problems =
        TEMPLATE.with(|schema| schema.problems(document)).into_iter().map(|(path, message)| {
            let index = path
                .strip_prefix("/spec/nodes/")
                .and_then(|it| it.split('/').next()?.parse::<usize>().ok());
            let node_id = index.and_then(|index| {
                document["spec"]["nodes"][index]["id"].as_str().map(String::from)
            });
            Place { node_id, path }.error("TEMPLATE_SCHEMA_INVALID", message)
        });
    problems.collect()
}

fn user_schema(written: &Object, place: &Place, found: &mut Vec<Diagnostic>) -> Schema {
    let schema = Schema::new(written.clone().into());
    let message = |defect| format!("This is no JSON Schema that stands alone: {defect}");
    found.extend(
        schema.defect().map(|defect| place.error("WORKFLOW_SCHEMA_INVALID", message(defect))),
    );
    schema
}

fn check_requirements(
    listed: &[Requirement],
    shapes: &[Shape],
    found: &mut Vec<Diagnostic>,
) -> Vec<Requirement> {
    let (declared, mut needed) = (listed.iter().collect::<BTreeSet<_>>(), BTreeSet::new());
    for shape in shapes {
        for need in &shape.needs {
            if needed.insert(need) && !declared.contains(need) {
                let message = format!("Add {} to spec.requires.", json!(need));
                found.push(shape.place.error("WORKFLOW_REQUIREMENT_UNDECLARED", message));
            }
        }
    }
    let (mut seen, is_known) = (BTreeSet::new(), shapes.iter().all(|it| it.action.is_some()));
    for (index, entry) in
        listed.iter().enumerate().filter(|(_, entry)| **entry != Requirement::default())
    {
        let place = Place::at(format!("/spec/requires/{index}"));
        if !seen.insert(entry) {
            found.push(place.error(
                "WORKFLOW_REQUIREMENT_DUPLICATE",
                format!("{} is listed twice. Keep one.", entry.uses),
            ));
        } else if entry.uses.contains('*') && !needed.contains(entry) {
            found.push(place.error(
                "TEMPLATE_SCHEMA_INVALID",
                "A requirement cannot be a wildcard. List each one.",
            ));
        } else if is_known && !needed.contains(entry) {
            found.push(place.warning(
                "WORKFLOW_REQUIREMENT_UNUSED",
                format!("No node needs {}. Remove it.", entry.uses),
            ));
        }
    }
    needed.into_iter().cloned().collect()
}
