//! Images and texel buffers of the shape and format that a shader declares.

use ash::vk::{self, Format, ImageViewType as View};
use reducer_passes::reflect::{ImageType, NumericType, Unsupported};
use reducer_passes::spirv::Dim;

use super::contents::fraction;
use super::state::color_format;
use super::store::Store;
use crate::case::data::describe;
use crate::case::link::{declared_format, view_type};
use crate::case::{Buffer, BufferId, Element, ImageShape};

const SIDE: u32 = 16;
const LAYERS: u32 = 4;
const BUFFER_TEXELS: u32 = 1024;

pub fn add_image(
    store: &mut Store<'_>,
    name: String,
    image: ImageType,
    compares_depth: bool,
) -> Result<BufferId, Unsupported> {
    let format = declared_format(image.format).unwrap_or(match (image.number, image.bits) {
        (NumericType::Float, _) if compares_depth => Format::D16_UNORM,
        (NumericType::Signed, 64) => Format::R64_SINT,
        (NumericType::Unsigned, 64) => Format::R64_UINT,
        (number, _) => color_format(number),
    });
    let scaled = |length| if store.is_run { length } else { 1 };

    if image.dim == Dim::DimBuffer {
        let contents = texels(store, format, scaled(BUFFER_TEXELS).into())?;
        return Ok(store.add(Buffer::new(name, Element::Texel(format), contents)));
    }

    let view_type = view_type(image)
        .ok_or_else(|| Unsupported(format!("no image can be made with {:?}", image.dim)))?;
    let (side, layers) = (scaled(SIDE), if image.is_arrayed { scaled(LAYERS) } else { 1 });
    let (extent, layers) = match view_type {
        View::TYPE_1D | View::TYPE_1D_ARRAY => ([side, 1, 1], layers),
        View::TYPE_3D => ([side; 3], 1),
        View::CUBE | View::CUBE_ARRAY => ([side, side, 1], layers * 6),
        _ => ([side, side, 1], layers),
    };

    let samples = match image.is_multisampled {
        true => vk::SampleCountFlags::TYPE_4,
        false => vk::SampleCountFlags::TYPE_1,
    };
    add_shaped(store, name, format, ImageShape { view_type, extent, layers }, samples)
}

/// An image of several samples holds zeros, since nothing can be copied into it.
pub fn add_shaped(
    store: &mut Store<'_>,
    name: String,
    format: Format,
    shape: ImageShape,
    samples: vk::SampleCountFlags,
) -> Result<BufferId, Unsupported> {
    let count =
        shape.extent.into_iter().map(u64::from).fold(shape.layers.into(), u64::saturating_mul);
    let mut contents = texels(store, format, count)?;
    if samples != vk::SampleCountFlags::TYPE_1 {
        contents.fill(0);
    }

    let image = Buffer::new(name, Element::Texel(format), contents);
    Ok(store.add(Buffer { image: Some(shape), samples, ..image }))
}

fn texels(store: &mut Store<'_>, format: Format, count: u64) -> Result<Vec<u8>, Unsupported> {
    let described = describe(format)
        .ok_or_else(|| Unsupported(format!("no image can be made of VK_FORMAT_{format:?}")))?;
    let bytes = store.reserve(count.saturating_mul(described.size as u64))?;
    if !store.is_run {
        return Ok(vec![0; bytes]);
    }

    let values = |index: usize| std::array::from_fn(|channel| fraction(index * 4 + channel));
    Ok((0..count as usize).flat_map(|index| described.texel_of(values(index))).collect())
}
