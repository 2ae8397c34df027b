//! FLAC, Opus and MP3.

use super::{Bytes, Embedded};

pub fn flac(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    const COMMENTS: usize = 4;
    const LAST: usize = 0x80;
    let mut file = Bytes(file.get(4..)?);
    loop {
        let (kind, length) = (file.big(1)?, file.big(3)?);
        let block = file.take(length)?;
        if kind & !LAST == COMMENTS || kind & LAST != 0 {
            return vorbis_comments(Bytes(block), embedded);
        }
    }
}

/// The comments are the second packet, which can span pages.
pub fn ogg(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    let (mut file, mut packet) = (Bytes(file), Vec::new());
    loop {
        let count = file.take(27)?[26];
        for &length in file.take(count.into())? {
            packet.extend_from_slice(file.take(length.into())?);
            if length < u8::MAX {
                if let Some(comments) = packet.strip_prefix(b"OpusTags") {
                    return vorbis_comments(Bytes(comments), embedded);
                }
                packet.clear();
            }
        }
    }
}

fn vorbis_comments(mut block: Bytes, embedded: &mut Embedded) -> Option<()> {
    let vendor = block.little()?;
    block.take(vendor)?;
    for _ in 0..block.little()? {
        let length = block.little()?;
        let mut comment = Bytes(block.take(length)?);
        comment.until(b'=').into_iter().for_each(|key| embedded.offer(key, comment.0));
    }
    Some(())
}

/// `TXXX` frames. In version 4 a size has seven bits a byte.
pub fn id3(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    let size = |bytes: &[u8], bits| {
        bytes.iter().fold(0, |sum: usize, byte| sum << bits | usize::from(*byte))
    };
    let mut file = Bytes(file);
    let header = file.take(10)?;
    let mut tag = Bytes(file.take(size(&header[6..], 7))?);
    loop {
        let frame = tag.take(10)?;
        let mut content = Bytes(tag.take(size(&frame[4..8], if header[3] >= 4 { 7 } else { 8 }))?);
        if frame.starts_with(b"TXXX") && content.take(1).is_some() {
            content.until(0).into_iter().for_each(|key| embedded.offer(key, content.0));
        }
    }
}
