//! Requests to a granted origin.

use std::fmt;
use std::time::Duration;

use wasip3::http::types::{ErrorCode, RequestOptions};

use super::{Request, Response, convert};

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// For reaching the server.
    pub connect: Duration,
    /// For the answer's head, and then for each further piece of it.
    pub silence: Duration,
}

/// Sends a request. The host adds the origin's credential, and follows no redirect.
pub async fn send(request: Request, timeouts: Timeouts) -> Result<Response, Failure> {
    let nanoseconds = |duration: Duration| u64::try_from(duration.as_nanos()).ok();
    let options = RequestOptions::new();
    options
        .set_connect_timeout(nanoseconds(timeouts.connect))
        .and_then(|()| options.set_first_byte_timeout(nanoseconds(timeouts.silence)))
        .and_then(|()| options.set_between_bytes_timeout(nanoseconds(timeouts.silence)))
        .map_err(|error| Failure::Unsent(error.to_string()))?;
    let response = wasip3::http::client::send(convert::request_to_wasi(request, options)?).await?;
    Ok(convert::response_from_wasi(response)?)
}

/// Why there is no answer. It reads as the end of a sentence.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The request never reached the server, so sending it again is safe.
    Unsent(String),
    /// The server fell silent. It may still act on the request.
    Silent,
    /// The connection broke. The server may have acted on the request.
    Broken(String),
    /// The body is larger than this many bytes.
    TooLarge(usize),
}

impl From<ErrorCode> for Failure {
    fn from(code: ErrorCode) -> Self {
        let unsent = |reason: &str| Self::Unsent(reason.into());
        match code {
            ErrorCode::HttpRequestDenied => unsent("the address is not granted to this plugin"),
            ErrorCode::HttpRequestUriInvalid => unsent("the address is not valid"),
            ErrorCode::ConfigurationError => unsent("the key cannot be sent in a header"),
            ErrorCode::ConnectionRefused => unsent("the connection was refused"),
            ErrorCode::ConnectionTimeout => unsent("connecting timed out"),
            ErrorCode::DestinationUnavailable => unsent("the host was not found or not reachable"),
            ErrorCode::TlsCertificateError => unsent("its TLS certificate is not trusted"),
            ErrorCode::TlsProtocolError => unsent("the TLS handshake failed"),
            ErrorCode::ConnectionReadTimeout | ErrorCode::HttpResponseTimeout => Self::Silent,
            ErrorCode::InternalError(Some(reason)) => Self::Broken(reason),
            _ => Self::Broken("the connection broke".into()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsent(reason) | Self::Broken(reason) => formatter.write_str(reason),
            Self::Silent => formatter.write_str("it did not answer in time"),
            Self::TooLarge(limit) => write!(formatter, "the body is larger than {limit} bytes"),
        }
    }
}

impl std::error::Error for Failure {}
