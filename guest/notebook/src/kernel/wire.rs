//! Jupyter's messages, in ZMTP 3.0 frames.

use hmac::{Hmac, Mac};
use serde_json::Value;
use sha2::Sha256;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const GREETING_BYTES: usize = 64;
const DELIMITER: &[u8] = b"<IDS|MSG>";
/// A larger frame is read as an empty one, which keeps it out of memory.
const MAX_FRAME_BYTES: u64 = 128 << 20;

pub type Frames = Vec<Vec<u8>>;

pub struct Message {
    pub header: Value,
    pub parent_id: String,
    pub content: Value,
}

impl Message {
    pub fn kind(&self) -> &str {
        self.header["msg_type"].as_str().unwrap_or_default()
    }
}

/// What opens a connection. The kernel sends its questions to the identity of the shell's socket.
pub fn handshake(socket_type: &str, identity: &str) -> Vec<u8> {
    let mut greeting = b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL".to_vec();
    greeting.resize(GREETING_BYTES, 0);
    let mut ready = b"\x05READY".to_vec();
    for (name, value) in [("Socket-Type", socket_type), ("Identity", identity)] {
        ready.extend(
            [
                &[name.len() as u8],
                name.as_bytes(),
                &(value.len() as u32).to_be_bytes(),
                value.as_bytes(),
            ]
            .concat(),
        );
    }
    [greeting, vec![COMMAND, ready.len() as u8], ready].concat()
}

pub fn encode(frames: &[&[u8]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        let more = if index + 1 < frames.len() { MORE } else { 0 };
        match u8::try_from(frame.len()) {
            Ok(length) => bytes.extend([more, length]),
            Err(_) => {
                bytes.extend([more | LONG].into_iter().chain((frame.len() as u64).to_be_bytes()))
            }
        }
        bytes.extend_from_slice(frame);
    }
    bytes
}

pub struct Decoder {
    buffer: Vec<u8>,
    skipping: u64,
    frames: Frames,
}

impl Decoder {
    pub fn new() -> Self {
        Self { buffer: Vec::new(), skipping: GREETING_BYTES as u64, frames: Vec::new() }
    }

    /// The messages that these bytes complete. A command is an empty one.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Frames> {
        self.buffer.extend_from_slice(bytes);
        let (mut rest, mut messages) = (&self.buffer[..], Vec::new());
        loop {
            let skipped = self.skipping.min(rest.len() as u64);
            (rest, self.skipping) = (&rest[skipped as usize..], self.skipping - skipped);
            let Some((&flags, after)) = rest.split_first() else { break };
            let Some((length, after)) =
                after.split_at_checked(if flags & LONG == 0 { 1 } else { 8 })
            else {
                break;
            };
            let length = length.iter().fold(0, |length, byte| length << 8 | u64::from(*byte));
            let kept = if length > MAX_FRAME_BYTES { 0 } else { length };
            let Some((frame, after)) = after.split_at_checked(kept as usize) else { break };
            (rest, self.skipping) = (after, length - kept);
            self.frames.extend((flags & COMMAND == 0).then(|| frame.to_vec()));
            messages.extend((flags & MORE == 0).then(|| std::mem::take(&mut self.frames)));
        }
        self.buffer.drain(..self.buffer.len() - rest.len());
        messages
    }
}

fn signer(key: &str, parts: &[impl AsRef<[u8]>]) -> Hmac<Sha256> {
    parts
        .iter()
        .fold(Hmac::new_from_slice(key.as_bytes()).expect("any key does"), Mac::chain_update)
}

pub fn seal(key: &str, header: &Value, parent: &Value, content: &Value) -> Vec<u8> {
    let parts = [header.to_string(), parent.to_string(), "{}".into(), content.to_string()];
    let signature = hex::encode(signer(key, &parts).finalize().into_bytes());
    encode(
        &[DELIMITER, signature.as_bytes()]
            .into_iter()
            .chain(parts.iter().map(String::as_bytes))
            .collect::<Vec<_>>(),
    )
}

/// `None` for one with a bad signature. One that was too large becomes a note.
pub fn open(key: &str, frames: &[Vec<u8>]) -> Option<Message> {
    let start = frames.iter().position(|frame| frame == DELIMITER)?;
    let (signature, parts) = frames.get(start + 1..start + 6)?.split_first()?;
    let parse = |part: &[u8]| serde_json::from_str::<Value>(&String::from_utf8_lossy(part)).ok();
    let parent_id = parse(&parts[1])?["msg_id"].as_str().unwrap_or_default().into();
    let is_signed = signer(key, parts).verify_slice(&hex::decode(signature).ok()?).is_ok();
    let (header, content) = match parse(&parts[3]) {
        Some(content) => is_signed.then_some((parse(&parts[0])?, content))?,
        None => (
            serde_json::json!({"msg_type": "stream"}),
            serde_json::json!({"name": "stderr", "text": "\n[An output is cut here: it was too large, or no JSON.]\n"}),
        ),
    };
    Some(Message { header, parent_id, content })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_message_survives_any_cutting_and_needs_its_key(text in ".{0,400}", size in 1usize..300) {
            let bytes = [handshake("SUB", ""), seal("key", &json!({}), &json!({"msg_id": "7"}), &json!(text))].concat();
            let mut decoder = Decoder::new();
            let messages: Vec<_> = bytes.chunks(size).flat_map(|piece| decoder.push(piece)).collect();
            prop_assert_eq!(open("key", &messages[1]).map(|it| (it.parent_id, it.content)), Some(("7".into(), json!(text))));
            prop_assert!(messages.len() == 2 && open("other", &messages[1]).is_none());
        }
    }
}
