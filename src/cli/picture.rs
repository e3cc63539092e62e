//! Saves what was drawn as a PNG file.

use std::path::Path;

use crate::case::data::to_rgba8;
use crate::error::AnyError;
use crate::vulkan::Picture;

pub fn save(picture: &Picture, path: &Path) -> Result<(), AnyError> {
    let Picture { size: [width, height], format, texels } = picture;
    let pixels = to_rgba8(*format, texels);
    let first_layer =
        pixels.as_ref().and_then(|all| all.get(..4 * *width as usize * *height as usize));
    let pixels = first_layer.ok_or_else(|| format!("an image of {format:?} cannot be shown"))?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, *width, *height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;

    std::fs::write(path, bytes)
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}
