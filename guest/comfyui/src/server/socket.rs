//! ComfyUI's progress socket.

use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::websocket::{ConnectError, Message, Socket};
use serde::Deserialize;

use super::Server;

const MAX_PREVIEW_BYTES: usize = 1 << 20;

pub enum Event {
    /// The queue has changed. In the first of these the server has registered the socket; earlier
    /// events are not replayed.
    Queue {
        remaining: Option<u64>,
        is_first: bool,
    },
    /// A sampler's picture so far, for the job that runs.
    Preview {
        mime_type: &'static str,
        bytes: Vec<u8>,
    },
    Running {
        prompt_id: String,
        node: Option<String>,
        step: Option<(f64, f64)>,
    },
    /// A node was kept from running, and the job goes on. History does not record that.
    Blocked {
        prompt_id: String,
        reason: String,
    },
    /// History is readable from now on, which it is not yet at `execution_success`.
    Ended {
        prompt_id: String,
    },
}

impl Server {
    pub async fn connect(&self, client_id: &str) -> Result<Socket, ConnectError> {
        let timeout = self.settings().connect_timeout().as_millis() as u64;
        let status = |answer: &Result<Socket, ConnectError>| match answer {
            Ok(_) => Some(StatusCode::SWITCHING_PROTOCOLS),
            Err(ConnectError::Status(status)) => StatusCode::from_u16(*status).ok(),
            Err(ConnectError::Failed(_)) => None,
        };
        let path = format!("/ws?clientId={client_id}");
        self.with_prefix(&path, async |url| Socket::connect(url, timeout).await, status).await
    }
}

impl Event {
    /// The next event that we use, or `None` once the socket has closed.
    pub async fn next(socket: &Socket) -> Option<Self> {
        loop {
            let event = match socket.receive().await? {
                Message::Text(text) => Self::parse(&text),
                Message::Binary(frame) => Self::preview(&frame),
            };
            if event.is_some() {
                return event;
            }
        }
    }

    fn preview(frame: &[u8]) -> Option<Self> {
        let [0, 0, 0, 1, 0, 0, 0, format, bytes @ ..] = frame else { return None };
        let mime_type = if *format == 2 { "image/png" } else { "image/jpeg" };
        (bytes.len() <= MAX_PREVIEW_BYTES).then(|| Self::Preview { mime_type, bytes: bytes.into() })
    }

    fn parse(text: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Frame {
            #[serde(rename = "type")]
            kind: String,
            data: Data,
        }
        #[derive(Deserialize)]
        struct Data {
            sid: Option<String>,
            #[serde(default)]
            status: serde_json::Value,
            prompt_id: Option<String>,
            node: Option<String>,
            value: Option<f64>,
            max: Option<f64>,
            node_id: Option<String>,
            exception_type: Option<String>,
            exception_message: Option<String>,
        }
        let Frame { kind, data } = serde_json::from_str(text).ok()?;
        if kind == "status" {
            let remaining = data.status["exec_info"]["queue_remaining"].as_u64();
            return Some(Self::Queue { remaining, is_first: data.sid.is_some() });
        }
        let (prompt_id, node) = (data.prompt_id?, data.node);
        match kind.as_str() {
            "executing" if node.is_none() => Some(Self::Ended { prompt_id }),
            "execution_start" | "executing" | "progress" => {
                Some(Self::Running { prompt_id, node, step: data.value.zip(data.max) })
            }
            "execution_error" if data.exception_type? == "ExecutionBlocked" => {
                let reason = format!(
                    "Node {} did not run: {}.",
                    data.node_id?,
                    super::refusal::shorten(&data.exception_message?)
                );
                Some(Self::Blocked { prompt_id, reason })
            }
            _ => None,
        }
    }
}
