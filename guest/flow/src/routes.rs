//! The routes under `/flow`. Each that needs an owner takes `?sid`, DSH's conversation.

use std::collections::BTreeMap;

use dsh_wasm_sdk::http::{Method, Request, Response};
use dsh_wasm_sdk::{Definition, Error, Principal, Result, events, routes};
use flow_engine::{Object, diff};
use futures::stream;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::catalogue::Catalogue;
use crate::library::{self, Expected};
use crate::views::{Approval, RunDetails};
use crate::{Flow, records, refusal};

const MAX_BODY_BYTES: usize = 20 << 20;
const MAX_PAGE: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Query {
    sid: Option<String>,
    query: Option<String>,
    limit: Option<usize>,
    before: Option<String>,
    #[serde(alias = "afterSeq")]
    after: Option<u64>,
    node_id: Option<String>,
}

/// A request that has been read.
struct Asked {
    query: Query,
    /// The parts of its path.
    parts: Vec<String>,
    head: Request,
    body: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Change {
    /// An object, or a string of JSON or YAML.
    #[serde(alias = "candidate", alias = "templateJson")]
    template: Option<Box<RawValue>>,
    expected_revision: Option<u32>,
    expected_hash: Option<String>,
    /// For a diff: a published revision in place of the draft.
    revision: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Decision {
    token: String,
    approved: bool,
}

#[derive(Serialize, JsonSchema)]
struct Trace {
    #[serde(flatten)]
    details: RunDetails,
    #[schemars(with = "Object")]
    template: Value,
    /// Of this run and those below it.
    approvals: Vec<Approval>,
}

pub fn add(definition: Definition<Flow>) -> Definition<Flow> {
    definition
        .route(Method::GET, "/catalog", json(async |flow, it| Ok(json!(it.catalogue(flow).await?.list(it.query.query.as_deref(), it.query.limit.unwrap_or(usize::MAX))))))
        .route(Method::GET, "/templates", json(async |flow, it| Ok(json!({"workflows": flow.library.list(it.query.query.as_deref())?}))))
        .route(Method::POST, "/templates", json(async |flow, it| flow.library.save(it.body::<Change>()?.read()?, None, None)))
        .route(Method::GET, "/templates/{id}", json(async |flow, it| flow.library.draft(it.id())))
        .route(Method::PUT, "/templates/{id}", json(update))
        .route(Method::GET, "/templates/{id}/revisions/{n}", json(async |flow, it| flow.library.revision(it.id(), it.parts[3].parse().unwrap_or(0))))
        .route(Method::POST, "/templates/{id}/diff", json(compare))
        .route(Method::POST, "/templates/{id}/publish", json(publish))
        .route(Method::POST, "/validate", json(async |flow, it| it.catalogue(flow).await?.validate(&it.body::<Change>()?.text()?)))
        .route(Method::POST, "/read", json(async |_, it| Ok(json!({"template": it.body::<Change>()?.read()?}))))
        .route(Method::POST, "/examples", json(async |flow, it| flow.library.add_examples(&it.catalogue(flow).await?)))
        .route(Method::POST, "/runs", json(async |flow, it| Ok(flow.start_run(it.owner()?, it.body()?).await?.result)))
        .route(Method::GET, "/runs", json(async |flow, it| Ok(json!({"runs": flow.recent(&it.owner()?, it.query.before.as_deref(), it.limit(50))?}))))
        .route(Method::GET, "/runs/{id}", json(trace))
        .route(Method::POST, "/runs/{id}/control", json(control))
        .route(Method::POST, "/runs/{id}/rerun", json(async |flow, it| Ok(flow.rerun(it.owner()?, it.id(), it.body()?).await?.result)))
        .route(Method::POST, "/runs/{id}/approval", json(decide))
        .route(Method::GET, "/runs/{id}/events", async |flow: &Flow, request| follow(flow, request).await.or_else(refused))
        .route(Method::GET, "/events", async |flow: &Flow, request| flow.library.news.stream(&request))
}

async fn update(flow: &Flow, asked: Asked) -> Result<library::Saved> {
    let change: Change = asked.body()?;
    flow.library.save(change.read()?, Some(asked.id()), Some(change.expected()?))
}

async fn compare(flow: &Flow, asked: Asked) -> Result<diff::Diff> {
    let change: Change = asked.body()?;
    let saved = change.revision.map_or_else(
        || flow.library.draft(asked.id()),
        |it| flow.library.revision(asked.id(), it),
    )?;
    Ok(diff::between(&saved.template, &change.read()?))
}

async fn publish(flow: &Flow, asked: Asked) -> Result<library::Stamp> {
    let catalogue = asked.catalogue(flow).await?;
    flow.library.publish(asked.id(), asked.body::<Change>()?.expected()?, &catalogue)
}

async fn trace(flow: &Flow, asked: Asked) -> Result<Trace> {
    let (id, context) = (asked.id(), flow.owned(&asked.owner()?, asked.id())?);
    let events = (asked.query.after.unwrap_or(0), asked.limit(200));
    let (details, overview) = flow.details(id, &context, asked.query.node_id.as_deref(), events)?;
    Ok(Trace {
        details,
        template: records::template(&flow.library, id, &context)?,
        approvals: overview.approvals,
    })
}

async fn control(flow: &Flow, asked: Asked) -> Result<crate::views::RunResult> {
    let inputs = flow.prepare(&asked.owner()?, asked.id(), asked.body()?)?;
    Ok(flow.carry_out(asked.id(), inputs).await?.result)
}

async fn decide(flow: &Flow, asked: Asked) -> Result<crate::views::RunResult> {
    let Decision { token, approved } = asked.body()?;
    Ok(flow.decide(&asked.owner()?, asked.id(), &token, approved).await?.result)
}

/// Each event is a message. `changed` says that a run below has another question, and `end` that no more will come.
async fn follow(flow: &Flow, request: Request) -> Result<Response> {
    let asked = Asked::read(request).await?;
    let (id, library) = (asked.id().to_owned(), flow.library.clone());
    flow.owned(&asked.owner()?, &id)?;
    let after = asked.query.after.unwrap_or(0);
    let pages = stream::unfold(Some((after, flow.runner.watch(&id))), move |place| {
        let (id, library) = (id.clone(), library.clone());
        async move {
            let (after, mut watcher) = place?;
            let read = || records::events(&library.store, &id, after, MAX_PAGE).ok();
            let mut page = read()?;
            if page.is_empty() {
                let is_live = match &mut watcher {
                    Some(watcher) => watcher.changed().await.is_ok(),
                    None => false,
                };
                page = read()?;
                if page.is_empty() {
                    return Some((
                        format!(
                            "event: {}\ndata: {{}}\n\n",
                            if is_live { "changed" } else { "end" }
                        ),
                        is_live.then_some((after, watcher)),
                    ));
                }
            }
            let text = page
                .iter()
                .map(|event| format!("id: {}\ndata: {event}\n\n", event["seq"]))
                .collect();
            Some((text, Some((after + page.len() as u64, watcher))))
        }
    });
    events::respond(pages)
}

fn json<T: Serialize>(
    handler: impl AsyncFn(&Flow, Asked) -> Result<T> + Copy + 'static,
) -> impl AsyncFn(&Flow, Request) -> Result<Response> + Copy + 'static {
    async move |flow: &Flow, request: Request| {
        let answer = async { handler(flow, Asked::read(request).await?).await };
        answer.await.map_or_else(refused, |value| routes::json(&value))
    }
}

fn refused(error: Error) -> Result<Response> {
    routes::json_with(error.status(), &refusal::answer(&error))
}

impl Asked {
    async fn read(request: Request) -> Result<Self> {
        let (mut query, parts) = (
            routes::query::<Query>(&request)?,
            request.uri().path().split('/').skip(1).map(String::from).collect(),
        );
        let mut head = Request::default();
        head.headers_mut().clone_from(request.headers());
        query.after = events::cursor(&request)?.or(query.after);
        let mut body: BTreeMap<String, Box<RawValue>> =
            routes::body(request, MAX_BODY_BYTES).await?;
        query.sid =
            body.remove("sid").map(|sid| parse(sid.get().as_bytes())).transpose()?.or(query.sid);
        Ok(Self { query, parts, head, body })
    }

