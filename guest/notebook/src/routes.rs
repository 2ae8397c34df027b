//! The routes under `/nb2`. Their arguments are those of the query and of the JSON body together.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::http::{Method, Request, Response};
use dsh_wasm_sdk::{Definition, Error, Principal, Result, events, routes, stamp, task};
use futures::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::actions::{Asking, browsing, cells, files, reading, running};
use crate::session::State;
use crate::{Notebooks, ai, failure, refusal};

const MAX_BODY_BYTES: usize = 4 << 20;
const HEARTBEAT: Duration = Duration::from_secs(15);
/// How often the file of a notebook that is shown is looked at.
const DISK_CHECK: Duration = Duration::from_secs(2);

pub fn add(definition: Definition<Notebooks>) -> Definition<Notebooks> {
    let (get, post) = (|| Method::GET, || Method::POST);
    definition
        .route(get(), "/health", async |all: &Notebooks, request| {
            or_failure(read(all, request).await.and_then(|(it, _)| health(all, &it)))
        })
        .route(get(), "/events", raw(follow))
        .route(get(), "/state", raw(state))
        .route(get(), "/notebooks", json(reading::list))
        .route(post(), "/notebook/new", json(files::new))
        .route(post(), "/notebook/open", json(files::open))
        .route(post(), "/notebook/save", json(files::save))
        .route(post(), "/notebook/saveAs", json(files::save))
        .route(post(), "/notebook/activate", json(files::activate))
        .route(post(), "/notebook/close", json(files::close))
        .route(post(), "/notebook/reload", json(files::reload))
        .route(post(), "/notebook/setCwd", json(files::set_cwd))
        .route(post(), "/cell/add", json(cells::add))
        .route(post(), "/cell/edit", json(cells::edit))
        .route(post(), "/cell/delete", json(cells::delete))
        .route(post(), "/cell/move", json(cells::move_to))
        .route(post(), "/cell/clearOutputs", json(cells::clear_outputs))
        .route(post(), "/cell/merge", json(cells::merge))
        .route(post(), "/cell/split", json(cells::split))
        .route(post(), "/cell/revert", json(cells::revert))
        .route(get(), "/cell/history", json(reading::history))
        .route(post(), "/cell/run", json(running::run))
        .route(post(), "/runAll", json(running::run_all))
        .route(post(), "/kernel/interrupt", json(running::interrupt))
        .route(post(), "/kernel/restart", json(running::restart))
        .route(post(), "/kernel/select", json(running::select))
        .route(post(), "/kernel/input", json(running::input))
        .route(get(), "/kernels", json(running::kernels))
        .route(get(), "/vars", json(reading::variables))
        .route(post(), "/complete", json(reading::complete))
        .route(post(), "/inspect", json(reading::inspect))
        .route(get(), "/diagnostics", json(reading::diagnostics))
        .route(get(), "/fs/list", json(browsing::list))
        .route(get(), "/file", raw(browsing::file))
        .route(get(), "/ai/health", json(ai::health))
        .route(get(), "/ai/efforts", json(ai::health))
        .route(get(), "/ai/models", json(ai::models))
        .route(post(), "/ai/stream", raw(ai::stream))
        .route(post(), "/ai/complete", json(ai::complete))
}

fn json<A: DeserializeOwned>(
    action: impl AsyncFn(&Asking<'_>, A) -> Result<Value> + Copy + 'static,
) -> impl AsyncFn(&Notebooks, Request) -> Result<Response> + Copy + 'static {
    raw(async move |asking: &Asking<'_>, arguments: A| {
        routes::json(&action(asking, arguments).await?)
    })
}

fn raw<A: DeserializeOwned>(
    action: impl AsyncFn(&Asking<'_>, A) -> Result<Response> + Copy + 'static,
) -> impl AsyncFn(&Notebooks, Request) -> Result<Response> + Copy + 'static {
    async move |notebooks: &Notebooks, request: Request| {
        let answering = async {
            let (asking, arguments) = read(notebooks, request).await?;
            action(&asking, serde_json::from_value(arguments).map_err(invalid)?).await
        };
        or_failure(answering.await)
    }
}

