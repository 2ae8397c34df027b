//! The workflow inside a picture, a video or a sound that ComfyUI saved.

mod audio;
mod image;
mod video;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json;

#[derive(Default, Deserialize, Serialize)]
pub struct Embedded {
    pub prompt: Option<String>,
    /// The canvas.
    pub workflow: Option<String>,
}

/// How many leading bytes [`is_media`] needs.
pub const SIGNATURE_BYTES: usize = 12;

type Reader = fn(&[u8], &mut Embedded) -> Option<()>;

/// A file's first bytes tell its format, whatever its name says.
fn reader(bytes: &[u8]) -> Option<Reader> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => image::png,
        [b'R', b'I', b'F', b'F', ..] => image::webp,
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => video::mp4,
        [0x1a, 0x45, 0xdf, 0xa3, ..] => video::matroska,
        [b'f', b'L', b'a', b'C', ..] => audio::flac,
        [b'I', b'D', b'3', ..] => audio::id3,
        [b'O', b'g', b'g', b'S', ..] => audio::ogg,
        // JPEG, GIF and bare MP3 have none.
        [0xff, ..] | [b'G', b'I', b'F', ..] => |_, _| None,
        _ => return None,
    })
}

pub fn is_media(bytes: &[u8]) -> bool {
    reader(bytes).is_some()
}

/// Whatever was found before the file ended or stopped making sense.
pub fn extract(bytes: &[u8]) -> Embedded {
    let mut embedded = Embedded::default();
    reader(bytes).and_then(|read| read(bytes, &mut embedded));
    embedded
}

impl Embedded {
    /// Takes one entry of a file's metadata, if it is ours.
    fn offer(&mut self, key: &[u8], value: &[u8]) {
        let text = || json::text(value.strip_suffix(b"\0").unwrap_or(value).to_vec()).ok();
        // Some savers encode the JSON twice.
        let object = |text: String| {
            if text.starts_with('"') { serde_json::from_str(&text).ok() } else { Some(text) }
                .filter(|it| it.trim_start().starts_with('{'))
        };
        match key.to_ascii_lowercase().as_slice() {
            b"prompt" => self.prompt = self.prompt.take().or_else(|| object(text()?)),
            b"workflow" => self.workflow = self.workflow.take().or_else(|| object(text()?)),
            // VideoHelperSuite puts both into one comment.
            b"comment" | b"\xa9cmt" => {
                let text = text().unwrap_or_default();
                let parts: std::collections::BTreeMap<String, &RawValue> =
                    serde_json::from_str(&text).unwrap_or_default();
                parts
                    .iter()
                    .filter(|(key, _)| ["prompt", "workflow"].contains(&key.as_str()))
                    .for_each(|(key, part)| self.offer(key.as_bytes(), part.get().as_bytes()));
            }
            _ => {}
        }
    }
}

/// Reads from the front of a slice. Each method fails, and takes nothing, where too little is left.
struct Bytes<'b>(&'b [u8]);

impl<'b> Bytes<'b> {
    fn take(&mut self, count: usize) -> Option<&'b [u8]> {
        self.0.split_off(..count)
    }

    fn big(&mut self, width: usize) -> Option<usize> {
        Some(
            self.take(width)?
                .iter()
                .fold(0, |sum: usize, byte| sum.saturating_mul(256) | usize::from(*byte)),
        )
    }

    fn little(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?) as usize)
    }

    /// Up to the next `separator`, which is dropped.
    fn until(&mut self, separator: u8) -> Option<&'b [u8]> {
        let taken = self.take(self.0.iter().position(|byte| *byte == separator)?)?;
        self.take(1).and(Some(taken))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    const STARTS: &[&[u8]] = &[
        b"\x89PNG\r\n\x1a\n",
        b"RIFF\0\0\0\0WEBP",
        b"\0\0\0\x08ftyp",
        b"\x1a\x45\xdf\xa3\x80",
        b"fLaC",
        b"ID3\x04\0\0\0\0\x01\0",
        b"OggS",
    ];
    /// Lengths and markers that mean something in one of the formats, divided by `|`.
    const PARTS: &[u8] = b"\0|\0\0\0|\x01|\x04|\x10|\x84|\xff|\xff\xff\xff\xff|tEXt|iTXt|zTXt|\
        EXIF|moov|meta|keys|ilst|TXXX|prompt|{}|\x18\x53\x80\x67|\x67\xc8|OggS";

    fn part() -> impl Strategy<Value = &'static [u8]> {
        prop::sample::select(PARTS.split(|byte| *byte == b'|').collect::<Vec<_>>())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

        #[test]
        fn damaged_files_never_panic(
            start in prop::sample::select(STARTS),
            parts in prop::collection::vec(part(), 0..40),
        ) {
            let embedded = super::extract(&[start, &parts.concat()].concat());
            let is_object = embedded.prompt.is_none_or(|prompt| prompt.starts_with('{'));
            prop_assert!(is_object);
        }
    }
}
