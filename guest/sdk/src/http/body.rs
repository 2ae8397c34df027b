//! Bodies of requests and responses.

use std::rc::Rc;

use wasip3::http::types::{ErrorCode, Trailers};
use wasip3::{wit_future, wit_stream};
use wit_bindgen::{FutureReader, StreamReader, StreamResult, StreamWriter};

use super::Failure;
use crate::blob::PIECE_BYTES;
use crate::{Blob, task};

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
    Blob(Rc<Blob>),
    Stream(StreamReader<u8>, Ending),
}

/// The writing end of [`Body::pipe`]. Dropping it ends the body.
pub struct BodyWriter(StreamWriter<u8>);

impl BodyWriter {
    /// Waits for the reader, and is false once that has hung up.
    pub async fn write(&mut self, bytes: Vec<u8>) -> bool {
        self.0.write_all(bytes).await.is_empty()
    }
}

impl Body {
    /// A body that a spawned task writes while it is being read.
    pub fn pipe() -> (BodyWriter, Self) {
        let (writer, reader) = wit_stream::new();
        (BodyWriter(writer), Self(Content::Stream(reader, no_trailers())))
    }

    /// Reads to the end, but fails as soon as there is more than `max_bytes`.
    pub async fn bytes(self, max_bytes: usize) -> Result<Vec<u8>, Failure> {
        self.read(max_bytes, |_| Ok(())).await
    }

    /// Like [`Self::bytes`], a piece at a time into the host's memory.
    pub async fn into_blob(self, max_bytes: usize) -> Result<Blob, Failure> {
        let blob = Blob::new();
        let hand_over = |bytes: &mut Vec<u8>| {
            blob.append(bytes).map_err(Failure::Broken)?;
            bytes.clear();
            bytes.reserve(PIECE_BYTES);
            Ok(())
        };
        hand_over(&mut self.read(max_bytes, hand_over).await?)?;
        Ok(blob)
    }

    /// Returns what `take` has left of the bytes.
    async fn read(
        self,
        max_bytes: usize,
        take: impl Fn(&mut Vec<u8>) -> Result<(), Failure>,
    ) -> Result<Vec<u8>, Failure> {
        let (mut stream, ending) = match self.0 {
            Content::Empty => return Ok(Vec::new()),
            Content::Bytes(bytes) => return Ok(bytes),
            Content::Blob(blob) => return Ok(blob.to_vec()),
            Content::Stream(stream, ending) => (stream, ending),
        };
        let (mut bytes, mut room) = (Vec::new(), max_bytes);
        loop {
            bytes.reserve(READ_BYTES);
            let status;
            (status, bytes) = stream.read(bytes).await;
            if let StreamResult::Complete(count) = status {
                room = room.checked_sub(count).ok_or(Failure::TooLarge(max_bytes))?;
                take(&mut bytes)?;
            } else {
                drop(stream);
                ending.await?;
                return Ok(bytes);
            }
        }
    }

    pub(super) fn known_length(&self) -> Option<usize> {
        match &self.0 {
            Content::Bytes(bytes) => Some(bytes.len()),
            Content::Blob(blob) => blob.size().try_into().ok(),
            Content::Empty | Content::Stream(..) => None,
        }
    }

    pub(super) fn from_wasi((stream, ending): (StreamReader<u8>, Ending)) -> Self {
        Self(Content::Stream(stream, ending))
    }

    pub(super) fn into_wasi(self) -> (Option<StreamReader<u8>>, Ending) {
        match self.0 {
            Content::Empty => (None, no_trailers()),
            Content::Bytes(bytes) => written([bytes].into_iter()),
            Content::Blob(blob) => {
                let starts = (0..blob.size()).step_by(PIECE_BYTES);
                written(starts.map(move |start| blob.read(start, PIECE_BYTES as u64)))
            }
            Content::Stream(stream, ending) => (Some(stream), ending),
        }
    }
}

fn no_trailers() -> Ending {
    wit_future::new(|| Ok(None)).1
}

fn written(pieces: impl Iterator<Item = Vec<u8>> + 'static) -> (Option<StreamReader<u8>>, Ending) {
    let (mut writer, body) = Body::pipe();
    task::spawn(async move {
        for piece in pieces {
            if !writer.write(piece).await {
                break;
            }
        }
    });
    body.into_wasi()
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Content::Bytes(bytes))
    }
}

impl From<Rc<Blob>> for Body {
    fn from(blob: Rc<Blob>) -> Self {
        Self(Content::Blob(blob))
    }
}
