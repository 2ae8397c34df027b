//! The `socket` resource: an HTTP request through [`Network`], upgraded.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use http::header::{SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY};
use http::{StatusCode, Uri};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::sync::Mutex;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::Origin;
use crate::bindings::dsh_wasm::plugin::websocket::{ConnectError, Message};
use crate::network::Network;
use crate::wasi::{RequestOptions, WasiBody};

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Stream = WebSocketStream<TokioIo<Upgraded>>;

#[derive(Clone)]
pub struct Socket(Arc<Connection>);

struct Connection {
    network: Network,
    origin: Origin,
    writer: Mutex<SplitSink<Stream, Frame>>,
    reader: Mutex<SplitStream<Stream>>,
}

impl Socket {
    pub(crate) async fn connect(
        network: Network,
        url: &str,
        timeout: Duration,
    ) -> Result<Self, ConnectError> {
        let uri: Uri = url.parse().map_err(failed)?;
        let origin = Origin::of(&uri).ok_or_else(|| failed("the address must be http or https"))?;
        let request = uri.into_client_request().map_err(failed)?.map(|()| WasiBody::default());
        let accept = derive_accept_key(request.headers()[SEC_WEBSOCKET_KEY].as_bytes());
        let timeout = Some(timeout);
        let options = RequestOptions {
            connect_timeout: timeout,
            first_byte_timeout: timeout,
            between_bytes_timeout: timeout,
        };
        let response = network.send(request, options).await.map_err(failed)?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(ConnectError::Status(response.status().as_u16()));
        }
        if response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|value| value != &accept) {
            return Err(failed("the server's handshake is not valid"));
        }
        let upgraded = TokioIo::new(hyper::upgrade::on(response).await.map_err(failed)?);
        let config = WebSocketConfig::default()
            .read_buffer_size(16 << 10)
            .max_frame_size(Some(MAX_MESSAGE_BYTES))
            .max_message_size(Some(MAX_MESSAGE_BYTES));
        let (writer, reader) =
            Stream::from_raw_socket(upgraded, Role::Client, Some(config)).await.split();
        Ok(Self(Arc::new(Connection {
            network,
            origin,
            writer: writer.into(),
            reader: reader.into(),
        })))
    }

    pub(crate) async fn receive(&self) -> Option<Message> {
        let next = async {
            let mut reader = self.0.reader.lock().await;
            loop {
                match reader.next().await?.ok()? {
                    Frame::Text(text) => return Some(Message::Text(text.as_str().into())),
                    Frame::Binary(bytes) => return Some(Message::Binary(bytes.into())),
                    _ => {}
                }
            }
        };
        self.while_granted(next).await?
    }

    pub(crate) async fn send(&self, message: Message) -> Result<(), String> {
        let frame = match message {
            Message::Text(text) => Frame::text(text),
            Message::Binary(bytes) => Frame::binary(bytes),
        };
        let sent = self.while_granted(async { self.0.writer.lock().await.send(frame).await }).await;
        sent.ok_or("the address is no longer granted")?.map_err(|error| error.to_string())
    }

    pub(crate) async fn close(&self) {
        let goodbye = async {
            if self.0.writer.lock().await.close().await.is_ok() {
                while self.receive().await.is_some() {}
            }
        };
        // A server that does not answer is cut off when the handle is dropped.
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, goodbye).await;
    }

    async fn while_granted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.0.network.revoked(&self.0.origin) => None,
            done = work => Some(done),
        }
    }
}

fn failed(reason: impl ToString) -> ConnectError {
    ConnectError::Failed(reason.to_string())
}
