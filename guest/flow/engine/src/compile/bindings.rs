//! Whether each binding can have a value, and one of the right type.

use serde_json::Value;

use super::graph::Graph;
use super::nodes::Shape;
use crate::binding::{Binding, Key, Source};
use crate::diagnostic::{Place, listed};
use crate::kinds::{ERROR, Role};
use crate::schema::{self, part, property_names};
use crate::template::Node;
use crate::{Diagnostic, Object, Schema, json};

pub type Bindings = Vec<(String, Binding)>;

pub struct Scope<'a> {
    pub graph: &'a Graph,
    pub shapes: &'a [Shape<'a>],
    pub input_schema: &'a Schema,
}

/// Where a binding stands.
struct Target<'a> {
    /// `None` for the workflow's outputs.
    node: Option<usize>,
    place: Place,
    schema: &'a Value,
    /// Another choice follows.
    has_fallback: bool,
}

impl Scope<'_> {
    pub fn check_inputs(&self, index: usize, node: &Node, found: &mut Vec<Diagnostic>) -> Bindings {
        let Shape { place, input_schema, .. } = &self.shapes[index];
        self.check_all(Some(index), &node.inputs, &place.inside("/inputs"), input_schema, found)
    }

    pub fn check_outputs(
        &self,
        written: &Object,
        schema: &Schema,
        found: &mut Vec<Diagnostic>,
    ) -> Bindings {
        self.check_all(None, written, &Place::at("/spec/outputs"), schema, found)
    }

    fn check_all(
        &self,
        node: Option<usize>,
        written: &Object,
        all: &Place,
        schema: &Schema,
        found: &mut Vec<Diagnostic>,
    ) -> Bindings {
        let required = json::parts(&schema.json()["required"]).filter_map(Value::as_str);
        for name in required.filter(|name| !written.contains_key(*name)) {
            found.push(all.key(name).error("REQUIRED_BINDING_MISSING", format!("Bind {name}.")));
        }
        let (mut bindings, mut literals) = (Vec::new(), Object::new());
        for (name, written) in written {
            let (place, wanted) = (all.key(name), part(schema.json(), &Key::Name(name.clone())));
            if wanted.is_none() {
                let message = format!(
                    "{name} is not taken here. These are: {}.",
                    listed(property_names(schema.json()))
                );
                found.push(place.error("UNKNOWN_TARGET_BINDING", message));
            }
            match Binding::parse(written) {
                Ok(binding) => {
                    literals.extend(written.get("literal").map(|it| (name.clone(), it.clone())));
                    self.check(
                        &binding,
                        &Target {
                            node,
                            place,
                            schema: wanted.unwrap_or(&Value::Null),
                            has_fallback: false,
                        },
                        found,
                    );
                    bindings.push((name.clone(), binding));
                }
                Err(message) if node.is_some() => {
                    found.push(place.error("TEMPLATE_SCHEMA_INVALID", message))
                }
                Err(message) => found.push(place.error("WORKFLOW_OUTPUT_BINDING_INVALID", message)),
            }
        }
        let problems =
            if literals.is_empty() { Vec::new() } else { schema.problems(&literals.into()) };
        for (pointer, message) in problems.into_iter().filter(|(pointer, _)| !pointer.is_empty()) {
            let (name, inner) =
                pointer.split_at(pointer[1..].find('/').map_or(pointer.len(), |at| at + 1));
            found.push(
                all.inside(&format!("{name}/literal{inner}"))
                    .error("BINDING_LITERAL_INVALID", message),
            );
        }
        bindings
    }

    fn check(&self, binding: &Binding, target: &Target, found: &mut Vec<Diagnostic>) {
        let place = &target.place;
        let given = match binding {
            Binding::FirstOf(choices) => {
                return choices.iter().enumerate().for_each(|(index, choice)| {
                    // Branches merge so, and whether they cover all cases shows only in a run.
                    let target = Target {
                        place: place.inside(&format!("/firstOf/{index}")),
                        has_fallback: true,
                        ..*target
                    };
                    self.check(choice, &target, found);
                });
            }
            Binding::Literal(_) | Binding::Input(..)
                if target.node.is_none() && !target.has_fallback =>
            {
                Err(place.error(
                    "WORKFLOW_OUTPUT_BINDING_INVALID",
                    "A workflow's output must be bound to an end node's output.",
                ))
            }
            Binding::Literal(_) => Ok(Vec::new()),
            Binding::Input(name, _) => self.input(name, place).map(|schema| vec![schema]),
            Binding::Output(source, default) => {
                self.output(source, target).map(|(node, schemas)| {
                    let certain =
                        target.node.map_or(&self.graph.always, |it| &self.graph.certain[it]);
                    if default.is_none() && !target.has_fallback && !certain[node] {
                        let message = format!(
                            "{} may be skipped. Add a default, or use firstOf.",
                            source.node
                        );
                        found.push(place.warning("BINDING_MAY_BE_SKIPPED", message));
                    }
                    schemas
                })
            }
        };
        match given.map(|schemas| {
            schemas.into_iter().find(|it| !schema::may_share_a_type(it, target.schema))
        }) {
            Err(problem) => found.push(problem),
            Ok(Some(given)) => {
                let [given, wanted] =
                    [given, target.schema].map(|it| schema::types(it).join(" or "));
                found.push(place.error(
                    "BINDING_TYPE_MISMATCH",
                    format!("This gives {given} where {wanted} is needed. Convert it in a script."),
                ));
            }
            Ok(None) => {}
        }
    }

    /// A schema that lists inputs is taken to list all, unless it says that there may be others.
    fn input(&self, name: &str, place: &Place) -> Result<&Value, Diagnostic> {
        let schema = self.input_schema.json();
        let is_listed = schema["properties"].get(name).is_some()
            || json::parts(&schema["required"]).any(|it| it == name);
        let is_open = schema.get("properties").is_none()
            || ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"]
                .iter()
                .any(|it| schema.get(it).is_some());
        part(schema, &Key::Name(name.into())).filter(|_| is_listed || is_open).ok_or_else(|| {
            let message = format!(
                "The workflow has no input {name}. Its inputs are: {}.",
                listed(property_names(schema))
            );
            place.error("UNKNOWN_WORKFLOW_INPUT", message)
        })
    }

    /// The node, and what its definition and its `expects` each say of the part.
    fn output(
        &self,
        Source { node: id, path }: &Source,
        target: &Target,
    ) -> Result<(usize, Vec<&Value>), Diagnostic> {
        let error = |code, message: String| target.place.error(code, message);
        let node =
            *self.graph.indexes.get(id).ok_or_else(|| {
                error("UNKNOWN_BINDING_NODE", format!("There is no node {id:?}."))
            })?;
        let shape = &self.shapes[node];
        match target.node.map(|it| &self.graph.ancestors[it]) {
            None if shape.kind.is_some() && !shape.is(Role::End) => {
                return Err(error(
                    "WORKFLOW_OUTPUT_SOURCE_NOT_END",
                    format!("{id} is no end node. Pass the value through one."),
                ));
            }
            Some(Some(ancestors)) if !ancestors[node] => {
                return Err(error(
                    "BINDING_NOT_UPSTREAM",
                    format!("No edges lead here from {id}. Wire them, or bind to an earlier node."),
                ));
            }
            _ => {}
        }
        if shape.ports.contains(&ERROR)
            && matches!(path.first(), Some(Key::Name(name)) if name == ERROR)
        {
            return Ok((node, Vec::new()));
        }
        let follow = |schema| {
            path.iter().enumerate().try_fold(schema, |schema, (at, key)| {
                part(schema, key).ok_or_else(|| {
                    let message = format!(
                        "The output of {id} has nothing at step {} of this path. It has there: {}.",
                        at + 1,
                        listed(property_names(schema))
                    );
                    error("BINDING_OUTPUT_PATH_INVALID", message)
                })
            })
        };
        let schemas = [&shape.output_schema].into_iter().chain(&shape.expected).map(Schema::json);
        Ok((node, schemas.map(follow).collect::<Result<_, _>>()?))
    }
}
