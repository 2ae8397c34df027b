//! MP4 and Matroska, of which WebM is a kind.

use super::{Bytes, Embedded};

/// The boxes directly inside `content`, as type and content.
fn boxes(content: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = Bytes(content);
    std::iter::from_fn(move || {
        let (size, kind) = (rest.big(4)?, rest.take(4)?);
        let length = match size {
            0 => rest.0.len(),
            1 => rest.big(8)?.checked_sub(16)?,
            size => size.checked_sub(8)?,
        };
        Some((kind, rest.take(length)?))
    })
}

fn child<'b>(content: &'b [u8], wanted: &[u8]) -> Option<&'b [u8]> {
    boxes(content).find(|(kind, _)| *kind == wanted).map(|(_, content)| content)
}

/// Each item of `ilst` is named by its type, or by its position in `keys`.
pub fn mp4(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    let meta = child(child(child(file, b"moov")?, b"udta")?, b"meta")?.get(4..)?;
    let keys: Vec<_> =
        boxes(child(meta, b"keys").and_then(|keys| keys.get(8..)).unwrap_or_default())
            .map(|(_, name)| name)
            .collect();
    for (kind, item) in boxes(child(meta, b"ilst")?) {
        let key = Bytes(kind).big(4)?.checked_sub(1).and_then(|index| keys.get(index));
        embedded.offer(
            key.unwrap_or(&kind),
            child(item, b"data").and_then(|data| data.get(8..)).unwrap_or_default(),
        );
    }
    Some(())
}

/// Walks straight through, stepping into the elements that lead to a tag and over all others.
pub fn matroska(file: &[u8], embedded: &mut Embedded) -> Option<()> {
    const PARENTS: [&[u8]; 4] =
        [b"\x18\x53\x80\x67", b"\x12\x54\xc3\x67", b"\x73\x73", b"\x67\xc8"];
    let (mut file, mut name) = (Bytes(file), &[][..]);
    // The leading zeros of a number's first byte give its width.
    let width = |file: &Bytes| {
        Some(file.0.first()?.leading_zeros() as usize + 1).filter(|width| *width <= 8)
    };
    loop {
        let id = file.take(width(&file)?)?;
        let size = file.take(width(&file)?)?;
        if PARENTS.contains(&id) {
            continue;
        }
        let first = u64::from(size[0]) & (0xff >> size.len());
        let content = file.take(
            size[1..]
                .iter()
                .fold(first, |sum, byte| sum << 8 | u64::from(*byte))
                .try_into()
                .ok()?,
        )?;
        match id {
            b"\x45\xa3" => name = content,
            b"\x44\x87" => embedded.offer(name, content),
            _ => {}
        }
    }
}
