//! Expands subgraphs and answers the one question that conversion and analysis share: what feeds this input?

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::model::{Mode, Model, Node, Role, Source, Widget, fits};
use super::{MAX_DEPTH, MAX_NODES};
use crate::packs::Setters;

/// For all inputs of a canvas together. Real ones need a few each.
const MAX_STEPS: usize = 20 * MAX_NODES + 1_000_000;

/// One use of a graph: the root, or an instance with all the instances around it.
pub struct Scope {
    pub graph: usize,
    /// Such as `12:7:`.
    pub prefix: String,
    pub instance: Option<At>,
}

/// A node in a scope.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct At {
    pub scope: usize,
    pub node: usize,
}

pub enum Feed<'m, 'a> {
    Output(At, usize),
    /// The value of an instance's widget, or of a primitive.
    Widget(At, &'m Widget<'a>),
    Nothing,
}

pub struct Resolver<'m, 'a> {
    pub model: &'m Model<'a>,
    pub scopes: Vec<Scope>,
    inner: FxHashMap<At, usize>,
    setters: Setters<'m>,
    steps_left: Cell<usize>,
}

enum Step {
    Input(At, usize),
    Source(usize, Option<Source>),
    Output(At, usize),
}

impl<'m, 'a> Resolver<'m, 'a> {
    pub fn new(model: &'m Model<'a>) -> Result<Self, String> {
        let mut scopes = vec![Scope { graph: 0, prefix: String::new(), instance: None }];
        let (mut inner, mut depths, mut count) = (FxHashMap::default(), vec![0], 0);
        let mut scope = 0;
        while let Some(Scope { graph, .. }) = scopes.get(scope) {
            let nodes = &model.graphs[*graph].nodes;
            count += nodes.len();
            if count > MAX_NODES {
                return Err(format!(
                    "The canvas has more than {MAX_NODES} nodes once its subgraphs are expanded. Split it."
                ));
            }
            for (index, node) in nodes.iter().enumerate() {
                // Only at the root does an instance's mode keep its nodes out of the prompt.
                let Role::Instance(graph) = node.role else { continue };
                if scope > 0 || node.mode == Mode::Active {
                    let at = At { scope, node: index };
                    inner.insert(at, scopes.len());
                    depths.push(depths[scope] + 1);
                    scopes.push(Scope {
                        graph,
                        prefix: format!("{}{}:", scopes[scope].prefix, node.id),
                        instance: Some(at),
                    });
                }
            }
            if depths[scope] > MAX_DEPTH {
                return Err(super::too_deep());
            }
            scope += 1;
        }
        Ok(Self {
            model,
            scopes,
            inner,
            setters: Setters::new(model),
            steps_left: MAX_STEPS.into(),
        })
    }

    pub fn node(&self, at: At) -> &'m Node<'a> {
        &self.model.graphs[self.scopes[at.scope].graph].nodes[at.node]
    }

    /// Its id in the prompt.
    pub fn id(&self, at: At) -> String {
        [self.scopes[at.scope].prefix.as_str(), &self.node(at).id].concat()
    }

    /// Every node of every scope.
    pub fn nodes(&self) -> impl Iterator<Item = At> {
        let counts = self.scopes.iter().map(|scope| self.model.graphs[scope.graph].nodes.len());
        counts.enumerate().flat_map(|(scope, count)| (0..count).map(move |node| At { scope, node }))
    }

    /// The instances around a node, innermost first.
    pub fn around(&self, at: At) -> impl Iterator<Item = At> {
        std::iter::successors(self.scopes[at.scope].instance, |at| self.scopes[at.scope].instance)
    }

    pub fn feed(&self, consumer: At, slot: usize) -> Result<Feed<'m, 'a>, String> {
        // The type that a bypassed node is asked for. Reroutes hand it on; other inputs replace it.
        let mut wanted: &str = &self.node(consumer).inputs[slot].kind;
        let mut step = Step::Input(consumer, slot);
        loop {
            let left = self.steps_left.get().checked_sub(1).ok_or_else(|| {
                let name = &self.node(consumer).inputs[slot].name;
                format!("The link into input {name} of node {} runs in a circle, through reroutes or bypassed nodes. Cut it.", self.id(consumer))
            })?;
            self.steps_left.set(left);
            step = match step {
                Step::Input(at, slot) => {
                    Step::Source(at.scope, self.node(at).inputs.get(slot).and_then(|it| it.source))
                }
                Step::Source(_, None) => return Ok(Feed::Nothing),
                Step::Source(scope, Some(Source::Output { node, slot })) => {
                    Step::Output(At { scope, node }, slot)
                }
                Step::Source(scope, Some(Source::Port(port))) => {
                    let Some(at) = self.scopes[scope].instance else { return Ok(Feed::Nothing) };
                    let instance = self.node(at);
                    let Some(input) = instance.inputs.get(port) else { return Ok(Feed::Nothing) };
                    if input.source.is_none() {
                        return Ok(instance
                            .widget(&input.name)
                            .map_or(Feed::Nothing, |widget| Feed::Widget(at, widget)));
                    }
                    wanted = &input.kind;
                    Step::Input(at, port)
                }
                Step::Output(at, slot) => {
                    let node = self.node(at);
                    match (node.mode, node.role) {
                        (Mode::Muted, _) | (_, Role::Decoration) => return Ok(Feed::Nothing),
                        (Mode::Bypassed, _) => {
                            let Some(input) = self.passed_input(node, slot, wanted) else {
                                return Ok(Feed::Nothing);
                            };
                            wanted = &node.inputs[input].kind;
                            Step::Input(at, input)
                        }
                        (_, Role::Server(_) | Role::Unknown) => return Ok(Feed::Output(at, slot)),
                        (_, Role::Instance(graph)) => Step::Source(
                            self.inner[&at],
                            self.model.graphs[graph].outputs.get(slot).and_then(|it| it.source),
                        ),
                        (_, Role::Reroute | Role::Setter(_)) => Step::Input(at, slot),
                        (_, Role::Getter(_)) => match self.setters.find(self, at)? {
                            Some(setter) => Step::Input(setter, 0),
                            None => return Ok(Feed::Nothing),
                        },
                        // The editor's own primitive has written its value already.
                        (_, Role::Primitive) if node.class_type == "PrimitiveNode" => {
                            return Ok(Feed::Nothing);
                        }
                        (_, Role::Primitive) => {
                            return Ok(node
                                .widgets
                                .first()
                                .map_or(Feed::Nothing, |it| Feed::Widget(at, it)));
                        }
                    }
                }
            };
        }
    }

    /// The input that a bypassed node hands on from an output.
    fn passed_input(&self, node: &Node<'a>, output: usize, wanted: &str) -> Option<usize> {
        let inputs = &node.inputs;
        if matches!(wanted, "" | "*") {
            return [output, 0].into_iter().find(|at| *at < inputs.len());
        }
        let kind = node.output_kind(output, self.model);
        let suits = |at: &usize| {
            inputs
                .get(*at)
                .is_some_and(|input| fits(&input.kind, &kind) && fits(&input.kind, wanted))
        };
        Some(output)
            .filter(suits)
            .or_else(|| inputs.iter().position(|it| it.kind == wanted))
            .or_else(|| (0..inputs.len()).find(suits))
    }
}
