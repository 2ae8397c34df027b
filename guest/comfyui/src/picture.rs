//! Makes a picture small enough for a model or a gallery.

use std::io::Cursor;

use dsh_wasm_sdk::{Blob, Offload, Result};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};

use crate::inputs::uploads::Size;
use crate::media::File;
use crate::server::Server;

pub const MAX_SIDE: u32 = 1024;
/// Four of these stay, in Base64, under the megabyte that some MCP clients allow a result.
const MAX_UNTOUCHED_BYTES: usize = 160 << 10;
const JPEG_QUALITY: u8 = 82;

/// Takes the longest side.
pub const SCALE: Offload<u32, ()> = Offload::new("scale", scale);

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
    Ok((
        ImageFormat::Jpeg.to_mime_type(),
        SCALE.run(&MAX_SIDE, Blob::from_bytes(&bytes)?).await?.1.to_vec(),
    ))
}

/// A picture on the server as a JPEG of at most this many pixels a side.
pub async fn scaled(server: &Server, file: &File, side: u32) -> Result<Blob> {
    let picture = server.download(file).await.map_err(|error| file.failure(&error))?;
    Ok(SCALE.run(&side, picture).await?.1)
}

/// As a loader sees it, which turns a photograph upright. The start of the file is enough.
pub fn size(bytes: &[u8]) -> Option<Size> {
    let mut decoder = decoder(bytes).ok()?;
    let (width, height) = decoder.dimensions();
    // From 5 on, Exif's orientations swap the sides.
    let is_turned = decoder.orientation().is_ok_and(|it| it.to_exif() >= 5);
    Some(if is_turned { Size { width: height, height: width } } else { Size { width, height } })
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    Ok(ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?)
}

pub fn jpeg(picture: &RgbImage) -> Result<Vec<u8>> {
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(picture)?;
    Ok(jpeg)
}

fn scale(max_side: u32, bytes: Vec<u8>) -> Result<((), Vec<u8>)> {
    let mut picture = image::load_from_memory(&bytes)?;
    decoder(&bytes)?.orientation().into_iter().for_each(|it| picture.apply_orientation(it));
    let picture = on_white(picture);
    let (width, height) = picture.dimensions();
    let longest = u64::from(width.max(height));
    let picture = if longest > max_side.into() {
        let side = |side: u32| (u64::from(side) * u64::from(max_side)).div_ceil(longest) as u32;
        image::imageops::thumbnail(&picture, side(width), side(height))
    } else {
        picture
    };
    Ok(((), jpeg(&picture)?))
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
            image::load_from_memory(&scale(1024, png.into_inner()).unwrap().1).unwrap().into_rgb8();
        assert_eq!((scaled.dimensions(), scaled[(0, 0)]), ((1024, 11), Rgb([255; 3])));
    }
}
