//! `GET /events`: server-sent events.

use std::time::Duration;

use dsh_wasm_sdk::http::{Body, HeaderValue, Request, Response, StatusCode};
use dsh_wasm_sdk::{Error, Result, routes, task};

use crate::Comfy;

/// Keeps gateways from cutting an idle stream, and shows when a reader has gone.
const HEARTBEAT: Duration = Duration::from_secs(10);
const MAX_READERS: usize = 256;

pub async fn stream(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(serde::Deserialize)]
    struct Query {
        after: Option<String>,
    }
    let (events, Query { after }) = (&comfy.data.events, routes::query(&request)?);
    if events.readers() >= MAX_READERS {
        let message = format!("{MAX_READERS} event streams are open. Close some pages.");
        return Err(Error::with_status(StatusCode::TOO_MANY_REQUESTS, message));
    }
    let resumed = request.headers().get("last-event-id").and_then(|id| id.to_str().ok());
    let (mut reader, (mut writer, body)) =
        (events.reader(resumed.or(after.as_deref())), Body::pipe());
    comfy.tracker().warm_up();
    task::spawn(async move {
        loop {
            let text = Some(reader.take())
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| ":\n\n".into());
            if !writer.write(text.into()).await
                || task::timeout(HEARTBEAT, reader.changed()).await == Some(false)
            {
                return;
            }
        }
    });
    let mut response = routes::answer("text/event-stream", body);
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    Ok(response)
}
