//! The page and its files.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use super::{bundle, error};
use crate::owner::config::HARNESS;
use crate::owner::harness::Harness;
use crate::owner::random_token;

const TEMPLATE: &str = include_str!("../../../../../client-ui/index.html");
const FRAME: &str = include_str!("../../../../../client-ui/frame.html");
/// No origin and no network. The third party's page inside inherits it.
const FRAME_POLICY: &str = "sandbox allow-scripts allow-forms; default-src 'none'; \
    script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:; \
    media-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

/// Only the script with this answer's nonce runs, and what that imports. Nothing loads from elsewhere.
pub async fn index(State(harness): State<Arc<Harness>>) -> impl IntoResponse {
    let nonce = random_token();
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'strict-dynamic'; style-src 'unsafe-inline'; connect-src 'self'; \
         img-src 'self' data: blob:; media-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'"
    );
    let plugins = harness.plugins();
    let clients = plugins.iter().filter_map(|plugin| bundle::entry(&plugin.manifest().name));
    let clients =
        clients.map(|url| format!(r#"<link rel="modulepreload" nonce="{nonce}" href="{url}" />"#));
    let shell = bundle::entry(HARNESS)
        .map(|url| format!(r#"<script type="module" nonce="{nonce}" src="{url}"></script>"#));
    let headers =
        [(header::CONTENT_SECURITY_POLICY, policy), (header::CACHE_CONTROL, "no-store".into())];
    (headers, Html(TEMPLATE.replace("<!-- scripts -->", &clients.chain(shell).collect::<String>())))
}

pub async fn frame() -> impl IntoResponse {
    ([(header::CONTENT_SECURITY_POLICY, FRAME_POLICY)], Html(FRAME))
}

pub async fn asset(Path((version, name, path)): Path<(String, String, String)>) -> Response {
    let Some(file) = bundle::file(&name, &path).filter(|_| version == bundle::VERSION) else {
        return error(StatusCode::NOT_FOUND, "This version has no such file. Reload the page.");
    };
    let headers = [
        (header::CONTENT_TYPE, "text/javascript"),
        (header::CONTENT_ENCODING, "gzip"),
        (header::CACHE_CONTROL, "private, max-age=31536000, immutable"),
    ];
    (headers, file).into_response()
}
