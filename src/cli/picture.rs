//! Saves what was drawn as a PNG file.

use std::path::{Path, PathBuf};

use crate::case::data::{texel_size, to_rgba8};
use crate::case::outputs::Picture;
use crate::error::AnyError;
use crate::sys::files::is_same_file;

/// In a comparison, a smaller picture is enlarged to about this.
const READABLE_SIDE: usize = 128;
const GAP: usize = 8;

const CLEAR: Pixel = [0; 4];
const RIGHT: Pixel = [0, 0, 0, 255];
const WRONG: Pixel = [255, 0, 255, 255];

type Pixel = [u8; 4];

pub fn save(picture: &Picture, path: &Path) -> Result<(), AnyError> {
    write(picture.size, &pixels(picture)?, path)
}

/// From left to right: the right picture, the one that was got, and where they differ.
///
/// Alpha is left out, since it would hide the rest.
pub fn save_comparison([right, got]: &[Picture; 2], path: &Path) -> Result<(), AnyError> {
    let opaque = |picture| {
        Ok::<Vec<_>, AnyError>(
            pixels(picture)?.iter().map(|&[r, g, b, _]| [r, g, b, 255]).collect(),
        )
    };
    let size = texel_size(right.format).unwrap_or(1);
    let pairs = right.texels.chunks(size).zip(got.texels.chunks(size));
    let panels = [
        opaque(right)?,
        opaque(got)?,
        pairs.map(|(one, other)| if one == other { RIGHT } else { WRONG }).collect(),
    ];

    let [width, height] = right.size.map(|side| side as usize);
    let scale = (READABLE_SIDE / width.max(height)).max(1);
    let pitch = width * scale + GAP;
    let [columns, rows] = [panels.len() * pitch - GAP, height * scale];

    let pixel = |index: usize| {
        let (x, y) = (index % columns, index / columns);
        let column = x % pitch / scale;
        if column < width { panels[x / pitch][y / scale * width + column] } else { CLEAR }
    };
    write([columns as u32, rows as u32], &Vec::from_iter((0..columns * rows).map(pixel)), path)
}

/// Of the first layer.
fn pixels(picture: &Picture) -> Result<Vec<Pixel>, AnyError> {
    let Picture { size: [width, height], format, texels, .. } = picture;
    let all = to_rgba8(*format, texels).unwrap_or_default();
    let first_layer = all.as_chunks().0.get(..*width as usize * *height as usize);

    Ok(first_layer.ok_or_else(|| format!("an image of {format:?} cannot be shown"))?.to_vec())
}

fn write([width, height]: [u32; 2], pixels: &[Pixel], path: &Path) -> Result<(), AnyError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);

    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;

    std::fs::write(path, bytes)
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// Fails if the picture would take the place of one of the files.
pub fn check_path(picture: Option<&Path>, inputs: &[PathBuf]) -> Result<(), AnyError> {
    match picture.is_some_and(|path| inputs.iter().any(|input| is_same_file(path, input))) {
        true => Err("--picture names an input; give it a file of its own".into()),
        false => Ok(()),
    }
}
