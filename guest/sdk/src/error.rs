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