fn or_failure(answered: Result<Response>) -> Result<Response> {
    answered.or_else(|error| routes::json_with(error.status(), &failure(&error)))
}

fn invalid(error: serde_json::Error) -> Error {
    Error::invalid(format!("The request is not valid: {error}."))
}

async fn read(notebooks: &Notebooks, request: Request) -> Result<(Asking<'static>, Value)> {
    let (mut arguments, mut head): (Map<String, Value>, _) =
        (routes::query(&request)?, Request::default());
    head.headers_mut().clone_from(request.headers());
    let cursor = events::cursor(&request)?;
    let (token, given) = (
        &notebooks.shared.settings().token,
        head.headers().get("x-nb2-token").and_then(|it| it.to_str().ok()),
    );
    if !token.is_empty()
        && ![given, arguments.get("token").and_then(Value::as_str)].contains(&Some(token))
    {
        return Err(refusal(
            401,
            "TOKEN",
            "Send the setting notebook.token as x-nb2-token or ?token=.",
        ));
    }
    arguments.extend(routes::body::<Map<_, _>>(request, MAX_BODY_BYTES).await?);
    arguments.insert("cursor".into(), cursor.into());
    let text = |key: &str| arguments.get(key).and_then(Value::as_str);
    let session = notebooks.session(Principal::of_request(&head, text("sid"))?)?;
    let notebook = text("key").or(text("notebook")).map(String::from);
    Ok((Asking { session, notebook, call: None, pictures: Default::default() }, arguments.into()))
}

fn health(notebooks: &Notebooks, asking: &Asking) -> Result<Response> {
    let (workspace, started_at) = (asking.session.owner().workspace, notebooks.shared.started_at);
    routes::json(&json!({
        "ok": true, "pkg": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "build": format!("{started_at:x}"),
        "uptimeMs": stamp::now_ms().saturating_sub(started_at), "logCap": crate::events::MAX_KEPT, "heartbeatMs": HEARTBEAT.as_millis() as u64,
        "sessions": notebooks.sessions.borrow().len(), "dir": workspace, "dirSource": "workspace",
    }))
}

async fn state(asking: &Asking<'_>, _: Value) -> Result<Response> {
    let (tab, around) = (
        if asking.notebook.is_some() { Some(asking.tab()?) } else { asking.tab().ok() },
        &asking.session.around,
    );
    let (cells, (tabs, active)) =
        (tab.as_ref().map(|tab| tab.cells()).unwrap_or_default(), around.views());
    let notebook = tab.map(|tab| tab.notebook(&cells));
    routes::json(&State {
        seq: around.log.last(),
        sid: &around.sid,
        workspace: asking.session.owner().workspace,
        active,
        tabs,
        notebook,
    })
}

#[derive(Deserialize)]
struct Resuming {
    cursor: Option<u64>,
}

async fn follow(asking: &Asking<'_>, Resuming { cursor }: Resuming) -> Result<Response> {
    let (around, session) = (&asking.session.around, Rc::downgrade(&asking.session));
    let watching = async move {
        while let Some(session) = session.upgrade() {
            drop(session.tab(None));
            drop(session);
            task::sleep(DISK_CHECK).await;
        }
    };
    let texts = around.log.follow(&around.sid, cursor).take_until(watching);
    events::respond_as("text/event-stream", (":\n\n", HEARTBEAT), texts)
}

#[test]
fn the_schema_of_the_routes_is_current() {
    /// What the page reads.
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Answers<'a> {
        state: State<'a>,
        event: crate::events::Event<'a>,
        candidate: crate::kernel::choice::Candidate,
        version: crate::records::Version,
    }
    xtask::assert_schema_is_current::<Answers>("client-ui/src/notebook/api/schema.json");
}
