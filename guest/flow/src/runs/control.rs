//! Pausing, resuming, cancelling and signalling a run, and a person's decisions.

use std::collections::BTreeMap;
use std::rc::Rc;

use dsh_wasm_sdk::{Error, Principal, Result};
use flow_engine::run::{Input, NodeStatus, Reason, Resolution, Run, Waits};
use flow_engine::{Object, Plan};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::check_ceilings;
use crate::Flow;
use crate::records::{self, Context};
use crate::refusal;
use crate::runner::next;
use crate::views::Overview;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Control {
    pub action: Order,
    /// With resume, by node: "retry", "fail" or {"output": …}. The user is asked.
    #[schemars(with = "Option<Object>")]
    pub unknown_node_resolutions: Option<BTreeMap<String, Resolution>>,
    signal: Option<String>,
    payload: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Pause,
    Resume,
    Cancel,
    Signal,
}

impl Flow {
    /// Checks an order, and gives the inputs that carry it out.
    pub fn prepare(
        &self,
        owner: &Principal,
        id: &str,
        control: Control,
    ) -> Result<Vec<(String, Input)>> {
        let plan = self.unfinished(owner, id)?;
        let (tree, mut inputs) = (self.runner.tree(id), Vec::new());
        for (label, resolution) in control.unknown_node_resolutions.into_iter().flatten() {
            if control.action != Order::Resume {
                return Err(Error::invalid("unknownNodeResolutions go with the action resume."));
            }
            inputs.push(self.resolution(&tree, &label, resolution)?);
        }
        let to_all = |input: &dyn Fn() -> Input| {
            tree.iter().map(|id| (id.clone(), input())).collect::<Vec<_>>()
        };
        inputs.extend(match control.action {
            Order::Pause => to_all(&|| Input::Pause(Reason::User)),
            Order::Resume => {
                check_ceilings(&plan, &self.library).map(|()| to_all(&|| Input::Resume))?
            }
            Order::Cancel => vec![(id.into(), Input::Cancel)],
            Order::Signal => {
                let name = control.signal.ok_or_else(|| Error::invalid("Name the signal."))?;
                let payload = control.payload.unwrap_or_default();
                let fits = |run: &Run, _: &Context| {
                    run.listeners(&name).first().map(|_| run.check_size(&payload, None))
                };
                let unheard =
                    || Error::invalid(format!("No node of this run waits for the signal {name}."));
                let fit = tree
                    .iter()
                    .find_map(|id| self.runner.inspect(id, fits).flatten())
                    .ok_or_else(unheard)?;
                fit.map_err(|fault| refusal::coded("LIMIT_EXCEEDED", fault.message))?;
                to_all(&|| Input::Signal(name.clone(), payload.clone()))
            }
        });
        Ok(inputs)
    }

    pub async fn carry_out(&self, id: &str, inputs: Vec<(String, Input)>) -> Result<Overview> {
        let Some(mut watcher) = self.runner.watch(id) else { return self.overview(id).await };
        inputs
            .into_iter()
            .chain([(id.into(), Input::Tick)])
            .for_each(|(id, input)| self.runner.feed(&id, input));
        match next(&mut watcher).await {
            Some(overview) => Ok(self.runner.with_children(overview?)),
            None => self.overview(id).await,
        }
    }

    /// The token may be one of a run below this one.
    pub async fn decide(
        &self,
        owner: &Principal,
        id: &str,
        token: &str,
        approved: bool,
    ) -> Result<Overview> {
        self.owned(owner, id)?;
        let find = |run: &Run, context: &Context| {
            run.held().find(|node| {
                run.nodes()[*node].waits == Some(Waits::Decision)
                    && context.token(run, *node) == token
            })
        };
        let found = self
            .runner
            .tree(id)
            .into_iter()
            .find_map(|id| self.runner.inspect(&id, find).flatten().map(|node| (id, node)));
        let (holder, node) = found.ok_or_else(|| {
            refusal::coded(
                "TOKEN_USED",
                "No approval of this run has that token any more. Read the run again.",
            )
        })?;
        self.carry_out(
            id,
            vec![(holder, Input::Arrived(node, json!({"approved": approved, "token": token})))],
        )
        .await
    }

    fn unfinished(&self, owner: &Principal, id: &str) -> Result<Rc<Plan>> {
        let context = self.owned(owner, id)?;
        self.runner.ensure_open()?;
        match self
            .runner
            .inspect(id, |run, _| (!run.head().status.is_final()).then(|| run.plan().clone()))
            .flatten()
        {
            Some(plan) => Ok(plan),
            None => records::load(&self.library, id, &context).and(Err(refusal::coded(
                "RUN_FINISHED",
                format!("The run {id} has ended. workflow_rerun makes a new one from it."),
            ))),
        }
    }

    fn resolution(
        &self,
        tree: &[String],
        label: &str,
        resolution: Resolution,
    ) -> Result<(String, Input)> {
        let below = tree
            .iter()
            .find_map(|id| Some((id, label.strip_prefix(id.as_str())?.strip_prefix('/')?)));
        let (id, node_id) = below.unwrap_or((&tree[0], label));
        let checked = self.runner.inspect(id, |run, _| {
            let node = run
                .plan()
                .index_of(node_id)
                .filter(|node| run.nodes()[*node].status == NodeStatus::NeedsAttention)?;
            Some(if let Resolution::Output(output) = &resolution {
                run.check_output(node, output).map(|()| node)
            } else {
                Ok(node)
            })
        });
        let node = checked.flatten().ok_or_else(|| {
            Error::invalid(format!("{label} needs no attention. Read the run again."))
        })?;
        Ok((
            id.clone(),
            Input::Resolve(node.map_err(|fault| Error::invalid(fault.message))?, resolution),
        ))
    }
}
