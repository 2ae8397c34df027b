//! ComfyUI's progress socket.

use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::websocket::{ConnectError, Message, Socket};
use serde::Deserialize;

use super::Server;

pub enum Event {
    /// The server has registered the socket. Earlier events are not replayed.
    Connected,
    Running {
        prompt_id: String,
        node: Option<String>,
        step: Option<(f64, f64)>,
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
            if let Message::Text(text) = socket.receive().await?
                && let Some(event) = Self::parse(&text)
            {
                return Some(event);
            }
        }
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
            prompt_id: Option<String>,
            node: Option<String>,
            value: Option<f64>,
            max: Option<f64>,
        }
        let Frame { kind, data: Data { sid, prompt_id, node, value, max } } =
            serde_json::from_str(text).ok()?;
        match kind.as_str() {
            "status" => sid.map(|_| Self::Connected),
            "executing" if node.is_none() => Some(Self::Ended { prompt_id: prompt_id? }),
            "execution_start" | "executing" | "progress" => {
                Some(Self::Running { prompt_id: prompt_id?, node, step: value.zip(max) })
            }
            _ => None,
        }
    }
}
