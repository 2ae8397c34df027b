//! Routes: finding the handler of a request, and reading and answering it.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::http::{HeaderValue, Method, Request, Response, StatusCode, header};
use crate::{Error, Result};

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
            let body = serde_json::json!({ "error": error.to_string() });
            let mut response = json_bytes(body.to_string().into_bytes());
            *response.status_mut() = error.status();
            response
        })
    }

    fn find(&self, request: &Request) -> Result<&Handler<P>> {
        let (method, path) = (request.method(), request.uri().path());
        let wanted = if method == Method::HEAD { &Method::GET } else { method };
        let mut on_path = self.0.iter().filter(|route| route.1 == path).peekable();
        if on_path.peek().is_none() {
            return Err(Error::with_status(
                StatusCode::NOT_FOUND,
                format!("No route is at {path}."),
            ));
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
    serde_urlencoded::from_str(request.uri().query().unwrap_or_default()).map_err(|error| {
        Error::with_status(StatusCode::BAD_REQUEST, format!("The query is not valid: {error}."))
    })
}

/// An answer in JSON that is not cached.
pub fn json(value: &impl Serialize) -> Result<Response> {
    Ok(json_bytes(serde_json::to_vec(value)?))
}

fn json_bytes(bytes: Vec<u8>) -> Response {
    let mut response = Response::new(bytes.into());
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
