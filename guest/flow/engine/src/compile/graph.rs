//! The wiring: its faults, and which nodes come before which.

use std::collections::{HashMap, HashSet};

use fixedbitset::FixedBitSet;

use super::nodes::Shape;
use crate::Diagnostic;
use crate::diagnostic::{Place, listed};
use crate::kinds::{Role, SUCCESS};
use crate::template::Spec;

pub struct Wire {
    pub id: String,
    pub source: usize,
    pub target: usize,
    pub port: String,
}

/// Nodes and wires are named by their indexes.
pub struct Graph {
    pub indexes: HashMap<String, usize>,
    pub wires: Vec<Wire>,
    pub outgoing: Vec<Vec<usize>>,
    pub incoming: Vec<Vec<usize>>,
    /// `None` in and after a cycle.
    pub ancestors: Vec<Option<FixedBitSet>>,
    /// For each node, those that cannot have been skipped when it runs. Then those that never are.
    pub certain: Vec<FixedBitSet>,
    pub always: FixedBitSet,
}

impl Graph {
    pub fn check(spec: &Spec, shapes: &[Shape], found: &mut Vec<Diagnostic>) -> Self {
        let (count, mut indexes) = (shapes.len(), HashMap::new());
        for (index, node) in spec.nodes.iter().enumerate() {
            if *indexes.entry(node.id.clone()).or_insert(index) != index {
                let message = format!("Another node has the id {}. Rename one.", node.id);
                found.push(shapes[index].place.inside("/id").error("DUPLICATE_NODE_ID", message));
            }
        }
        let wires = wires(spec, &indexes, shapes, found);
        let (mut outgoing, mut incoming) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (index, wire) in wires.iter().enumerate() {
            outgoing[wire.source].push(index);
            incoming[wire.target].push(index);
        }
        let always = FixedBitSet::with_capacity(count);
        let (ancestors, certain) = (vec![None; count], vec![always.clone(); count]);
        let mut graph = Self { indexes, wires, outgoing, incoming, ancestors, certain, always };
        graph.check_nodes(spec, shapes, found);

        let (order, backwards) = (graph.sorted(true), graph.sorted(false));
        let free: HashSet<_> = order.iter().chain(&backwards).collect();
        let cycle: Vec<_> = (0..count).filter(|node| !free.contains(node)).collect();
        if let Some(first) = cycle.first() {
            let names = listed(cycle.iter().map(|node| spec.nodes[*node].id.as_str()));
            let message = format!(
                "These nodes form a cycle: {names}. Repeat with core.loop@1 or core.foreach@1."
            );
            found.push(shapes[*first].place.error("GRAPH_CYCLE", message));
        }
        graph.trace(&order, shapes);
        graph
    }

    fn neighbours(&self, node: usize, forwards: bool) -> impl Iterator<Item = usize> {
        let wires = if forwards { &self.outgoing[node] } else { &self.incoming[node] };
        wires.iter().map(
            move |wire| if forwards { self.wires[*wire].target } else { self.wires[*wire].source },
        )
    }

    /// `from`, and all that can be reached from there.
    pub fn reach(&self, mut from: Vec<usize>, forwards: bool) -> FixedBitSet {
        let mut reached = FixedBitSet::with_capacity(self.outgoing.len());
        while let Some(node) = from.pop() {
            if !reached.put(node) {
                from.extend(self.neighbours(node, forwards));
            }
        }
        reached
    }

    /// Each node after all that lead to it. Those that a cycle leads to are left out.
    fn sorted(&self, forwards: bool) -> Vec<usize> {
        let nodes = 0..self.outgoing.len();
        let mut before: Vec<_> =
            nodes.clone().map(|node| self.neighbours(node, !forwards).count()).collect();
        let (mut order, mut done): (Vec<_>, _) =
            (nodes.filter(|node| before[*node] == 0).collect(), 0);
        while let Some(&node) = order.get(done) {
            for next in self.neighbours(node, forwards) {
                before[next] -= 1;
                order.extend((before[next] == 0).then_some(next));
            }
            done += 1;
        }
        order
    }

