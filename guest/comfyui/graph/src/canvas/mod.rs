//! Canvases: what ComfyUI's editor saves, and the rules by which it makes a prompt of one.
//!
//! `saved` is the file, `load` turns it into the `model`, `resolve` follows its links through
//! subgraphs and bypassed nodes, and `convert` writes the prompt.

pub(crate) mod changes;
pub(crate) mod convert;
pub(crate) mod core_nodes;
pub(crate) mod drawing;
pub(crate) mod flows;
mod group_nodes;
pub(crate) mod load;
pub(crate) mod model;
pub(crate) mod primitives;
mod promotion;
pub(crate) mod resolve;
pub(crate) mod rewrite;
pub(crate) mod saved;
mod slots;
pub(crate) mod text;
pub(crate) mod widgets;

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::saved::SavedGraph;

/// After subgraphs have been expanded.
pub const MAX_NODES: usize = 50_000;
const MAX_DEPTH: usize = 64;

fn too_deep() -> String {
    format!("The canvas nests subgraphs more than {MAX_DEPTH} deep. Unpack some of them.")
}

pub struct Canvas<'a> {
    pub(crate) text: &'a str,
    root: SavedGraph<'a>,
    pub(crate) titles: Rc<Titles>,
}

/// The editor's own names for classes, in the user's language. They are the titles of untitled nodes.
pub type Titles = FxHashMap<String, String>;

impl<'a> Canvas<'a> {
    /// `None` for JSON that has no list of `nodes`.
    pub(crate) fn parse(text: &'a str) -> serde_json::Result<Option<Self>> {
        let root: SavedGraph = serde_json::from_str(text)?;
        Ok(root.nodes.is_some().then_some(Self { text, root, titles: Rc::default() }))
    }

    /// The root, then each subgraph's definition.
    pub(crate) fn graphs(&self) -> Vec<&SavedGraph<'a>> {
        let (mut graphs, mut unvisited) = (Vec::new(), vec![&self.root]);
        while let Some(graph) = unvisited.pop() {
            graphs.push(graph);
            unvisited.extend(graph.subgraphs().iter().rev());
        }
        graphs
    }

    /// The classes whose definitions a conversion needs.
    pub(crate) fn classes(&self) -> Vec<Cow<'a, str>> {
        let graphs = self.graphs();
        let mut seen: FxHashSet<_> = graphs.iter().skip(1).map(|graph| graph.id.text()).collect();
        let groups = self
            .root
            .extra
            .iter()
            .flat_map(|extra| &extra.group_nodes)
            .flat_map(|groups| groups.values());
        let mut classes: Vec<_> = graphs
            .into_iter()
            .chain(groups)
            .flat_map(SavedGraph::nodes)
            .map(|node| node.kind.text())
            .collect();
        classes.retain(|class| {
            seen.insert(class.clone())
                && load::editor_role(class).is_none()
                && group_nodes::name(class).is_none()
        });
        classes
    }

    /// Whether a value has a `%Node.widget%` that names no class.
    pub(crate) fn refers_to_titles(&self) -> bool {
        let nodes = || self.graphs().into_iter().flat_map(SavedGraph::nodes);
        let mut names = FxHashSet::default();
        for node in nodes().filter(|node| node.widgets_values.json().contains('%')) {
            if !matches!(load::editor_role(&node.kind.text()), Some(model::Role::Decoration)) {
                let values = node.widgets_values.value().to_string();
                text::fill_patterns(&values, Default::default(), |name, _| {
                    names.insert(name.to_owned());
                    None
                });
            }
        }
        !names.is_empty() && {
            nodes().for_each(|node| _ = names.remove(node.kind.text().as_ref()));
            !names.is_empty()
        }
    }

    pub(crate) fn node_count(&self) -> usize {
        self.graphs().iter().map(|graph| graph.nodes().len()).sum()
    }
}
