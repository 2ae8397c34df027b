//! Routes: finding the handler of a request, and reading and answering it.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::http::{Body, Failure, HeaderValue, Method, Request, Response, StatusCode, header};
use crate::{Blob, Error, Result};

const JSON: &str = "application/json";

type Handler<P> = Box<dyn Fn(Rc<P>, Request) -> LocalBoxFuture<'static, Result<Response>>>;

pub(crate) struct Router<P>(Vec<(Method, &'static str, Handler<P>)>);

impl<P> Default for Router<P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<P: 'static> Router<P> {
    pub fn add(
        &mut self,
        method: Method,
        path: &'static str,
        handler: impl AsyncFn(&P, Request) -> Result<Response> + Copy + 'static,
    ) {
        let handler: Handler<P> = Box::new(move |plugin, request| {
            async move { handler(&plugin, request).await }.boxed_local()
        });
        self.0.push((method, path, handler));
    }

    /// An error becomes `{error}` with the error's status.
    pub async fn answer(&self, plugin: Rc<P>, request: Request) -> Response {
        let answered = match self.find(&request) {
            Ok(handler) => handler(plugin, request).await,
            Err(error) => Err(error),
        };
        answered.unwrap_or_else(|error| {
            json_with(error.status(), &serde_json::json!({ "error": error.to_string() }))
                .unwrap_or_default()
        })
    }

    fn find(&self, request: &Request) -> Result<&Handler<P>> {
        let (method, path) = (request.method(), request.uri().path());
        let wanted = if method == Method::HEAD { &Method::GET } else { method };
        let is_exact = self.0.iter().any(|route| route.1 == path);
        let fits = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => !is_exact && path.starts_with(start),
            None => {
                let (wanted, given) = (pattern.split('/'), path.split('/'));
                wanted.clone().count() == given.clone().count()
                    && wanted.zip(given).all(|(a, b)| a == b || a.starts_with('{'))
            }
        };
        let mut on_path = self.0.iter().filter(|route| fits(route.1)).peekable();
        if on_path.peek().is_none() {
            return Err(Error::not_found(format!("No route is at {path}.")));
        }
        let route = on_path.find(|route| route.0 == wanted).ok_or_else(|| {
            let message = format!("{path} does not take {method}.");
            Error::with_status(StatusCode::METHOD_NOT_ALLOWED, message)
        })?;
        Ok(&route.2)
    }
}

/// The query of a request. One that does not fit `T` is a 400.
pub fn query<T: DeserializeOwned>(request: &Request) -> Result<T> {
    serde_urlencoded::from_str(request.uri().query().unwrap_or_default())
        .map_err(|error| Error::invalid(format!("The query is not valid: {error}.")))
}

/// A body of JSON. An empty one reads as `{}`, and one that does not fit `T` is a 400.
pub async fn body<T: DeserializeOwned>(request: Request, max_bytes: usize) -> Result<T> {
    let bytes = bytes(request, max_bytes).await?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(if json.is_empty() { b"{}" } else { json })
        .map_err(|error| Error::invalid(format!("The request is not valid: {error}.")))
}

/// The body of a request. One above `max_bytes` is a 413, as soon as that shows.
pub async fn bytes(request: Request, max_bytes: usize) -> Result<Vec<u8>> {
    admit(request, max_bytes)?.bytes(max_bytes).await.map_err(unreadable)
}

/// Like [`bytes`], outside the plugin's memory.
pub async fn blob(request: Request, max_bytes: usize) -> Result<Blob> {
    admit(request, max_bytes)?.into_blob(max_bytes).await.map_err(unreadable)
}

fn admit(request: Request, max_bytes: usize) -> Result<Body> {
    let declared = request.headers().get(header::CONTENT_LENGTH);
    match declared.and_then(|length| length.to_str().ok()?.parse::<u64>().ok()) {
        Some(length) if length > max_bytes as u64 => Err(unreadable(Failure::TooLarge(max_bytes))),
        _ => Ok(request.into_body()),
    }
}

fn unreadable(failure: Failure) -> Error {
    match failure {
        Failure::TooLarge(limit) => Error::with_status(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("This request may have {} MiB at most.", limit as f64 / f64::from(1 << 20)),
        ),
        failure => Error::invalid(format!("The request was cut off: {failure}.")),
    }
}

/// An answer of this type that is not cached.
pub fn answer(content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// An answer in JSON that is not cached.
pub fn json(value: &impl Serialize) -> Result<Response> {
    Ok(answer(JSON, serde_json::to_vec(value)?))
}

/// Like [`json`], with another status.
pub fn json_with(status: StatusCode, value: &impl Serialize) -> Result<Response> {
    let mut response = json(value)?;
    *response.status_mut() = status;
    Ok(response)
}
