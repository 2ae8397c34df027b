//! What happens in a plugin, as a short log that pages follow and resume by server-sent events.

mod log;

use std::marker::PhantomData;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use serde::{Deserialize, Serialize};

pub use self::log::{Log, frame};
use crate::http::convert::Delivery;
use crate::http::{Body, HeaderValue, Request, Response, StatusCode, header};
use crate::{Error, Result, routes, task};

const MAX_KEPT: usize = 512;
const MAX_READERS: usize = 256;
/// Keeps gateways from cutting an idle stream.
const HEARTBEAT: Duration = Duration::from_secs(10);

thread_local! {
    /// Each open stream holds a clone.
    static STREAMS: Rc<()> = Rc::new(());
}

/// Where a page that lost its stream wants to go on: the later of `Last-Event-ID` and `?after`.
pub fn cursor(request: &Request) -> Result<Option<u64>> {
    #[derive(Deserialize)]
    struct Query {
        after: Option<String>,
    }
    let Query { after } = routes::query(request)?;
    let last = request.headers().get("last-event-id").and_then(|it| it.to_str().ok());
    Ok([last, after.as_deref()].into_iter().filter_map(|it| it?.parse().ok()).max())
}

/// Answers with server-sent events, each text at once. The stream is dropped when its reader has gone.
pub fn respond(texts: impl Stream<Item = String> + 'static) -> Result<Response> {
    respond_as("text/event-stream", (":\n\n", HEARTBEAT), texts)
}

/// Like [`respond`]. `filler` is sent if the first text is not ready, and after so long without one.
pub fn respond_as(
    content_type: &'static str,
    (filler, patience): (&'static str, Duration),
    texts: impl Stream<Item = String> + 'static,
) -> Result<Response> {
    let open = STREAMS.with(Rc::clone);
    if Rc::strong_count(&open) - 1 > MAX_READERS {
        let message = format!("{MAX_READERS} event streams are open. Close some pages.");
        return Err(Error::with_status(StatusCode::TOO_MANY_REQUESTS, message));
    }
    let ((mut writer, body), (delivery, ended)) = (Body::pipe(), Delivery::new());
    let writing = async move {
        let (_open, mut texts) = (open, pin!(texts));
        let mut next = texts.next().now_or_never();
        while let Some(text) = next.unwrap_or(Some(String::new()))
            && writer.write(if text.is_empty() { filler.into() } else { text.into() }).await
        {
            next = task::timeout(patience, texts.next()).await;
        }
    };
    task::spawn(task::until(ended, writing).map(drop));
    let mut response = routes::answer(content_type, body);
    response.extensions_mut().insert(delivery);
    response.headers_mut().insert(
        header::CACHE_CONTROL,
        HeaderValue::from_static("no-cache, no-store, no-transform"),
    );
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    Ok(response)
}

/// An `E` is a JSON object whose `kind` names it. A reader that is new, or too far behind, gets one
/// of the kind `reset`, and must load everything afresh.
pub struct Events<E> {
    log: Log,
    passing: &'static [&'static str],
    sent: PhantomData<E>,
}

impl<E: Serialize> Events<E> {
    /// Of each kind in `passing` only the newest is kept, so a slow reader skips the others.
    pub fn new(passing: &'static [&'static str]) -> Self {
        Self { log: Log::new(MAX_KEPT, usize::MAX), passing, sent: PhantomData }
    }

    /// The answer of a route.
    pub fn stream(&self, request: &Request) -> Result<Response> {
        respond(self.log.follow(cursor(request)?, |_| frame("reset", r#"{"kind":"reset"}"#)))
    }

    pub fn send(&self, event: E) {
        let data = serde_json::json!(event);
        let kind = data["kind"].as_str().unwrap_or_default();
        if self.passing.contains(&kind) {
            self.log.withdraw(kind);
        }
        self.log.send(kind, &data);
    }

    pub fn readers(&self) -> usize {
        self.log.readers()
    }
}
