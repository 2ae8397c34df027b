//! HTTP in both directions, with the types of the `http` crate.

mod body;
mod client;
pub(crate) mod convert;

pub use body::{Body, BodyWriter};
pub use client::{Failure, Timeouts, send};
pub use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};

pub type Request<B = Body> = http::Request<B>;
pub type Response<B = Body> = http::Response<B>;
