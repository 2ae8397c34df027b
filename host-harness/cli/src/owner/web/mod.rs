//! The HTTP server of `dsh-wasm serve` and of the DSH bridge: the page, MCP, and each plugin's routes.

mod api;
pub mod bundle;
mod guard;
mod links;
mod page;
mod plugin;
mod unread;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Extension, Json, Router, middleware};
use dsh_wasm_runtime::services::Principal;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::guard::Guard;
pub use self::links::Links;
use super::harness::Harness;
use super::mcp::{Session, Transport};

/// Above the largest workflow that a tool takes as an argument.
const MAX_MCP_REQUEST_BYTES: usize = 128 << 20;

pub enum Role {
    /// Links lead here, and MCP is served.
    Standalone {
        workspace: Option<PathBuf>,
        /// The page's workspace, if there is no other.
        folder: PathBuf,
    },
    BehindDsh,
}

/// Listens until it is dropped.
pub struct Server {
    pub port: u16,
    origin: Arc<str>,
    _stop: DropGuard,
}

impl Server {
    pub async fn start(
        harness: Arc<Harness>,
        port: u16,
        token: String,
        role: Role,
    ) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener =
            listener.with_context(|| format!("Choose another --port: cannot listen on {port}"))?;
        let address = listener.local_addr()?;
        let origin: Arc<str> = format!("http://{address}").into();
        let stopping = CancellationToken::new();
        let guard = Guard { harness: harness.clone(), token, port: address.port() };
        let mut router = Router::new()
            .route("/", get(page::index))
            .route("/dsh-wasm/", get(page::index))
            .route("/dsh-wasm/frame", get(page::frame))
            .route("/dsh-wasm/assets/{version}/{plugin}/{file}", get(page::asset))
            .nest("/dsh-wasm/api", api::routes());
        let mut principal = Principal { is_ticket_only: true, ..Principal::default() };
        if let Role::Standalone { workspace, folder } = role {
            principal = Principal {
                workspace: vec![workspace.clone().unwrap_or(folder)],
                ..Principal::default()
            };
            harness.links.add_origin(&origin)?;
            router =
                router.route_service("/mcp", mcp(harness.clone(), workspace, stopping.clone()));
        }
        let router = router
            .fallback(plugin::answer)
            .with_state(harness)
            .layer(Extension(principal))
            .layer(middleware::map_request(unread::drain))
            .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit));

        // Without it small answers can wait 40 ms; with a failure they only do that.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, router)
            .with_graceful_shutdown(stopping.clone().cancelled_owned());
        tokio::spawn(serving.into_future());
        Ok(Self { port: address.port(), origin, _stop: stopping.drop_guard() })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }
}

fn mcp(
    harness: Arc<Harness>,
    workspace: Option<PathBuf>,
    stopping: CancellationToken,
) -> StreamableHttpService<Session, LocalSessionManager> {
    // The guard checks `Host` for every route, this one included.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(MAX_MCP_REQUEST_BYTES)
        .with_cancellation_token(stopping.child_token());
    let session = move || {
        Ok(Session::new(harness.clone(), Transport::Http(stopping.clone()), workspace.clone()))
    };
    StreamableHttpService::new(session, Arc::new(LocalSessionManager::default()), config)
}

fn error(status: StatusCode, message: impl std::fmt::Display) -> Response {
    (status, Json(serde_json::json!({ "error": format!("{message:#}") }))).into_response()
}
