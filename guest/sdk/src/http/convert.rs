//! Between the `http` crate's messages and those of `wasi:http`.

use http::header::CONTENT_LENGTH;
use tokio::sync::watch;
use wasip3::http::types::{self as wasi, ErrorCode};
use wasip3::wit_future;

use super::{Body, HeaderMap, Method, Request, Response};

/// An extension of a response, which is dropped when the response has been sent or its reader has gone.
#[derive(Clone)]
pub(crate) struct Delivery {
    _open: watch::Receiver<()>,
}

impl Delivery {
    /// With a future that waits for that.
    pub fn new() -> (Self, impl Future) {
        let (sender, _open) = watch::channel(());
        (Self { _open }, async move { sender.closed().await })
    }
}

pub(super) fn request_to_wasi(
    request: Request,
    options: wasi::RequestOptions,
) -> Result<wasi::Request, ErrorCode> {
    let (head, body) = request.into_parts();
    let headers = headers_to_wasi(head.headers, &body)?;
    let (stream, ending) = body.into_wasi();
    let (request, _sent) = wasi::Request::new(headers, stream, ending, Some(options));
    let uri = head.uri;
    request
        .set_method(&head.method.into())
        .and_then(|()| request.set_scheme(uri.scheme().map(Into::into).as_ref()))
        .and_then(|()| request.set_authority(uri.authority().map(|it| it.as_str())))
        .and_then(|()| request.set_path_with_query(uri.path_and_query().map(|it| it.as_str())))
        .map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
    Ok(request)
}

pub(crate) fn request_from_wasi(request: wasi::Request) -> Result<Request, ErrorCode> {
    let method = Method::try_from(request.get_method());
    let uri = request.get_path_with_query().unwrap_or_default();
    let headers = HeaderMap::try_from(request.get_headers())?;
    let body = wasi::Request::consume_body(request, wit_future::new(|| Ok(())).1);
    let mut request = Request::new(Body::from_wasi(body));
    *request.method_mut() = method.map_err(|_| ErrorCode::HttpRequestMethodInvalid)?;
    *request.uri_mut() = uri.parse().map_err(|_| ErrorCode::HttpRequestUriInvalid)?;
    *request.headers_mut() = headers;
    Ok(request)
}

pub(crate) fn response_to_wasi(response: Response) -> Result<wasi::Response, ErrorCode> {
    let (head, body) = response.into_parts();
    let headers = headers_to_wasi(head.headers, &body)?;
    let (stream, ending) = body.into_wasi();
    let (response, sent) = wasi::Response::new(headers, stream, ending);
    if let Some(delivery) = head.extensions.get::<Delivery>().cloned() {
        crate::task::spawn(async move { drop((sent.await, delivery)) });
    }
    response.set_status_code(head.status.as_u16()).map_err(|()| ErrorCode::HttpProtocolError)?;
    Ok(response)
}

pub(super) fn response_from_wasi(response: wasi::Response) -> Result<Response, ErrorCode> {
    let status = response.get_status_code().try_into();
    let headers = HeaderMap::try_from(response.get_headers())?;
    let body = wasi::Response::consume_body(response, wit_future::new(|| Ok(())).1);
    let mut response = Response::new(Body::from_wasi(body));
    *response.status_mut() = status.map_err(|_| ErrorCode::HttpProtocolError)?;
    *response.headers_mut() = headers;
    Ok(response)
}

fn headers_to_wasi(mut headers: HeaderMap, body: &Body) -> Result<wasi::Fields, ErrorCode> {
    if let Some(length) = body.known_length() {
        headers.insert(CONTENT_LENGTH, length.into());
    }
    wasi::Fields::try_from(headers).map_err(|error| {
        ErrorCode::InternalError(Some(format!("a header is not allowed: {error}")))
    })
}
