//! Starting a run, afresh or from an earlier one.

use std::rc::Rc;

use dsh_wasm_sdk::{Error, Principal, Result, stamp};
use flow_engine::run::Run;
use flow_engine::{Object, Plan, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{find_node, unknown};
use crate::Flow;
use crate::catalogue::Catalogue;
use crate::library::{self, Library};
use crate::records::{self, Context};
use crate::refusal;
use crate::runner::next;
use crate::views::Overview;

const MAX_KEY_BYTES: usize = 256;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Start {
    id: Option<String>,
    /// A published one, with id.
    revision: Option<u32>,
    /// For a test run.
    #[schemars(with = "Option<Object>")]
    template: Option<Box<RawValue>>,
    inputs: Option<Object>,
    /// false answers at once.
    pub wait: Option<bool>,
    /// The same key gives the first run again.
    idempotency_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rerun {
    /// It and all after it run again. By default the failed nodes do.
    from_node: Option<String>,
    /// Another published revision.
    revision: Option<u32>,
}

impl Flow {
    pub async fn start_run(&self, owner: Principal, start: Start) -> Result<Overview> {
        let (plan, revision, template) = match (start.id, start.revision, start.template) {
            (Some(id), Some(revision), None) => {
                (self.runnable(&owner, &id, revision).await?, Some(revision), None)
            }
            (None, None, Some(text)) => {
                let template = library::read(text.get())?;
                (self.checked(&owner, &template).await?, None, Some(template))
            }
            _ => return Err(Error::invalid("Give either id with revision, or template.")),
        };
        if let Some(key) = &start.idempotency_key {
            if key.len() > MAX_KEY_BYTES {
                return Err(Error::invalid(format!(
                    "idempotencyKey may have {MAX_KEY_BYTES} bytes."
                )));
            }
            let stored = records::keyed(&self.library.store, &owner, key)?;
            if let Some(first) =
                stored.or_else(|| self.runner.unstored_with_key(&owner.conversation, key))
            {
                return self.overview(&first).await;
            }
        }
        let run = self.new_run(plan.clone(), start.inputs.unwrap_or_default().into())?;
        self.begin(
            run,
            Context {
                idempotency_key: start.idempotency_key,
                ..Context::new(owner, &plan, revision)
            },
            template,
        )
        .await
    }

    pub async fn rerun(
        &self,
        owner: Principal,
        id: &str,
        Rerun { from_node, revision }: Rerun,
    ) -> Result<Overview> {
        let context = self.owned(&owner, id)?;
        let before = records::load(&self.library, id, &context)?;
        if !before.head().status.is_final() {
            return Err(refusal::coded(
                "RUN_UNFINISHED",
                format!("The run {id} has not ended. Resume or cancel it first."),
            ));
        }
        let revision = revision.or(context.revision);
        let (plan, template) = match revision {
            Some(revision) => (self.runnable(&owner, &context.template_id, revision).await?, None),
            None => {
                let template = records::template(&self.library, id, &context)?;
                (self.checked(&owner, &template).await?, Some(template))
            }
        };
        let from = from_node.map(|node| find_node(&plan, &node)).transpose()?;
        let mut run = self.new_run(plan.clone(), before.inputs().clone())?;
        run.reuse(&before, from);
        self.begin(
            run,
            Context { rerun_of: Some(id.into()), ..Context::new(owner, &plan, revision) },
            template,
        )
        .await
    }

    async fn checked(&self, owner: &Principal, template: &Value) -> Result<Rc<Plan>> {
        let compiled = Catalogue::of(&self.library, owner).await?.compile(template);
        let plan = compiled.plan.ok_or_else(|| refusal::template(&compiled.diagnostics))?;
        self.check_surroundings(owner, &plan).await.map(|()| plan)
    }

    async fn runnable(&self, owner: &Principal, id: &str, revision: u32) -> Result<Rc<Plan>> {
        let plan = self.library.plan(id, revision)?;
        self.check_surroundings(owner, &plan).await.map(|()| plan)
    }

    /// So that no run stops half-way for something that was known at its start.
    async fn check_surroundings(&self, owner: &Principal, plan: &Plan) -> Result<()> {
        if !plan.tools.is_empty() {
            let catalogue = Catalogue::of(&self.library, owner).await?;
            if let Some(missing) = plan.tools.iter().find(|name| !catalogue.has_tool(name)) {
                return Err(refusal::coded(
                    "TEMPLATE_INVALID",
                    format!("It calls the tool {missing}, which is not here. Enable its plugin."),
                ));
            }
        }
        check_ceilings(plan, &self.library)
    }

    fn new_run(&self, plan: Rc<Plan>, inputs: Value) -> Result<Run> {
        if json::depth(&inputs) > json::MAX_DEPTH {
            return Err(refusal::coded(
                "LIMIT_EXCEEDED",
                format!("The inputs may have {} levels of nesting.", json::MAX_DEPTH),
            ));
        }
        let unfit = |problems| {
            refusal::coded(
                "INPUT_INVALID",
                format!("The inputs do not fit inputSchema: {problems}."),
            )
        };
        plan.input_schema.check(&inputs).map_err(unfit)?;
        let now = stamp::now_ms();
        Ok(Run::new(records::new_id(now), plan, inputs, self.library.settings().ceilings(), now))
    }

    async fn begin(&self, run: Run, context: Context, template: Option<Value>) -> Result<Overview> {
        self.runner.ensure_open()?;
        self.library.store.ensure_open()?;
        let (id, mut watcher) = (run.head().id.clone(), self.runner.begin(run, context, template));
        next(&mut watcher).await.unwrap_or_else(|| Err(unknown(&id)))
    }
}

pub fn check_ceilings(plan: &Plan, library: &Library) -> Result<()> {
    let mut stated = plan.peak_policies;
    stated.subworkflow_max_depth = stated.subworkflow_max_depth.max(Some(plan.depth));
    stated
        .excesses(library.settings().ceilings())
        .next()
        .map_or(Ok(()), |(_, message)| Err(refusal::coded("TEMPLATE_INVALID", message)))
}
