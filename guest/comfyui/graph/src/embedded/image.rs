//! PNG and WebP.

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::{Bytes, Embedded};

const MAX_INFLATED_BYTES: usize = 128 << 20;

/// Text chunks, and the private `comf` chunks of an animation.
pub fn png(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    let mut file = Bytes(file.get(8..)?);
    loop {
        let (length, kind) = (file.big(4)?, file.take(4)?);
        let chunk = Bytes(file.take(length)?);
        if matches!(kind, b"tEXt" | b"comf" | b"iTXt" | b"zTXt") {
            text_chunk(kind, chunk, embedded);
        }
        file.take(4)?;
    }
}

fn text_chunk(kind: &[u8], mut chunk: Bytes, embedded: &mut Embedded) -> Option<()> {
    let key = chunk.until(0).filter(|key| {
        key.eq_ignore_ascii_case(b"prompt") || key.eq_ignore_ascii_case(b"workflow")
    })?;
    let compressed = match kind {
        b"zTXt" => chunk.take(1).is_some(),
        b"iTXt" => {
            let (flags, _language, _translated_key) =
                (chunk.take(2)?, chunk.until(0)?, chunk.until(0)?);
            flags[0] == 1
        }
        _ => false,
    };
    match compressed {
        true => embedded
            .offer(key, &decompress_to_vec_zlib_with_limit(chunk.0, MAX_INFLATED_BYTES).ok()?),
        false => embedded.offer(key, chunk.0),
    }
    Some(())
}

/// EXIF strings of the form `prompt:{…}`. Savers differ in which tags they use.
pub fn webp(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    let mut file = Bytes(file.get(12..)?);
    loop {
        let (kind, length) = (file.take(4)?, file.little()?);
        let chunk = file.take(length)?;
        for text in chunk.split(|byte| *byte == 0).take_while(|_| kind == b"EXIF") {
            let mut text = Bytes(text);
            text.until(b':').into_iter().for_each(|key| embedded.offer(key, text.0));
        }
        file.take(length % 2)?;
    }
}
