//! Makes a picture small enough for a model to look at.

use std::io::Cursor;

use dsh_wasm_sdk::{Blob, Offload, Result};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, ImageReader, Rgb, RgbImage};

const MAX_SIDE: u32 = 1024;
/// Four of these stay, in Base64, under the megabyte that some MCP clients allow a result.
const MAX_UNTOUCHED_BYTES: usize = 160 << 10;
const JPEG_QUALITY: u8 = 82;

pub const SCALE: Offload<(), ()> = Offload::new("scale", scale);

/// Whether [`for_model`] reads files of this type.
pub fn is_readable(mime_type: &str) -> bool {
    ImageFormat::from_mime_type(mime_type).is_some_and(|format| format.reading_enabled())
}

/// The type and bytes of a still picture of at most 1024 pixels a side.
pub async fn for_model(bytes: Vec<u8>) -> Result<(&'static str, Vec<u8>)> {
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    if let Some(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = reader.format()
        && bytes.len() <= MAX_UNTOUCHED_BYTES
        && reader.into_dimensions().is_ok_and(|(width, height)| width.max(height) <= MAX_SIDE)
    {
        return Ok((format.to_mime_type(), bytes));
    }
    Ok((ImageFormat::Jpeg.to_mime_type(), SCALE.run(&(), Blob::from_bytes(&bytes)?).await?.1))
}

fn scale((): (), bytes: Vec<u8>) -> Result<((), Vec<u8>)> {
    let picture = on_white(image::load_from_memory(&bytes)?);
    let (width, height) = picture.dimensions();
    let longest = u64::from(width.max(height));
    let picture = if longest > MAX_SIDE.into() {
        let side = |side: u32| (u64::from(side) * u64::from(MAX_SIDE)).div_ceil(longest) as u32;
        image::imageops::thumbnail(&picture, side(width), side(height))
    } else {
        picture
    };
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&picture)?;
    Ok(((), jpeg))
}

/// Dropping the alpha channel would bring back a background that the workflow removed.
fn on_white(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0.map(u16::from);
        Rgb([red, green, blue].map(|value| (value * alpha / 255 + (255 - alpha)) as u8))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_transparent_picture_becomes_small_and_white() {
        let mut png = Cursor::new(Vec::new());
        image::RgbaImage::new(3000, 30).write_to(&mut png, ImageFormat::Png).unwrap();
        let scaled =
            image::load_from_memory(&scale((), png.into_inner()).unwrap().1).unwrap().into_rgb8();
        assert_eq!((scaled.dimensions(), scaled[(0, 0)]), ((1024, 11), Rgb([255; 3])));
    }
}
