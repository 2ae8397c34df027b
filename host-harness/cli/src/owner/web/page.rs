//! The page at `/`: each plugin with its tools and grants. It has no script.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::{Html, IntoResponse};

use crate::owner::harness::Harness;

const TEMPLATE: &str = include_str!("../../../../../client-ui/status.html");

pub async fn status(State(harness): State<Arc<Harness>>) -> impl IntoResponse {
    let mut sections = String::new();
    for plugin in &harness.plugins {
        let manifest = plugin.manifest();
        let tools = manifest.tools.iter().map(|tool| format!("{}: {}", tool.name, tool.title));
        let grants = plugin.grants().describe(&harness.runtime.credentials);
        let items: String =
            tools.chain(grants).map(|item| format!("<li>{}</li>", escape(&item))).collect();
        // Writing to a string cannot fail.
        let _ = write!(
            sections,
            "<h2>{}</h2><p>{}</p><ul>{items}</ul>",
            manifest.name,
            escape(&manifest.summary)
        );
    }
    let policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
    (
        [(header::CONTENT_SECURITY_POLICY, policy)],
        Html(TEMPLATE.replace("<!-- plugins -->", &sections)),
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
