//! The one error type of tools and routes.

use std::fmt;

use http::StatusCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message for the caller. Name the cause and the next step.
///
/// Every standard error converts into it with `?`.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    status: StatusCode,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    /// An error that a route answers with this status.
    pub fn with_status(status: StatusCode, message: impl Into<String>) -> Self {
        Self { message: message.into(), status }
    }

    /// The caller's input is wrong: 400.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::BAD_REQUEST, message)
    }

    /// 404.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::NOT_FOUND, message)
    }

    /// A server that the plugin depends on has failed: 502.
    pub fn upstream(cause: impl fmt::Display) -> Self {
        Self::with_status(StatusCode::BAD_GATEWAY, cause.to_string())
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}

/// Returns early with a formatted [`Error`].
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Error::new(format!($($format)*)))
    };
}
