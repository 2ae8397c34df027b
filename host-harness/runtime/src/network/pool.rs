//! Kept-alive HTTP and HTTPS connections.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, Response};
use hyper::body::Incoming;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};

use crate::lock;
use crate::wasi::{HttpError, WasiBody};

/// Below the five seconds after which many gateways close, so that no request races with that.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

type Client = legacy::Client<HttpsConnector<HttpConnector>, WasiBody>;

/// One client for HTTP and one for HTTPS, each with the connect timeout that it was built with.
#[derive(Default)]
pub struct Pool(Mutex<[Option<(Duration, Client)>; 2]>);

impl Pool {
    pub async fn send(
        &self,
        request: Request<WasiBody>,
        secure: bool,
        connect_timeout: Duration,
    ) -> Result<Response<Incoming>, HttpError> {
        let sending = {
            let slot = &mut lock(&self.0)[usize::from(secure)];
            slot.take_if(|(built_with, _)| *built_with != connect_timeout);
            let (_, client) =
                slot.get_or_insert_with(|| (connect_timeout, client(secure, connect_timeout)));
            client.request(request)
        };
        sending.await.map_err(|error| classify(&error))
    }
}

fn client(secure: bool, connect_timeout: Duration) -> Client {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(connect_timeout));
    // Reading the system's roots takes time and memory that plain HTTP should not pay.
    let mut roots = RootCertStore::empty();
    if secure {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    #[allow(
        deprecated,
        reason = "the other provider adds post-quantum keys, and minutes to a build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default TLS versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(HttpsConnector::from((tcp, tls)))
}

/// Tells a request that never left from one that may have arrived.
fn classify(error: &legacy::Error) -> HttpError {
    if !error.is_connect() {
        return HttpError::ConnectionTerminated;
    }
    let mut cause = error.source();
    while let Some(current) = cause {
        match current.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(_)) => return HttpError::TlsCertificateError,
            Some(_) => return HttpError::TlsProtocolError,
            None => {}
        }
        cause = match current.downcast_ref::<io::Error>() {
            Some(io) if io.kind() == ErrorKind::ConnectionRefused => {
                return HttpError::ConnectionRefused;
            }
            Some(io) if io.kind() == ErrorKind::TimedOut => return HttpError::ConnectionTimeout,
            // `source` would skip the error that an `io::Error` wraps.
            Some(io) => io.get_ref().map(|inner| inner as &dyn Error),
            None => current.source(),
        };
    }
    HttpError::DestinationUnavailable
}