    fn check_nodes(&self, spec: &Spec, shapes: &[Shape], found: &mut Vec<Diagnostic>) {
        let having =
            |role| (0..shapes.len()).filter(|node| shapes[*node].is(role)).collect::<Vec<_>>();
        let (starts, ends, all) =
            (having(Role::Start), having(Role::End), Place::at("/spec/nodes"));
        if starts.len() != 1 {
            found.push(all.error(
                "START_COUNT",
                format!("There must be one core.start@1, not {}.", starts.len()),
            ));
        }
        if ends.is_empty() {
            found.push(all.error("END_COUNT", "Add a core.end@1."));
        }
        let (reached, ending) = (self.reach(starts.clone(), true), self.reach(ends.clone(), false));
        for (node, shape) in shapes
            .iter()
            .enumerate()
            .filter(|(node, _)| self.indexes[&spec.nodes[*node].id] == *node)
        {
            let mut report = |is_wrong: bool, code, message: &str| {
                found.extend(is_wrong.then(|| shape.place.error(code, message)))
            };
            report(
                shape.is(Role::Start) && !self.incoming[node].is_empty(),
                "START_HAS_INCOMING",
                "No edge may lead to the start.",
            );
            report(
                shape.is(Role::End) && !self.outgoing[node].is_empty(),
                "END_HAS_OUTGOING",
                "No edge may leave an end.",
            );
            report(
                !starts.is_empty() && !reached[node],
                "UNREACHABLE_NODE",
                "No edges lead here from the start. Wire it, or remove it.",
            );
            report(
                !ends.is_empty() && !ending[node],
                "NODE_CANNOT_REACH_END",
                "No edges lead from here to an end. Wire it, or remove it.",
            );
            for port in shape.ports.iter().filter(|_| shape.ports.len() > 1) {
                let is_wired =
                    self.outgoing[node].iter().any(|wire| self.wires[*wire].port == *port);
                report(
                    !is_wired,
                    "REQUIRED_OUTPUT_PORT_MISSING",
                    &format!("Wire the port {port}."),
                );
            }
        }
    }

    fn trace(&mut self, order: &[usize], shapes: &[Shape]) {
        let none = self.always.clone();
        let common = |sets: &mut dyn Iterator<Item = FixedBitSet>| {
            sets.reduce(|a, b| &a & &b).unwrap_or(none.clone())
        };
        // What runs once a port is taken, and once a node runs, whichever port it takes.
        let (mut after_port, mut after) = (HashMap::new(), vec![none.clone(); shapes.len()]);
        for &node in order.iter().rev() {
            for Wire { port, target, .. } in
                self.outgoing[node].iter().map(|wire| &self.wires[*wire])
            {
                after_port
                    .entry((node, port.as_str()))
                    .or_insert_with(|| none.clone())
                    .union_with(&after[*target]);
            }
            after[node] = common(
                &mut shapes[node]
                    .ports
                    .iter()
                    .filter_map(|port| after_port.get(&(node, *port)).cloned()),
            );
            after[node].insert(node);
        }
        for &node in order {
            let wires = self.incoming[node].iter().map(|wire| &self.wires[*wire]);
            let mut each = wires
                .clone()
                .map(|it| &self.certain[it.source] | &after_port[&(it.source, it.port.as_str())]);
            self.certain[node] = &common(&mut each) | &after[node];
            let mut ancestors = none.clone();
            for Wire { source, .. } in wires {
                ancestors.insert(*source);
                ancestors.union_with(self.ancestors[*source].as_ref().unwrap_or(&none));
            }
            self.ancestors[node] = Some(ancestors);
            if shapes[node].is(Role::Start) {
                self.always.union_with(&after[node]);
            }
        }
    }
}

fn wires(
    spec: &Spec,
    indexes: &HashMap<String, usize>,
    shapes: &[Shape],
    found: &mut Vec<Diagnostic>,
) -> Vec<Wire> {
    let (mut ids, mut wires) = (HashSet::new(), Vec::new());
    for (index, edge) in spec.edges.iter().enumerate() {
        let [source, target] = [&edge.source, &edge.target].map(|id| indexes.get(id).copied());
        let place = Place {
            node_id: source.map(|_| edge.source.clone()),
            path: format!("/spec/edges/{index}"),
        };
        if !ids.insert(&edge.id) {
            found.push(place.inside("/id").error(
                "DUPLICATE_EDGE_ID",
                format!("Another edge has the id {}. Rename one.", edge.id),
            ));
        }
        let ends = [
            (source, &edge.source, "source", "DANGLING_EDGE_SOURCE"),
            (target, &edge.target, "target", "DANGLING_EDGE_TARGET"),
        ];
        for (_, id, key, code) in ends.into_iter().filter(|end| end.0.is_none()) {
            found.push(
                place
                    .key(key)
                    .error(code, format!("There is no node {id:?}. Name one, or remove the edge.")),
            );
        }
        let port = edge.source_port.as_deref().unwrap_or(SUCCESS);
        if let Some(shape) = source
            .map(|it| &shapes[it])
            .filter(|it| it.kind.is_some() && !it.is(Role::End) && !it.ports.contains(&port))
        {
            let message = format!(
                "{} has no port {port}. Its ports are: {}.",
                edge.source,
                shape.ports.join(", ")
            );
            found.push(place.inside("/sourcePort").error("UNKNOWN_OUTPUT_PORT", message));
        }
        wires.extend(source.zip(target).map(|(source, target)| Wire {
            id: edge.id.clone(),
            source,
            target,
            port: port.into(),
        }));
    }
    wires
}
