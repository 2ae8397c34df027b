//! A contact sheet: several pictures in one, each under its label.

use dsh_wasm_sdk::{Blob, Error, Offload, Result};
use futures::{StreamExt, stream};
use image::{Rgb, RgbImage};

use crate::media::File;
use crate::picture;
use crate::server::Server;

/// Takes the side of a cell and, for each, its label and the size of its JPEG.
pub const DRAW: Offload<(u32, Vec<(String, usize)>), ()> = Offload::new("contact-sheet", draw);

const WIDTH: u32 = 1280;
const PARALLEL_PICTURES: usize = 4;
const GAP: u32 = 4;
/// The font is 8 pixels a side, and drawn at twice that.
const LETTER: u32 = 16;
const BAND: u32 = LETTER + 2 * GAP;

fn columns(cells: usize) -> u32 {
    (cells as f64).sqrt().ceil() as u32
}

/// A JPEG. A cell whose picture is absent or cannot be read stays empty.
pub async fn of(server: &Server, cells: &[(String, Option<File>)]) -> Result<Vec<u8>> {
    let side = (WIDTH / columns(cells.len()).max(2)).min(512);
    let scaling = cells.iter().map(async |(label, file)| {
        let Some(file) = file else { return (label, Vec::new()) };
        (label, picture::scaled(server, file, side).await.map(|it| it.to_vec()).unwrap_or_default())
    });
    let (mut scaled, bytes, mut sizes) =
        (stream::iter(scaling).buffered(PARALLEL_PICTURES), Blob::new(), Vec::new());
    while let Some((label, jpeg)) = scaled.next().await {
        bytes.append(&jpeg).map_err(Error::new)?;
        sizes.push((label.clone(), jpeg.len()));
    }
    Ok(DRAW.run(&(side, sizes), bytes).await?.1.to_vec())
}

fn draw((side, cells): (u32, Vec<(String, usize)>), bytes: Vec<u8>) -> Result<((), Vec<u8>)> {
    let (mut rest, columns) = (bytes.as_slice(), columns(cells.len()));
    let pictures = cells.iter().map(|(_, size)| {
        let jpeg = rest.split_off(..*size).unwrap_or_default();
        let picture = image::load_from_memory(jpeg).unwrap_or_default().into_rgb8();
        let (width, height) = picture.dimensions();
        let zoom = (side / 2 / width.max(height).max(1)).max(1);
        RgbImage::from_fn(width * zoom, height * zoom, |x, y| picture[(x / zoom, y / zoom)])
    });
    let pictures: Vec<_> = pictures.collect();
    let width = pictures.iter().map(RgbImage::width).fold(side / 2, u32::max) + GAP;
    let height = pictures.iter().map(RgbImage::height).fold(0, u32::max) + BAND;
    let rows = (cells.len() as u32).div_ceil(columns);
    let mut sheet = RgbImage::from_pixel(columns * width, rows * height, Rgb([24; 3]));
    for (((label, _), picture), cell) in cells.iter().zip(&pictures).zip(0..) {
        let (left, top) = (cell % columns * width, cell / columns * height);
        image::imageops::replace(&mut sheet, picture, left.into(), (top + BAND).into());
        let letters = fitting(label, ((width - 2 * GAP) / LETTER) as usize).bytes().zip(0..);
        letters.for_each(|(letter, at)| {
            write(&mut sheet, letter, left + GAP + at * LETTER, top + GAP)
        });
    }
    Ok(((), picture::jpeg(&sheet)?))
}

/// The whole words that fit, so that no number is cut. The font has ASCII alone.
fn fitting(label: &str, room: usize) -> &str {
    let ends = label.match_indices([':', ',', ' ']).map(|(at, _)| at).chain([label.len()]);
    &label[..ends.filter(|end| *end <= room && label[..*end].is_ascii()).max().unwrap_or_default()]
}

fn write(sheet: &mut RgbImage, letter: u8, left: u32, top: u32) {
    let rows = font8x8::legacy::BASIC_LEGACY[usize::from(letter)];
    for (x, y) in (0..LETTER).flat_map(|x| (0..LETTER).map(move |y| (x, y))) {
        if rows[y as usize / 2] >> (x / 2) & 1 == 1 {
            sheet[(left + x, top + y)] = Rgb([255; 3]);
        }
    }
}
