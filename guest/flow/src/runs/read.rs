//! Reading runs. Nothing is shown before it is committed.

use dsh_wasm_sdk::{Principal, Result};
use flow_engine::run::NodeStatus;

use super::{find_node, unknown};
use crate::Flow;
use crate::records::{self, Context};
use crate::views::{EdgeView, NodeDetails, NodeView, Overview, RunDetails, RunSummary};

const MAX_LISTED_CHILDREN: usize = 100;

impl Flow {
    pub async fn overview(&self, id: &str) -> Result<Overview> {
        if let Some(mut watcher) = self.runner.watch(id)
            && let Ok(Some(overview)) = watcher.wait_for(Option::is_some).await.map(|it| it.clone())
        {
            return Ok(self.runner.with_children(overview?));
        }
        let context = records::context(&self.library.store, id)?.ok_or_else(|| unknown(id))?;
        Ok(Overview::of(&records::load(&self.library, id, &context)?))
    }

    pub fn recent(
        &self,
        owner: &Principal,
        before: Option<&str>,
        limit: usize,
    ) -> Result<Vec<RunSummary>> {
        let ids = records::recent(&self.library.store, owner, before, limit)?;
        ids.iter().filter_map(|id| self.summary(id).transpose()).collect()
    }

    /// `events` is the `seq` after which they start, and their number.
    pub fn details(
        &self,
        id: &str,
        context: &Context,
        node_id: Option<&str>,
        events: (u64, usize),
    ) -> Result<(RunDetails, Overview)> {
        let run = records::load(&self.library, id, context)?;
        let (head, plan) = (run.head(), run.plan());
        let overview = self.runner.with_children(Overview::of(&run).with_approvals(&run, context));
        let node = node_id.map(|node_id| -> Result<_> {
            let node = find_node(plan, node_id)?;
            let state = &run.nodes()[node];
            let children = (0..MAX_LISTED_CHILDREN).map_while(|index| {
                self.summary(&records::child_id(id, node_id, state.attempt, index)).transpose()
            });
            let inputs = run
                .inputs_of(node)
                .ok()
                .filter(|_| !matches!(state.status, NodeStatus::Pending | NodeStatus::Skipped));
            Ok(NodeDetails {
                id: node_id.into(),
                inputs,
                output: run.output(node).cloned(),
                children: children.collect::<Result<_>>()?,
            })
        });
        let details = RunDetails {
            result: overview.result.clone(),
            name: context.name.clone(),
            revision: context.revision,
            semantic_hash: head.semantic_hash.clone(),
            parent_run_id: context.parent.clone().map(|(id, _)| id),
            rerun_of: context.rerun_of.clone(),
            started_at: head.started_at,
            updated_at: head.updated_at,
            seq: head.seq,
            nodes: plan
                .steps
                .iter()
                .zip(run.nodes())
                .map(|(step, state)| NodeView { id: step.id.clone(), state: state.clone() })
                .collect(),
            edges: run.edges().map(|(id, state)| EdgeView { id: id.into(), state }).collect(),
            events: records::events(&self.library.store, id, events.0, events.1)?,
            node: node.transpose()?,
        };
        Ok((details, overview))
    }

    /// Another owner's run looks like none.
    pub fn owned(&self, owner: &Principal, id: &str) -> Result<Context> {
        records::context(&self.library.store, id)?
            .filter(|it| it.owner.conversation == owner.conversation)
            .ok_or_else(|| unknown(id))
    }

    fn summary(&self, id: &str) -> Result<Option<RunSummary>> {
        let store = &self.library.store;
        Ok(records::head(store, id)?
            .zip(records::context(store, id)?)
            .map(|(head, context)| RunSummary::of(&head, &context)))
    }
}
