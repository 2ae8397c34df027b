//! Requests under a plugin's prefix: its `/config`, which the harness answers, and its own routes.

use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use dsh_wasm_runtime::{Object, Plugin};
use heck::ToUpperCamelCase;
use http_body_util::BodyExt;
use serde_json::json;

use super::error;
use crate::owner::harness::Harness;

const MAX_PATCH_BYTES: usize = 1 << 20;

/// Nothing that a route serves runs script or loads from elsewhere. Browsers play a video that is
/// opened directly only if its page keeps its origin.
const CONTENT_POLICY: &str = "sandbox allow-same-origin allow-downloads; default-src 'none'; \
    img-src 'self' data:; media-src 'self'; style-src 'unsafe-inline'";

/// Headers that would act on the whole origin, or let another origin read the answer.
const WITHHELD: &[&str] =
    &["access-control-allow-origin", "clear-site-data", "service-worker-allowed"];

pub async fn answer(State(harness): State<Arc<Harness>>, request: Request) -> Response {
    let target = request.uri().path_and_query().map_or("", |it| it.as_str());
    let found = harness.plugins().into_iter().find_map(|plugin| {
        let route = target.strip_prefix(plugin.manifest().route_prefix.as_ref()?)?;
        Some((plugin, route.starts_with('/').then(|| route.to_owned())?))
    });
    let Some((plugin, route)) = found else {
        return error(StatusCode::NOT_FOUND, "Nothing is at this address.");
    };

    confined(if route.split('?').next() == Some("/config") {
        config(&harness, &plugin.manifest().name, request).await
    } else {
        forward(&plugin, &route, request).await
    })
}

/// An answer that can do nothing in our origin.
pub fn confined(answered: Result<Response>) -> Response {
    let mut response =
        answered.unwrap_or_else(|failure| error(StatusCode::INTERNAL_SERVER_ERROR, failure));
    let headers = response.headers_mut();
    for name in WITHHELD {
        headers.remove(*name);
    }
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_POLICY));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub async fn forward(plugin: &Plugin, route: &str, mut request: Request) -> Result<Response> {
    *request.uri_mut() = route.parse()?;
    let request = request.map(|body| body.map_err(std::io::Error::other).boxed_unsync());
    Ok(plugin.handle(request).await?.map(Body::new))
}

/// With `?schema` the answer has the settings' schema too.
pub async fn config(harness: &Harness, name: &str, request: Request) -> Result<Response> {
    #[derive(serde::Deserialize)]
    struct Change {
        patch: Object,
    }

    let wants_schema = request.uri().query() == Some("schema");
    let current = || {
        let (mut config, grants) = (
            harness.settings_of(name)?,
            harness.plugin(name).map(|it| it.grants()).unwrap_or_default(),
        );
        for (credential, present) in grants.credentials(&harness.runtime.credentials) {
            config.insert(format!("has{}", credential.to_upper_camel_case()), present.into());
        }
        for (key, folder) in grants.folders_in_use {
            config.insert(key, folder.display().to_string().into());
        }
        config.extend(wants_schema.then(|| ("schema".into(), harness.schema_of(name))));
        config.insert("writable".into(), true.into());
        anyhow::Ok(config)
    };
    Ok(match *request.method() {
        Method::GET | Method::HEAD => Json(current()?).into_response(),
        Method::POST => {
            let Ok(body) = to_bytes(request.into_body(), MAX_PATCH_BYTES).await else {
                return Ok(error(StatusCode::PAYLOAD_TOO_LARGE, "A patch may have 1 MiB at most."));
            };
            match serde_json::from_slice::<Change>(&body) {
                Err(cause) => error(
                    StatusCode::BAD_REQUEST,
                    format!("Expected {{\"patch\": {{…}}}}: {cause}."),
                ),
                Ok(change) => match harness.change_settings(name, change.patch).await {
                    Ok(()) => Json(json!({"ok": true, "config": current()?})).into_response(),
                    Err(cause) => error(StatusCode::CONFLICT, cause),
                },
            }
        }
        _ => error(StatusCode::METHOD_NOT_ALLOWED, "config takes GET and POST."),
    })
}
