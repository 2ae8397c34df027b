//! What a new run takes over from a finished one.

use super::{Earlier, NodeStatus, Run};
use crate::json;
use crate::kinds::{Action, Awaited};

impl Run {
    /// Those whose children it may yet take outputs from.
    pub fn earlier_runs(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|state| match &state.earlier {
            Some(Earlier::Children { run_id, .. }) => Some(run_id.as_str()),
            _ => None,
        })
    }

    /// Call it before [`super::Input::Admit`]. `from` and all nodes after it do their work again.
    pub fn reuse(&mut self, before: &Run, from: Option<usize>) {
        let plan = self.plan.clone();
        let repeated = plan.graph.reach(from.into_iter().collect(), true);
        for (node, step) in plan.steps.iter().enumerate() {
            let Some(old) = before.plan.index_of(&step.id) else { continue };
            let state = &before.nodes[old];
            let is_same = before.plan.steps[old].definition_hash == step.definition_hash;
            if state.is_in_doubt && is_same && Some(node) != from {
                self.nodes[node].is_in_doubt = true;
                self.commit.nodes.insert(node);
            }
            if repeated[node]
                || matches!(
                    step.action,
                    Action::Pure(_) | Action::Wait(Awaited::Decision { .. }, _)
                )
            {
                continue;
            }
            let output = before.held_output(old).cloned();
            match (state.status, &state.earlier, &state.port, before.inputs_of(old)) {
                (NodeStatus::Succeeded, _, Some(port), Ok(inputs)) if is_same => {
                    self.hold_earlier(
                        node,
                        Earlier::Output { inputs_hash: json::hash(&inputs), port: port.clone() },
                        output,
                    );
                }
                // The earlier run ended before it got to what it had taken over itself.
                (_, Some(earlier @ Earlier::Output { .. }), ..) if is_same => {
                    self.hold_earlier(node, earlier.clone(), output)
                }
                (_, Some(earlier @ Earlier::Children { .. }), ..) => {
                    self.hold_earlier(node, earlier.clone(), None)
                }
                _ => {}
            }
        }
    }
}
