//! A canvas as boxes and lines, each with the flow that it belongs to.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::flows::Analysis;
use super::model::{Graph, Mode, Source};
use super::saved::SavedGroup;

/// More would be too small to see.
const MAX_NODES: usize = 2000;

#[derive(Serialize, JsonSchema)]
pub struct Drawing {
    /// A subgraph is one box.
    nodes: Vec<DrawnNode>,
    /// From one node to another, by their positions in `nodes`.
    links: Vec<[usize; 2]>,
    groups: Vec<DrawnGroup>,
}

#[derive(Serialize, JsonSchema)]
struct DrawnNode {
    id: String,
    title: String,
    #[serde(rename = "type")]
    class_type: String,
    /// Left, top, width and height.
    bounds: [f64; 4],
    flow: Option<usize>,
    /// Neither muted nor bypassed.
    active: bool,
}

#[derive(Serialize, JsonSchema)]
struct DrawnGroup {
    title: String,
    bounds: [f64; 4],
}

pub fn draw(root: &Graph, analysis: &Analysis) -> Drawing {
    let members = analysis.components.iter().rev().flat_map(|flow| {
        flow.node_ids.iter().map(|id| (id.split(':').next().unwrap_or(id), flow.index))
    });
    let (flows, shown): (FxHashMap<_, _>, _) =
        (members.collect(), root.nodes.iter().take(MAX_NODES));
    let nodes = shown.clone().map(|node| DrawnNode {
        id: node.id.to_string(),
        title: node.title().into(),
        class_type: node.class_type.to_string(),
        bounds: node.saved.bounds(),
        flow: flows.get(node.id.as_ref()).copied(),
        active: node.mode == Mode::Active,
    });
    let links = shown.enumerate().flat_map(|(to, node)| {
        node.inputs.iter().filter_map(move |input| match input.source? {
            Source::Output { node: from, .. } if from < MAX_NODES => Some([from, to]),
            _ => None,
        })
    });
    let groups = root.saved.groups.items::<SavedGroup>().take(MAX_NODES);
    let groups = groups
        .map(|group| DrawnGroup { title: group.title.text().into(), bounds: group.bounds().0 });
    Drawing { nodes: nodes.collect(), links: links.collect(), groups: groups.collect() }
}
