//! The Set and Get nodes of KJNodes and Easy-Use: a getter yields what feeds the setter of its name.

use rustc_hash::FxHashMap;

use crate::canvas::model::{Model, Node, Role};
use crate::canvas::resolve::{At, Resolver};

/// The two packs' nodes pair only with their own kind.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Family {
    KjNodes,
    EasyUse,
}

pub fn role(class_type: &str) -> Option<Role<'static>> {
    Some(match class_type {
        "SetNode" => Role::Setter(Family::KjNodes),
        "GetNode" => Role::Getter(Family::KjNodes),
        "easy setNode" => Role::Setter(Family::EasyUse),
        "easy getNode" => Role::Getter(Family::EasyUse),
        _ => return None,
    })
}

/// The positions of the setters, by graph, family and name.
pub struct Setters<'m>(FxHashMap<(usize, Family, &'m str), Vec<usize>>);

fn name<'m>(node: &'m Node) -> Option<&'m str> {
    node.first_value()?.as_str().filter(|name| !name.is_empty())
}

impl<'m> Setters<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut setters = FxHashMap::<_, Vec<_>>::default();
        for (index, graph) in model.graphs.iter().enumerate() {
            for (position, node) in graph.nodes.iter().enumerate() {
                if let (Role::Setter(family), Some(name)) = (node.role, name(node)) {
                    setters.entry((index, family, name)).or_default().push(position);
                }
            }
        }
        Self(setters)
    }

    /// The first setter in the getter's own graph. KJNodes then looks in the graphs around it, and
    /// takes a setter there only if it is the only one.
    pub fn find(&self, resolver: &Resolver<'m, '_>, getter: At) -> Result<Option<At>, String> {
        let node = resolver.node(getter);
        let Role::Getter(family) = node.role else { return Ok(None) };
        let name = name(node).unwrap_or_default();
        let within = |scope: usize| {
            let positions = self.0.get(&(resolver.scopes[scope].graph, family, name));
            positions.into_iter().flatten().map(move |&node| At { scope, node })
        };
        match (within(getter.scope).next(), family) {
            (Some(setter), _) => Ok(Some(setter)),
            (None, Family::EasyUse) => Err(format!(
                "Node {} (easy getNode) reads {name:?}, which no easy setNode in its graph sets.",
                resolver.id(getter)
            )),
            (None, Family::KjNodes) => {
                let mut outer = resolver.around(getter).flat_map(|instance| within(instance.scope));
                Ok(outer.next().filter(|_| outer.next().is_none()))
            }
        }
    }
}