    fn id(&self) -> &str {
        &self.parts[1]
    }

    fn limit(&self, default: usize) -> usize {
        self.query.limit.unwrap_or(default).min(MAX_PAGE)
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T> {
        parse(&serde_json::to_vec(&self.body)?)
    }

    fn owner(&self) -> Result<Principal> {
        Principal::of_request(&self.head, self.query.sid.as_deref())
    }

    async fn catalogue<'a>(&self, flow: &'a Flow) -> Result<Catalogue<'a>> {
        Catalogue::of(&flow.library, &self.owner()?).await
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| Error::invalid(format!("The body is not valid: {error}.")))
}

impl Change {
    fn text(&self) -> Result<String> {
        let raw = self.template.as_ref().ok_or_else(|| Error::invalid("Give the template."))?.get();
        Ok(serde_json::from_str(raw).unwrap_or_else(|_| raw.into()))
    }

    fn read(&self) -> Result<Value> {
        library::read(&self.text()?)
    }

    fn expected(&self) -> Result<Expected<'_>> {
        let revision = self.expected_revision.ok_or_else(|| {
            Error::invalid("Give expectedRevision, that of the draft that you read.")
        })?;
        Ok(Expected { revision, hash: self.expected_hash.as_deref() })
    }
}

#[test]
fn the_schema_of_the_routes_is_current() {
    /// What the page reads.
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Answers<'a> {
        catalog: crate::catalogue::Listing<'a>,
        validation: crate::catalogue::Validation,
        entry: library::Entry,
        saved: library::Saved,
        diff: diff::Diff,
        result: crate::views::RunResult,
        summary: crate::views::RunSummary,
        trace: Trace,
        news: crate::views::News,
    }
    xtask::assert_schema_is_current::<Answers>("client-ui/src/flow/api/schema.json");
}
