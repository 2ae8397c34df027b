//! What happens in a plugin, as a short log that pages follow and resume by server-sent events.

use std::collections::VecDeque;
use std::fmt::Write;
use std::marker::PhantomData;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::http::{Body, HeaderValue, Request, Response, StatusCode, header};
use crate::{Error, Result, routes, task};

const MAX_KEPT: usize = 512;
const MAX_READERS: usize = 256;
/// Keeps gateways from cutting an idle stream, and shows when a reader has gone.
const HEARTBEAT: Duration = Duration::from_secs(10);

thread_local! {
    /// Each open stream holds a clone.
    static STREAMS: Rc<()> = Rc::new(());
}

/// Where a page that lost its stream wants to go on.
pub fn last_id(request: &Request) -> Option<&str> {
    request.headers().get("last-event-id")?.to_str().ok()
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
    let (mut writer, body) = Body::pipe();
    task::spawn(async move {
        let (_open, mut texts) = (open, pin!(texts));
        let mut next = texts.next().now_or_never();
        while let Some(text) = next.unwrap_or(Some(String::new()))
            && writer.write(if text.is_empty() { filler.into() } else { text.into() }).await
        {
            next = task::timeout(patience, texts.next()).await;
        }
    });
    let mut response = routes::answer(content_type, body);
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
    log: watch::Sender<Log>,
    passing: &'static [&'static str],
    sent: PhantomData<E>,
}

#[derive(Default)]
struct Log {
    /// Tells this instance's numbers from an earlier one's.
    epoch: u64,
    last: u64,
    /// The newest event that has been dropped for room.
    forgotten: u64,
    entries: VecDeque<(u64, String, String)>,
}

struct Reader {
    log: watch::Receiver<Log>,
    /// `None` until the reader has been told to load everything afresh.
    seen: Option<u64>,
}

impl<E: Serialize> Events<E> {
    /// Of each kind in `passing` only the newest is kept, so a slow reader skips the others.
    pub fn new(passing: &'static [&'static str]) -> Self {
        Self::in_epoch(crate::random(), passing)
    }

    fn in_epoch(epoch: u64, passing: &'static [&'static str]) -> Self {
        Self {
            log: watch::Sender::new(Log { epoch, ..Log::default() }),
            passing,
            sent: PhantomData,
        }
    }

    /// The answer of a route. A page resumes with `Last-Event-ID` or `?after`.
    pub fn stream(&self, request: &Request) -> Result<Response> {
        #[derive(Deserialize)]
        struct Query {
            after: Option<String>,
        }
        let Query { after } = routes::query(request)?;
        let reader = self.reader(last_id(request).or(after.as_deref()));
        respond(stream::unfold((reader, true), async |(mut reader, is_first)| {
            (is_first || reader.changed().await).then(|| (reader.take(), (reader, false)))
        }))
    }

    pub fn send(&self, event: E) {
        let data = serde_json::json!(event);
        let (kind, data) = (data["kind"].as_str().unwrap_or_default().to_owned(), data.to_string());
        self.log.send_modify(|log| {
            if self.passing.contains(&kind.as_str()) {
                log.entries.retain(|entry| entry.1 != kind);
            }
            log.last += 1;
            log.entries.push_back((log.last, kind, data));
            if log.entries.len() > MAX_KEPT {
                log.forgotten = log.entries.pop_front().map_or(0, |entry| entry.0);
            }
        });
    }

    pub fn readers(&self) -> usize {
        self.log.receiver_count()
    }

    /// Goes on after the event with this id, if that is still possible.
    fn reader(&self, last_id: Option<&str>) -> Reader {
        let log = self.log.borrow();
        let number =
            last_id.and_then(|id| id.strip_prefix(&format!("{}-", log.epoch))?.parse().ok());
        Reader { log: self.log.subscribe(), seen: number.filter(|number| *number <= log.last) }
    }
}

impl Reader {
    /// What is new, as server-sent events.
    fn take(&mut self) -> String {
        let log = self.log.borrow_and_update();
        let (Log { epoch, last, .. }, mut text) = (&*log, String::new());
        let Some(seen) = self.seen.replace(*last).filter(|seen| *seen >= log.forgotten) else {
            return format!("id: {epoch}-{last}\nevent: reset\ndata: {{\"kind\":\"reset\"}}\n\n");
        };
        for (number, kind, data) in log.entries.iter().filter(|entry| entry.0 > seen) {
            // Writing to a string cannot fail.
            let _ = write!(text, "id: {epoch}-{number}\nevent: {kind}\ndata: {data}\n\n");
        }
        text
    }

    /// False once there will be no more.
    async fn changed(&mut self) -> bool {
        self.log.changed().await.is_ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reader_resumes_while_it_can_and_is_reset_otherwise() {
        let events = Events::in_epoch(7, &["server"]);
        events.send(json!({"kind": "library"}));
        events.send(json!({"kind": "server", "connected": false}));
        events.send(json!({"kind": "server", "connected": true}));
        let resumed = "id: 7-3\nevent: server\ndata: {\"kind\":\"server\",\"connected\":true}\n\n";
        assert_eq!(events.reader(Some("7-1")).take(), resumed);
        assert_eq!(events.reader(Some("7-3")).take(), "");
        (0..MAX_KEPT).for_each(|_| events.send(json!({"kind": "library"})));
        for id in [None, Some("7-1"), Some("6-500"), Some("7-9999")] {
            assert!(events.reader(id).take().starts_with("id: 7-515\nevent: reset\n"));
        }
    }
}
