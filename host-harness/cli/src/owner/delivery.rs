//! What a front end lends to a call: its workspace, and its way of receiving files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use axum::http::{Request, header};
use dsh_wasm_runtime::{Body, Caller, Location, Plugin, SharedFile, Workspace};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use http_body_util::{BodyExt, Full, Limited};
use serde_json::Value;

use super::copies;
use super::harness::Harness;
use crate::protocol::Usage;

/// Where a caller on this machine gets its copies.
pub enum Local {
    Cache,
    Folder(PathBuf),
}

impl Local {
    /// The folder is made now, so that a wrong one fails before any work is done.
    pub fn choose(out: Option<PathBuf>) -> Result<Self> {
        let Some(out) = out else { return Ok(Self::Cache) };
        let probe = std::fs::create_dir_all(&out).and_then(|()| tempfile::tempfile_in(&out));
        probe.map_err(|error| Usage(format!("Cannot save into {}: {error}.", out.display())))?;
        Ok(Self::Folder(out))
    }
}

type LazyWorkspace = BoxFuture<'static, Result<Workspace, String>>;

pub struct Delivery {
    harness: Arc<Harness>,
    workspace: Shared<LazyWorkspace>,
    /// `None` for a caller that may be on another machine, which gets links alone.
    local: Option<Local>,
    /// That of links, in place of a server of the harness.
    origin: Option<String>,
    started: SystemTime,
}

impl Delivery {
    pub fn new(
        harness: Arc<Harness>,
        workspace: LazyWorkspace,
        local: Option<Local>,
        origin: Option<String>,
    ) -> Arc<Self> {
        Arc::new(Self {
            harness,
            workspace: workspace.shared(),
            local,
            origin,
            started: SystemTime::now(),
        })
    }

    async fn deliver(&self, plugin: &Plugin, file: SharedFile) -> Result<Location> {
        let prefix =
            plugin.manifest().route_prefix.as_deref().context("the plugin has no routes")?;
        let public = self.harness.own.borrow().public_origin();
        let origin = self.origin.clone().or_else(|| self.harness.links.origin(public));
        let url = self.harness.links.link(origin, prefix, &file.route)?;
        let Some(local) = &self.local else { return Ok(Location { url, path: None }) };
        let body =
            fetch(plugin, &file.route, file.content, matches!(local, Local::Folder(_))).await?;
        let path = match local {
            Local::Folder(folder) => copies::save(folder, &file.name, body).await?,
            Local::Cache => {
                let room = self.harness.own.borrow().cache_bytes();
                self.harness.cache.keep(&file.name, body, room, self.started).await?
            }
        };
        Ok(Location { url, path: Some(path.display().to_string()) })
    }
}

impl Caller for Delivery {
    fn workspace(&self) -> BoxFuture<'_, Result<Workspace>> {
        self.workspace.clone().map(|workspace| workspace.map_err(anyhow::Error::msg)).boxed()
    }

    fn share<'a>(
        &'a self,
        plugin: &'a Plugin,
        file: SharedFile,
    ) -> BoxFuture<'a, Result<Location>> {
        self.deliver(plugin, file).boxed()
    }

    fn save<'a>(
        &'a self,
        plugin: &'a Plugin,
        file: SharedFile,
        folder: PathBuf,
    ) -> BoxFuture<'a, Result<PathBuf>> {
        Box::pin(async move {
            let body = fetch(plugin, &file.route, file.content, true).await?;
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("Cannot make {}", folder.display()))?;
            copies::save(&folder, &file.name, body).await
        })
    }
}

/// With `any_size` it asks as a download manager would, which a limit on whole files exempts.
async fn fetch(
    plugin: &Plugin,
    route: &str,
    content: Option<Vec<u8>>,
    any_size: bool,
) -> Result<Body> {
    if let Some(content) = content {
        return Ok(Full::from(content).map_err(std::io::Error::other).boxed_unsync());
    }
    let mut request = Request::get(route);
    if any_size {
        request = request.header(header::RANGE, "bytes=0-");
    }
    let response = plugin.handle(request.body(Body::default())?).await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response.into_body());
    }
    // An empty file has no first byte.
    if status == axum::http::StatusCode::RANGE_NOT_SATISFIABLE {
        return Ok(Body::default());
    }
    let body = Limited::new(response.into_body(), 64 << 10).collect().await.ok();
    let body = body.and_then(|body| serde_json::from_slice::<Value>(&body.to_bytes()).ok());
    match body.unwrap_or_default()["error"].as_str() {
        Some(message) => bail!("{message}"),
        None => bail!("Its route answered {status}."),
    }
}
