//! Runs in the store. A commit writes a run's head, the nodes that changed, and one row of events.
//!
//! An id starts with its time, and a child's with its root's id. So the rows that one commit
//! touches lie together, and one range holds all of a tree.

use std::collections::{BTreeMap, HashSet};

use dsh_wasm_sdk::store::{Raw, Store, Table, starting};
use dsh_wasm_sdk::{Principal, Result, random, stamp};
use flow_engine::run::{Checkpoint, Commit, Head, NodeState, Run};
use flow_engine::{Plan, json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::library::Library;
use crate::refusal;

const ROOT_ID_LENGTH: usize = 24;
const TIME_LENGTH: usize = 11;
/// Trees that one transaction removes.
const PRUNED_AT_ONCE: usize = 200;

/// [`Context`] by run.
const RUNS: &str = "runs";
/// [`Head`] at `run`, and [`NodeState`] at `run/node index`.
const CHECKPOINTS: &str = "checkpoints";
/// At `run/node index`, `run/inputs` and, for a test run, `run/template`.
const OUTPUTS: &str = "outputs";
/// Those of one commit, at `run/the last one's seq`.
const EVENTS: &str = "events";
const UNFINISHED: &str = "unfinished";
/// Root runs, at `owner/run`.
const ROOTS: &str = "roots";
/// The run, at `owner/idempotency key`.
const KEYS: &str = "keys";

/// What never changes about a run.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub owner: Principal,
    pub template_id: String,
    pub name: String,
    /// A test run has none.
    pub revision: Option<u32>,
    /// The run and its node.
    pub parent: Option<(String, usize)>,
    pub rerun_of: Option<String>,
    pub idempotency_key: Option<String>,
    /// Its approvals' tokens derive from it.
    pub secret: String,
}

impl Context {
    pub fn new(owner: Principal, plan: &Plan, revision: Option<u32>) -> Self {
        let (template_id, name, secret) = (plan.id.clone(), plan.name.clone(), stamp::new_id());
        Self {
            owner,
            template_id,
            name,
            revision,
            parent: None,
            rerun_of: None,
            idempotency_key: None,
            secret,
        }
    }

    pub fn token(&self, run: &Run, node: usize) -> String {
        json::hash(&json!([self.secret, node, run.nodes()[node].attempt]))[..32].into()
    }
}

pub fn new_id(now: u64) -> String {
    format!("{now:0TIME_LENGTH$x}{:013x}", random() >> 12)
}

pub fn child_id(parent: &str, node_id: &str, attempt: u32, index: usize) -> String {
    format!("{}-{:.20}", root_of(parent), json::hash(&json!([parent, node_id, attempt, index])))
}

pub fn root_of(id: &str) -> &str {
    id.get(..ROOT_ID_LENGTH).unwrap_or(id)
}

fn owned(owner: &Principal, key: &str) -> String {
    format!("{}/{key}", json!(owner.conversation))
}

