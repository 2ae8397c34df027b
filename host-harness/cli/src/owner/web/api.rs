//! What the page's shell asks about the plugins, and does with them.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::json;

use super::{error, plugin};
use crate::owner::components::MAX_COMPONENT_BYTES;
use crate::owner::harness::Harness;
use crate::protocol::Change;

type Shared = State<Arc<Harness>>;

pub fn routes() -> Router<Arc<Harness>> {
    Router::new()
        .route(
            "/inspect",
            post(async |harness: Shared, file: Bytes| answer(harness.inspect(&file).await)),
        )
        .route("/install", post(install))
        .layer(DefaultBodyLimit::max(MAX_COMPONENT_BYTES))
        .route("/plugins", get(async |harness: Shared| Json(harness.list())))
        .route("/plugins/{name}", post(change))
        .route(
            "/plugins/{name}/enabling",
            get(async |harness: Shared, Path(name): Path<String>| {
                answer(harness.inspect_enabling(&name).await)
            }),
        )
        .route("/plugins/{name}/health", get(health))
        .route("/plugins/{name}/config", any(config))
        .route("/plugins/{name}/page", get(page))
        .route("/plugins/{name}/route", any(route))
}

fn answer(result: anyhow::Result<impl Serialize>) -> Response {
    result.map_or_else(|cause| error(StatusCode::BAD_REQUEST, cause), |it| Json(it).into_response())
}

fn parameter(uri: &Uri, name: &str) -> String {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.collect::<HashMap<_, _>>().remove(name).unwrap_or_default().into()
}

async fn install(harness: Shared, uri: Uri, file: Bytes) -> Response {
    answer(harness.install(&file, &parameter(&uri, "sha256")).await)
}

async fn change(harness: Shared, Path(name): Path<String>, body: Bytes) -> Response {
    answer(
        async { harness.change_plugin(&name, serde_json::from_slice::<Change>(&body)?).await }
            .await,
    )
}

async fn health(harness: Shared, Path(name): Path<String>) -> Response {
    Json(harness.health(&name).await).into_response()
}

/// Also for the harness, and for a plugin that has no routes.
async fn config(harness: Shared, Path(name): Path<String>, request: Request) -> Response {
    let answered = plugin::config(&harness, &name, request).await;
    answered.unwrap_or_else(|failure| error(StatusCode::NOT_FOUND, failure))
}

/// As JSON, so that it never runs outside its frame.
async fn page(harness: Shared, Path(name): Path<String>) -> Response {
    match harness.plugin(&name).and_then(|plugin| plugin.manifest().page.clone()) {
        Some(html) => Json(json!({ "html": html })).into_response(),
        None => error(StatusCode::NOT_FOUND, "There is no such page."),
    }
}

/// For a third party's page. Whatever `?path` says, only that plugin sees it, and never `config`.
async fn route(harness: Shared, Path(name): Path<String>, request: Request) -> Response {
    let path = parameter(request.uri(), "path");
    match harness.plugin(&name).filter(|_| path.starts_with('/')) {
        Some(found) => plugin::confined(plugin::forward(&found, &path, request).await),
        None => error(StatusCode::NOT_FOUND, "There is no such route."),
    }
}

#[cfg(test)]
mod tests {
    use crate::protocol::{Check, Listed, Proposal};

    #[test]
    fn the_schema_of_the_shells_routes_is_current() {
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code)]
        struct Answers {
            plugins: Vec<Listed>,
            health: Vec<Check>,
            inspect: Proposal,
        }
        xtask::assert_schema_is_current::<Answers>("client-ui/src/shell/schema.json");
    }
}
