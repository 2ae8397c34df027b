//! The flows of a canvas: groups of nodes that are wired to each other and to nothing else.

use serde::{Deserialize, Serialize};

use super::convert::Conversion;
use super::model::{Mode, Role};
use super::resolve::Resolver;
use super::saved::SavedGroup;
use crate::prompt::link_source;

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    /// Largest first.
    pub components: Vec<Flow>,
    /// Nodes without any link.
    pub isolated: Vec<Isolated>,
    pub bypassed_count: usize,
    /// `single` or `multi`.
    pub mode: &'static str,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    /// From 1.
    pub index: usize,
    pub node_ids: Vec<String>,
    pub size: usize,
    /// The titles of the groups that its nodes stand in. A group never divides a flow.
    pub groups: Vec<String>,
    pub node_types: Vec<String>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Isolated {
    pub id: String,
    #[serde(rename = "type")]
    pub class_type: String,
}

/// Which flows to take from a canvas.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Extraction {
    /// All together.
    All,
    /// Each by itself.
    Split,
    /// The largest.
    Main,
}

pub fn analyse(resolver: &Resolver, conversion: &Conversion) -> Analysis {
    let nodes = &conversion.prompt.nodes;
    let mut neighbours = vec![Vec::new(); nodes.len()];
    for (at, node) in nodes.values().enumerate() {
        for source in
            node.inputs.values().filter_map(|value| nodes.get_index_of(link_source(value)?))
        {
            neighbours[at].push(source);
            neighbours[source].push(at);
        }
    }

    let (mut components, mut isolated, mut seen) =
        (Vec::new(), Vec::new(), vec![false; nodes.len()]);
    for (start, (id, node)) in nodes.iter().enumerate() {
        if neighbours[start].is_empty() {
            isolated.push(Isolated { id: id.clone(), class_type: node.class_type.clone() });
            continue;
        }
        let (mut members, mut unvisited) = (Vec::new(), vec![start]);
        while let Some(at) = unvisited.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                members.push(at);
                unvisited.extend(&neighbours[at]);
            }
        }
        members.sort_unstable();
        components.extend((!members.is_empty()).then_some(members));
    }
    components.sort_by_key(|members| std::cmp::Reverse(members.len()));

    let groups: Vec<_> = resolver.model.graphs[0]
        .saved
        .groups
        .items::<SavedGroup>()
        .map(|it| (it.title.text(), it.bounds()))
        .collect();
    let flows = components.iter().zip(1..).map(|(members, index)| {
        let at_root = |member: &usize| {
            resolver.around(conversion.nodes[*member]).last().unwrap_or(conversion.nodes[*member])
        };
        let positions: Vec<_> =
            members.iter().map(|member| resolver.node(at_root(member)).saved.position()).collect();
        let titles =
            groups.iter().filter(|(_, bounds)| positions.iter().any(|it| bounds.contains(*it)));
        let entries = || members.iter().filter_map(|at| nodes.get_index(*at));
        Flow {
            index,
            node_ids: entries().map(|(id, _)| id.clone()).collect(),
            size: members.len(),
            groups: titles.map(|(title, _)| title.to_string()).collect(),
            node_types: entries()
                .map(|(_, it)| it.class_type.clone())
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .collect(),
        }
    });
    let is_bypassed = |at| {
        resolver.node(at).mode == Mode::Bypassed
            && !matches!(resolver.node(at).role, Role::Decoration)
    };
    Analysis {
        mode: if components.len() > 1 { "multi" } else { "single" },
        components: flows.collect(),
        isolated,
        bypassed_count: resolver.nodes().filter(|at| is_bypassed(*at)).count(),
    }
}

impl Analysis {
    /// The flows of each workflow that an extraction gives.
    pub fn extract(&self, extraction: Extraction) -> Vec<&[Flow]> {
        match extraction {
            Extraction::All => vec![&self.components],
            Extraction::Split => self.components.chunks(1).collect(),
            Extraction::Main => self.components.chunks(1).take(1).collect(),
        }
    }
}