/// What one transaction writes, by table. `None` removes a row.
#[derive(Default)]
pub struct Rows(BTreeMap<&'static str, Vec<Row>>);

type Row = (String, Option<Vec<u8>>);

impl Rows {
    fn put(&mut self, table: &'static str, key: String, value: &impl Serialize) {
        let json = serde_json::to_vec(value).expect("records have only strings as keys");
        self.0.entry(table).or_default().push((key, Some(json)));
    }

    /// With a run's first commit.
    pub fn add_start(&mut self, run: &Run, context: &Context, template: Option<&Value>) {
        let id = &run.head().id;
        self.put(RUNS, id.clone(), context);
        self.put(OUTPUTS, format!("{id}/inputs"), run.inputs());
        template.inspect(|template| self.put(OUTPUTS, format!("{id}/template"), template));
        context
            .idempotency_key
            .as_ref()
            .inspect(|key| self.put(KEYS, owned(&context.owner, key), id));
        if context.parent.is_none() {
            self.put(ROOTS, owned(&context.owner, id), &());
        }
    }

    pub fn add_commit(&mut self, run: &Run, commit: &Commit, is_first: bool) {
        let head @ Head { id, seq, status, .. } = run.head();
        self.put(CHECKPOINTS, id.clone(), head);
        commit
            .nodes
            .iter()
            .for_each(|node| self.put(CHECKPOINTS, format!("{id}/{node}"), &run.nodes()[*node]));
        commit
            .outputs
            .iter()
            .for_each(|node| self.put(OUTPUTS, format!("{id}/{node}"), &run.held_output(*node)));
        self.put(EVENTS, format!("{id}/{seq:012}"), &commit.events);
        match (is_first, status.is_final()) {
            (true, false) => self.put(UNFINISHED, id.clone(), &()),
            (false, true) => self.0.entry(UNFINISHED).or_default().push((id.clone(), None)),
            _ => {}
        }
    }

    pub fn write(&self, store: &Store) -> Result<()> {
        store.write(|changes| {
            self.0
                .iter()
                .try_for_each(|(table, rows)| changes.apply(&Table::<Raw>::new(table), rows))
        })
    }
}

pub fn context(store: &Store, id: &str) -> Result<Option<Context>> {
    store.get(&Table::new(RUNS), id)
}

pub fn head(store: &Store, id: &str) -> Result<Option<Head>> {
    store.get(&Table::new(CHECKPOINTS), id)
}

pub fn keyed(store: &Store, owner: &Principal, key: &str) -> Result<Option<String>> {
    store.get(&Table::new(KEYS), &owned(owner, key))
}

pub fn unfinished(store: &Store) -> Result<Vec<String>> {
    Ok(store
        .range(&Table::<()>::new(UNFINISHED), starting(""))?
        .into_iter()
        .map(|(id, ())| id)
        .collect())
}

/// The newest first.
pub fn recent(
    store: &Store,
    owner: &Principal,
    before: Option<&str>,
    limit: usize,
) -> Result<Vec<String>> {
    let (prefix, mut keys) = (owned(owner, ""), starting(&owned(owner, "")));
    keys.end = before.map_or(keys.end, |id| owned(owner, id));
    let rows = store.last(&Table::<()>::new(ROOTS), keys, limit)?;
    Ok(rows.into_iter().map(|(key, ())| key[prefix.len()..].into()).collect())
}

pub fn events(store: &Store, id: &str, after: u64, limit: usize) -> Result<Vec<Value>> {
    let keys = format!("{id}/{:012}", after.min(1 << 39) + 1)..format!("{id}/~");
    let rows = store
        .first(&Table::<Vec<Value>>::new(EVENTS), keys, limit)?
        .into_iter()
        .flat_map(|(_, events)| events);
    Ok(rows.filter(|event| event["seq"].as_u64() > Some(after)).take(limit).collect())
}

pub fn template(library: &Library, id: &str, context: &Context) -> Result<Value> {
    match context.revision {
        Some(revision) => Ok(library.revision(&context.template_id, revision)?.template),
        None => Ok(library
            .store
            .get(&Table::new(OUTPUTS), &format!("{id}/template"))?
            .unwrap_or_default()),
    }
}

/// As it was last committed.
pub fn load(library: &Library, id: &str, context: &Context) -> Result<Run> {
    let unusable = |cause: String| {
        refusal::coded("INTERNAL", format!("The run {id} is left as it is, because {cause}."))
    };
    let plan = match context.revision {
        Some(revision) => library.plan(&context.template_id, revision)?,
        None => library.plan_of(&template(library, id, context)?)?,
    };
    let (store, prefix) = (&library.store, format!("{id}/"));
    let head = head(store, id)?.ok_or_else(|| unusable("it has no checkpoint".into()))?;
    let mut checkpoint =
        Checkpoint { head, inputs: Value::Null, nodes: vec![Default::default(); plan.steps.len()] };
    let index =
        |key: &str| key[prefix.len()..].parse().ok().filter(|index| *index < plan.steps.len());
    for (key, state) in store.range(&Table::<NodeState>::new(CHECKPOINTS), starting(&prefix))? {
        index(&key).into_iter().for_each(|node: usize| checkpoint.nodes[node].0 = state.clone());
    }
    for (key, value) in store.range(&Table::<Value>::new(OUTPUTS), starting(&prefix))? {
        match index(&key) {
            Some(node) => checkpoint.nodes[node].1 = Some(value),
            None if key.ends_with("inputs") => checkpoint.inputs = value,
            None => {}
        }
    }
    Run::restore(plan, checkpoint).map_err(unusable)
}

/// Removes some trees that ended before `cutoff` and are not `needed`. False once there are no more.
pub fn prune(store: &Store, cutoff: u64, needed: &HashSet<String>) -> Result<bool> {
    let (mut old, newest) = (Vec::new(), format!("{cutoff:0TIME_LENGTH$x}"));
    store.scan(&Table::<Raw>::new(ROOTS), starting(""), &mut |key, _| {
        let id = &key[key.len() - ROOT_ID_LENGTH..];
        if *id < *newest
            && old.len() < PRUNED_AT_ONCE
            && !needed.contains(id)
            && head(store, id)?.is_some_and(|it| it.status.is_final() && it.updated_at < cutoff)
        {
            old.extend(context(store, id)?.map(|context| (id.to_owned(), context)));
        }
        Ok(())
    })?;
    if !old.is_empty() {
        store.write(|changes| {
            for (id, Context { owner, idempotency_key, .. }) in &old {
                [RUNS, CHECKPOINTS, OUTPUTS, EVENTS]
                    .into_iter()
                    .try_for_each(|it| changes.remove_all(&Table::<Raw>::new(it), starting(id)))?;
                changes.remove(&Table::<Raw>::new(ROOTS), &owned(owner, id))?;
                idempotency_key.iter().try_for_each(|key| {
                    changes.remove(&Table::<Raw>::new(KEYS), &owned(owner, key))
                })?;
            }
            Ok(())
        })?;
    }
    Ok(old.len() == PRUNED_AT_ONCE)
}

#[test]
fn only_old_finished_trees_that_nobody_needs_are_pruned() {
    let folder = tempfile::tempdir().unwrap();
    let (store, mut rows) =
        (Store::new(folder.path().join("store"), String::new(), 1), Rows::default());
    let context = json!({"owner": {"token": "", "ancestors": []}, "templateId": "", "name": "", "secret": ""});
    let runs = [("completed", 10), ("completed", 10), ("paused", 10), ("failed", 200)];
    let ids = [0, 1, 2, 3].map(|number| format!("{number:024x}"));
    for (id, (status, at)) in ids.iter().zip(runs) {
        let limits = flow_engine::template::DEFAULT_LIMITS;
        let head = json!({"version": 1, "id": id, "semanticHash": "", "limits": limits, "status": status, "nodeRuns": 0, "seq": 0, "startedAt": 0, "updatedAt": at, "activeMs": 0});
        rows.put(ROOTS, format!("null/{id}"), &());
        for id in [id.clone(), child_id(id, "node", 1, 0)] {
            rows.put(RUNS, id.clone(), &context);
            rows.put(CHECKPOINTS, id, &head);
        }
    }
    rows.write(&store).unwrap();
    prune(&store, 100, &[ids[1].clone()].into()).unwrap();
    let kept = ids
        .map(|id| [child_id(&id, "node", 1, 0), id].map(|id| head(&store, &id).unwrap().is_some()));
    assert_eq!(kept, [[false; 2], [true; 2], [true; 2], [true; 2]]);
}
