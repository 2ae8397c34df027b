//! The one way out: every request and socket of a plugin passes [`Network::send`].

mod mask;
mod pool;

use std::sync::Arc;
use std::time::Duration;

use futures::stream;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::wasi::{HttpError, RequestOptions, WasiBody};
use crate::{Credentials, Grants, Origin};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_SILENCE: Duration = Duration::from_secs(600);

/// The default has no grants.
#[derive(Clone, Default)]
pub(crate) struct Network {
    grants: Option<watch::Receiver<Grants>>,
    credentials: Credentials,
    pool: Arc<pool::Pool>,
}

impl Network {
    pub fn new(grants: watch::Receiver<Grants>, credentials: Credentials) -> Self {
        Self { grants: Some(grants), credentials, pool: Arc::default() }
    }

    pub async fn send(
        &self,
        mut request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<Response<WasiBody>, HttpError> {
        let origin = Origin::of(request.uri()).ok_or(HttpError::HttpRequestUriInvalid)?;
        let grant = self.grants.as_ref().and_then(|it| it.borrow().for_origin(&origin).cloned());
        // TRACE would send the credential back, and CONNECT would make a proxy of the server.
        let Some(grant) =
            grant.filter(|_| ![Method::TRACE, Method::CONNECT].contains(request.method()))
        else {
            tracing::warn!(%origin, method = %request.method(), "denied a request");
            return Err(HttpError::HttpRequestDenied);
        };

        let mut secrets = Vec::new();
        if let Some(credential) = grant.credential
            && let Some(secret) = self.credentials.get(&credential.variable)
        {
            let (name, value) =
                credential.scheme.header(&secret).ok_or(HttpError::ConfigurationError)?;
            request.headers_mut().insert(name, value);
            secrets = vec![credential.scheme.encode(&secret), secret];
        }

        let connect = options.connect_timeout.unwrap_or(DEFAULT_CONNECT_TIMEOUT);
        let first_byte = options.first_byte_timeout.unwrap_or(DEFAULT_SILENCE);
        let sending = self.pool.send(request, origin.is_secure(), connect);
        let response = timeout(connect.saturating_add(first_byte), sending).await;
        let response = response.map_err(|_| HttpError::HttpResponseTimeout)??;
        let silence = options.between_bytes_timeout.unwrap_or(DEFAULT_SILENCE);
        mask::secrets(response.map(|body| fail_on_silence(body, silence)), &secrets).await
    }

    /// The secret that the plugin may read under this setting.
    pub fn secret(&self, setting: &str) -> Option<String> {
        self.credentials.get(self.grants.as_ref()?.borrow().secrets.get(setting)?)
    }

    /// Returns when the user takes the grant for `origin` away.
    pub async fn revoked(&self, origin: &Origin) {
        if let Some(mut grants) = self.grants.clone() {
            // A closed channel means that the plugin is gone, and its grants with it.
            let _ = grants.wait_for(|grants| grants.for_origin(origin).is_none()).await;
        }
    }
}

fn fail_on_silence(body: Incoming, silence: Duration) -> WasiBody {
    let frames = stream::try_unfold(body, move |mut body| async move {
        let frame = timeout(silence, body.frame()).await;
        let frame = frame.map_err(|_| HttpError::ConnectionReadTimeout)?.transpose();
        Ok(frame.map_err(|_| HttpError::HttpResponseIncomplete)?.map(|frame| (frame, body)))
    });
    StreamBody::new(futures::StreamExt::fuse(frames)).boxed_unsync()
}
