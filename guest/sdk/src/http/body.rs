//! Bodies of requests and responses.

use wasip3::http::types::{ErrorCode, Trailers};
use wasip3::{wit_future, wit_stream};
use wit_bindgen::{FutureReader, StreamReader, StreamResult};

use super::Failure;
use crate::task;

/// Each read crosses into the host, so it asks for much at once.
const READ_BYTES: usize = 16 << 10;

type Ending = FutureReader<Result<Option<Trailers>, ErrorCode>>;

/// Bytes in memory, or a stream from the host.
///
/// A stream that is handed on unread flows through the host without entering the plugin.
#[derive(Default)]
pub struct Body(Content);

#[derive(Default)]
enum Content {
    #[default]
    Empty,
    Bytes(Vec<u8>),
    Stream(StreamReader<u8>, Ending),
}

impl Body {
    /// Reads to the end, but fails as soon as there is more than `max_bytes`.
    pub async fn bytes(self, max_bytes: usize) -> Result<Vec<u8>, Failure> {
        let (mut stream, ending) = match self.0 {
            Content::Empty => return Ok(Vec::new()),
            Content::Bytes(bytes) => return Ok(bytes),
            Content::Stream(stream, ending) => (stream, ending),
        };
        let mut bytes = Vec::new();
        loop {
            bytes.reserve(READ_BYTES);
            let status;
            (status, bytes) = stream.read(bytes).await;
            if bytes.len() > max_bytes {
                return Err(Failure::TooLarge(max_bytes));
            }
            if status == StreamResult::Dropped {
                drop(stream);
                ending.await?;
                return Ok(bytes);
            }
        }
    }

    pub(super) fn known_length(&self) -> Option<usize> {
        match &self.0 {
            Content::Bytes(bytes) => Some(bytes.len()),
            Content::Empty | Content::Stream(..) => None,
        }
    }

    pub(super) fn from_wasi((stream, ending): (StreamReader<u8>, Ending)) -> Self {
        Self(Content::Stream(stream, ending))
    }

    pub(super) fn into_wasi(self) -> (Option<StreamReader<u8>>, Ending) {
        let no_trailers = || wit_future::new(|| Ok(None)).1;
        match self.0 {
            Content::Empty => (None, no_trailers()),
            Content::Bytes(bytes) => {
                let (mut writer, reader) = wit_stream::new();
                task::spawn(async move {
                    // Bytes are left over only when the other side has hung up.
                    writer.write_all(bytes).await;
                });
                (Some(reader), no_trailers())
            }
            Content::Stream(stream, ending) => (Some(stream), ending),
        }
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Content::Bytes(bytes))
    }
}
