//! Everything that touches wasmtime's WASI modules, whose 0.3 half is still experimental.

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use wasmtime::component::{Accessor, Linker};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
pub(crate) use wasmtime_wasi_http::p3::bindings::{
    Service as Routes, ServiceIndices as RouteIndices,
};
pub(crate) use wasmtime_wasi_http::{Error as HttpError, RequestOptions, WasiBody};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use crate::grants::DirectoryGrant;
use crate::network::Network;
use crate::sandbox::Sandbox;

/// The streamed body of a route's request or response.
pub type Body = UnsyncBoxBody<Bytes, std::io::Error>;

pub(crate) struct Wasi {
    core: WasiCtx,
    http: WasiHttpCtx,
}

impl Wasi {
    /// No environment, arguments, standard streams or sockets: only these directories.
    pub fn new(directories: &[DirectoryGrant]) -> Result<Self> {
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        // The instance has a thread of its own, and a file call stops the guest either way.
        builder.allow_blocking_current_thread(true);
        for DirectoryGrant { guest_path, host_path, writable } in directories {
            let unusable = || format!("cannot open {}", host_path.display());
            let rights = if *writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
            let opened = builder.preopened_dir(host_path, guest_path, rights);
            opened.map_err(anyhow::Error::from).with_context(unusable)?;
        }
        Ok(Self { core: builder.build(), http: WasiHttpCtx::new() })
    }
}

/// WASI 0.2 is for the guests' standard libraries.
pub(crate) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi::p3::add_to_linker(linker)?;
    wasmtime_wasi_http::p3::add_to_linker(linker)
}

/// Passes a request to the plugin's routes. The outer error is a trap.
pub(crate) async fn handle(
    routes: &Routes,
    accessor: &Accessor<Sandbox>,
    request: Request<Body>,
) -> wasmtime::Result<Result<Response<Body>>> {
    let request = request.map(|body| body.map_err(|_| HttpError::ConnectionTerminated));
    let request = accessor.with(|mut access| {
        wasmtime_wasi_http::p3::Request::from_http(&mut access.get().network, request).0
    });
    // The plugin hears at once when the body is dropped, as it is when its reader has gone.
    let (sending, sent) = tokio::sync::oneshot::channel::<()>();
    let sent = async move { sent.await.or(Ok(())) };
    let response = match routes.handle(accessor, request).await? {
        Ok(response) => accessor.with(|access| response.into_http(access, sent))?,
        Err(code) => return Ok(Err(anyhow!("The plugin's route failed: {code}"))),
    };
    let convert = move |error| {
        let _held = &sending;
        std::io::Error::other(error)
    };
    Ok(Ok(response.map(|body| body.map_err(convert).boxed_unsync())))
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.core, table: &mut self.table }
    }
}

impl WasiHttpView for Sandbox {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView {
            ctx: &mut self.wasi.http,
            table: &mut self.table,
            hooks: &mut self.network,
        }
    }
}

type Pending<T> = Box<dyn Future<Output = Result<T, HttpError>> + Send>;

impl WasiHttpHooks for Network {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _consumed: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let network = self.clone();
        Box::new(async move {
            let response = network.send(request, options.unwrap_or_default()).await?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}
