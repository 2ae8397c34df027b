//! The page at `/`, its files, and what its shell asks about the plugins.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use dsh_wasm_runtime::{Grant, Plugin};
use schemars::JsonSchema;
use serde::Serialize;

use super::{bundle, error};
use crate::owner::config::HARNESS;
use crate::owner::harness::Harness;
use crate::owner::random_token;

const TEMPLATE: &str = include_str!("../../../../../client-ui/index.html");
const ENTRY: &str = "main.js";

#[derive(Serialize, JsonSchema)]
pub struct PluginInfo {
    name: String,
    version: String,
    summary: String,
    /// The address of its client's module.
    client: Option<String>,
    tools: Vec<String>,
    grants: Vec<Grant>,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    ok: bool,
    message: String,
}

fn entry(name: &str) -> String {
    format!("/assets/{}/{name}/{ENTRY}", bundle::VERSION)
}

fn client(harness: &Harness, plugin: &Plugin) -> Option<String> {
    let name = &plugin.manifest().name;
    bundle::file(bundle::trusted(harness, name)?, ENTRY).map(|_| entry(name))
}

/// Only the script with this answer's nonce runs, and what that imports. Nothing loads from elsewhere.
pub async fn index(State(harness): State<Arc<Harness>>) -> impl IntoResponse {
    let nonce = random_token();
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'strict-dynamic'; style-src 'unsafe-inline'; connect-src 'self'; \
         img-src 'self' data: blob:; media-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let clients = harness.plugins.iter().filter_map(|plugin| client(&harness, plugin));
    let mut scripts: String = clients
        .map(|url| format!(r#"<link rel="modulepreload" nonce="{nonce}" href="{url}" />"#))
        .collect();
    scripts +=
        &format!(r#"<script type="module" nonce="{nonce}" src="{}"></script>"#, entry(HARNESS));
    let headers =
        [(header::CONTENT_SECURITY_POLICY, policy), (header::CACHE_CONTROL, "no-store".into())];
    (headers, Html(TEMPLATE.replace("<!-- scripts -->", &scripts)))
}

pub async fn asset(
    State(harness): State<Arc<Harness>>,
    Path((version, name, path)): Path<(String, String, String)>,
) -> Response {
    let component =
        if name == HARNESS { Some(bundle::SHELL) } else { bundle::trusted(&harness, &name) };
    let Some(file) =
        component.and_then(|it| bundle::file(it, &path)).filter(|_| version == bundle::VERSION)
    else {
        return error(StatusCode::NOT_FOUND, "This version has no such file. Reload the page.");
    };
    let headers = [
        (header::CONTENT_TYPE, "text/javascript"),
        (header::CONTENT_ENCODING, "gzip"),
        (header::CACHE_CONTROL, "private, max-age=31536000, immutable"),
    ];
    (headers, file).into_response()
}

pub async fn plugins(State(harness): State<Arc<Harness>>) -> Json<Vec<PluginInfo>> {
    let described = harness.plugins.iter().map(|plugin| {
        let manifest = plugin.manifest();
        PluginInfo {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            summary: manifest.summary.clone(),
            client: client(&harness, plugin),
            tools: manifest.tools.iter().map(|tool| tool.name.clone()).collect(),
            grants: plugin.grants().describe(&harness.runtime.credentials),
        }
    });
    Json(described.collect())
}

pub async fn health(State(harness): State<Arc<Harness>>, Path(name): Path<String>) -> Response {
    let Some(plugin) = harness.plugin(&name) else {
        return error(StatusCode::NOT_FOUND, "There is no such plugin.");
    };
    let findings = match plugin.check().await {
        Ok(findings) => {
            findings.into_iter().map(|it| Finding { ok: it.ok, message: it.message }).collect()
        }
        Err(failure) => vec![Finding { ok: false, message: format!("{failure:#}") }],
    };
    Json(findings).into_response()
}

/// Also for the harness, and for a plugin that has no routes.
pub async fn config(
    State(harness): State<Arc<Harness>>,
    Path(name): Path<String>,
    request: Request,
) -> Response {
    let answered = super::plugin::config(&harness, &name, request).await;
    answered.unwrap_or_else(|failure| error(StatusCode::NOT_FOUND, failure))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pages_types_are_those_of_the_shells_routes() {
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code)]
        struct Answers {
            plugins: Vec<super::PluginInfo>,
            health: Vec<super::Finding>,
        }
        xtask::assert_schema_is_current::<Answers>("client-ui/src/shell/schema.json");
    }
}
