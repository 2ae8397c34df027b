//! A canvas as the editor holds it after loading: typed nodes with their widgets and wiring.

use std::borrow::Cow;

use serde_json::Value;

use super::saved::{SavedGraph, SavedNode, SavedSlot};
use crate::packs::Family;
use crate::{Class, Input};

/// The type of an input or output that follows what is wired to its node.
pub const MATCH_TYPE: &str = "COMFY_MATCHTYPE_V3";

/// The root is the first graph.
pub struct Model<'a> {
    pub graphs: Vec<Graph<'a>>,
}

pub struct Graph<'a> {
    pub saved: &'a SavedGraph<'a>,
    /// The first ones are those of `saved`, in its order.
    pub nodes: Vec<Node<'a>>,
    pub inputs: Vec<Port<'a>>,
    pub outputs: Vec<Slot<'a>>,
}

/// An input of a subgraph.
pub struct Port<'a> {
    pub name: Cow<'a, str>,
    pub label: Option<Cow<'a, str>>,
    pub kind: Cow<'a, str>,
    /// Node and slot of what it feeds, in the editor's order.
    pub targets: Vec<(usize, usize)>,
}

pub struct Node<'a> {
    pub saved: &'a SavedNode<'a>,
    pub id: Cow<'a, str>,
    pub class_type: Cow<'a, str>,
    /// The display name of its class, or the name of its subgraph.
    pub usual_title: Cow<'a, str>,
    pub role: Role<'a>,
    pub mode: Mode,
    /// In the editor's order: sockets, then widgets, then whatever else the file has.
    pub inputs: Vec<Slot<'a>>,
    pub widgets: Vec<Widget<'a>>,
    /// How its saved values fail to fit its definition.
    pub misfit: Option<String>,
    /// An instance whose saved values the editor drops on loading.
    pub lost_values: bool,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Server(&'a Class),
    /// The server has no such class.
    Unknown,
    /// Of the graph with this index.
    Instance(usize),
    /// Each output yields what feeds the input at its position.
    Reroute,
    /// Writes its value into the widgets that it feeds.
    Primitive,
    Setter(Family),
    Getter(Family),
    /// Notes and switches, whose links carry no data.
    Decoration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Active,
    Muted,
    Bypassed,
}

#[derive(Clone)]
pub struct Slot<'a> {
    pub name: Cow<'a, str>,
    pub kind: Cow<'a, str>,
    pub saved: Option<&'a SavedSlot<'a>>,
    pub source: Option<Source>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Output { node: usize, slot: usize },
    Port(usize),
}

#[derive(Clone, Default)]
pub struct Widget<'a> {
    pub name: Cow<'a, str>,
    /// `None` for a dropdown without options or a saved value, which the editor leaves out.
    pub value: Option<Value>,
    pub input: Option<&'a Input>,
    /// Buttons and seed controls take a position among the saved values, and are not sent.
    pub hidden: bool,
    pub control: Option<Control>,
    pub place: Option<Place<'a>>,
}

/// What the editor does to a number between runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Fixed,
    Randomize,
    Increment,
    Decrement,
}

/// Where in the file a value is kept. Widgets that take their value from another share its place.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct Place<'a> {
    pub graph: usize,
    pub node: usize,
    pub key: Key<'a>,
}

#[derive(Clone, Eq, Hash, PartialEq)]
pub enum Key<'a> {
    /// In `widgets_values` as a list.
    Position(usize),
    /// In `widgets_values` as an object, or in `widgets_values_named`.
    Name(Cow<'a, str>),
    /// In the property `proxyWidgetErrorQuarantine`.
    Quarantine(usize),
}

impl Control {
    pub fn parse(value: &Value) -> Option<Self> {
        Some(match value.as_str()? {
            "fixed" => Self::Fixed,
            "randomize" => Self::Randomize,
            "increment" | "increment-wrap" => Self::Increment,
            "decrement" => Self::Decrement,
            _ => return None,
        })
    }
}

impl<'a> Slot<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, kind: impl Into<Cow<'a, str>>) -> Self {
        Self { name: name.into(), kind: kind.into(), saved: None, source: None }
    }

    pub fn label(&self) -> Option<Cow<'a, str>> {
        self.saved.map(|saved| saved.label.text()).filter(|label| !label.is_empty())
    }
}

impl<'a> Node<'a> {
    pub fn widget(&self, name: &str) -> Option<&Widget<'a>> {
        self.widgets.iter().find(|widget| widget.name == name && !widget.hidden)
    }

    pub fn widget_mut(&mut self, name: &str) -> Option<&mut Widget<'a>> {
        self.widgets.iter_mut().find(|widget| widget.name == name && !widget.hidden)
    }

    pub fn first_value(&self) -> Option<&Value> {
        self.widgets.first()?.value.as_ref()
    }

    /// The title that the user gave it.
    pub fn own_title(&self) -> Option<Cow<'a, str>> {
        Some(self.saved.title.text()).filter(|title| !title.is_empty())
    }

    pub fn title(&self) -> Cow<'a, str> {
        self.own_title().unwrap_or_else(|| self.usual_title.clone())
    }

    pub fn output_kind(&self, slot: usize, model: &Model<'a>) -> Cow<'a, str> {
        let declared = match self.role {
            Role::Server(class) => class
                .outputs
                .get(slot)
                .filter(|(_, kind)| kind != MATCH_TYPE)
                .map(|(_, kind)| kind.into()),
            Role::Instance(graph) => {
                model.graphs[graph].outputs.get(slot).map(|it| it.kind.clone())
            }
            _ => None,
        };
        declared.or_else(|| self.saved.output_kind(slot)).unwrap_or_default()
    }
}

/// Whether the editor lets two types be wired together.
pub fn fits(a: &str, b: &str) -> bool {
    let any = |kind: &str| matches!(kind, "" | "*" | "0");
    a.split(',').any(|a| b.split(',').any(|b| any(a) || any(b) || a.eq_ignore_ascii_case(b)))
}

impl<'a> Model<'a> {
    /// Each node once, with the nodes of a subgraph before its first instance.
    pub fn inner_nodes_first(&self) -> Vec<&Node<'a>> {
        let (mut nodes, mut seen) = (Vec::new(), vec![false; self.graphs.len()]);
        self.collect(0, &mut seen, &mut nodes);
        nodes
    }

    fn collect<'m>(&'m self, graph: usize, seen: &mut [bool], nodes: &mut Vec<&'m Node<'a>>) {
        if std::mem::replace(&mut seen[graph], true) {
            return;
        }
        for node in &self.graphs[graph].nodes {
            if let Role::Instance(inner) = node.role {
                self.collect(inner, seen, nodes);
            }
            nodes.push(node);
        }
    }
}
