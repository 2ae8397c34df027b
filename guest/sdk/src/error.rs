//! The one error type of tools and routes.

use std::fmt;

use http::StatusCode;
use serde_json::Value;

use crate::{Cause, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message for the caller. Name the cause and the next step.
///
/// Every standard error converts into it with `?`.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    status: StatusCode,
    code: Option<String>,
    details: Option<Box<Value>>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    /// An error that a route answers with this status.
    pub fn with_status(status: StatusCode, message: impl Into<String>) -> Self {
        Self { message: message.into(), status, code: None, details: None }
    }

    /// The caller's input is wrong: 400.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::BAD_REQUEST, message)
    }

    /// 404.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::NOT_FOUND, message)
    }

    /// Something else must end or change first: 409.
    pub fn conflict(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::CONFLICT, message)
    }

    /// What the plugin needs is switched off or absent: 503.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::with_status(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    /// A server that the plugin depends on has failed: 502.
    pub fn upstream(cause: impl fmt::Display) -> Self {
        Self::with_status(StatusCode::BAD_GATEWAY, cause.to_string())
    }

    /// Adds a name for programs, such as `FILE_CHANGED`.
    pub fn coded(self, code: &str) -> Self {
        Self { code: Some(code.into()), ..self }
    }

    /// Adds facts for programs, such as the other side of a conflict.
    pub fn with(self, details: Value) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    pub fn details(&self) -> Option<&Value> {
        self.details.as_deref()
    }

    /// Without one of its own, it follows the status.
    pub fn code(&self) -> &str {
        self.code.as_deref().unwrap_or(match self.status {
            StatusCode::BAD_REQUEST => "INVALID_ARGUMENT",
            StatusCode::NOT_FOUND => "NOT_FOUND",
            StatusCode::PAYLOAD_TOO_LARGE => "LIMIT_EXCEEDED",
            StatusCode::TOO_MANY_REQUESTS => "TOO_MANY_STREAMS",
            _ => "INTERNAL",
        })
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

impl<E: std::error::Error + 'static> From<E> for Error {
    /// A [`Failure`] of the host keeps its code.
    fn from(error: E) -> Self {
        let Some(Failure { cause, code, message }) =
            (&error as &dyn std::error::Error).downcast_ref()
        else {
            return Self::new(error.to_string());
        };
        let (status, code) = match (cause, code.as_str()) {
            (Cause::Absent, _) | (_, "NOT_FOUND") => (StatusCode::NOT_FOUND, "NOT_FOUND"),
            (Cause::Denied, code) => (StatusCode::FORBIDDEN, code),
            (_, code @ "TOO_LARGE") => (StatusCode::PAYLOAD_TOO_LARGE, code),
            (_, code) => (StatusCode::INTERNAL_SERVER_ERROR, code),
        };
        Self::with_status(status, message).coded(code)
    }
}

/// Returns early with a formatted [`Error`].
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Error::new(format!($($format)*)))
    };
}
