//! What a shader's types ask of formats and image views.

use ash::vk::{Format, ImageAspectFlags, ImageViewType as View};
use reducer_passes::reflect::{ImageType, NumericType};
use reducer_passes::spirv::{Dim, ImageFormat};

use super::fault::{Faults, Severity};
use crate::case::data::{Numeric, aspects, describe, vector_format};
use crate::case::{Buffer, DataType, Element};

/// The format of a buffer's elements as texels; `UNDEFINED` if there is none.
pub fn element_format(buffer: &Buffer) -> Format {
    match buffer.element {
        Element::Texel(format) => format,
        Element::Data(DataType { scalar, rows, columns: ..=1, .. }) => {
            vector_format(scalar, rows.into()).unwrap_or_default()
        }
        Element::Data(_) => Format::UNDEFINED,
    }
}

/// In bytes, for an index buffer whose elements have this format.
pub fn index_size(format: Format) -> usize {
    match format {
        Format::R8_UINT | Format::R8_SINT => 1,
        Format::R16_UINT | Format::R16_SINT => 2,
        _ => 4,
    }
}

/// For an image that a shader reads or writes as `used`.
pub fn check_number(subject: &str, used: NumericType, format: Format, faults: &mut Faults) {
    let Some(held) = numeric_type(format).filter(|&held| held != used) else { return };
    if used == NumericType::Unsigned && aspects(format).contains(ImageAspectFlags::STENCIL) {
        return;
    }

    // An instruction may override the sign of its image.
    let is_only_sign = held != NumericType::Float && used != NumericType::Float;
    let severity = if is_only_sign { Severity::Undefined } else { Severity::Invalid };
    faults.add(format!("{subject} is used as {}, and is {format:?}", number_name(used)), severity);
}

/// How a shader sees a format: of depth and stencil, the depth. `None` for an unknown format.
pub fn numeric_type(format: Format) -> Option<NumericType> {
    Some(match describe(format)?.channels.first()?.numeric {
        Numeric::Uint => NumericType::Unsigned,
        Numeric::Sint => NumericType::Signed,
        _ => NumericType::Float,
    })
}

pub fn has_64_bits(format: Format) -> bool {
    describe(format).is_some_and(|format| format.channels.iter().any(|channel| channel.bits == 64))
}

pub fn number_name(number: NumericType) -> &'static str {
    match number {
        NumericType::Float => "float",
        NumericType::Signed => "int",
        NumericType::Unsigned => "uint",
    }
}

/// `None` for what is bound without a view of its own shape.
pub fn view_type(image: ImageType) -> Option<View> {
    Some(match (image.dim, image.is_arrayed) {
        (Dim::Dim1D, false) => View::TYPE_1D,
        (Dim::Dim1D, true) => View::TYPE_1D_ARRAY,
        (Dim::Dim2D, false) => View::TYPE_2D,
        (Dim::Dim2D, true) => View::TYPE_2D_ARRAY,
        (Dim::Dim3D, _) => View::TYPE_3D,
        (Dim::DimCube, false) => View::CUBE,
        (Dim::DimCube, true) => View::CUBE_ARRAY,
        _ => return None,
    })
}

/// `None` if the shader leaves it open.
pub fn declared_format(format: ImageFormat) -> Option<Format> {
    Some(match format {
        ImageFormat::Unknown => return None,
        ImageFormat::Rgba32f => Format::R32G32B32A32_SFLOAT,
        ImageFormat::Rgba16f => Format::R16G16B16A16_SFLOAT,
        ImageFormat::R32f => Format::R32_SFLOAT,
        ImageFormat::Rgba8 => Format::R8G8B8A8_UNORM,
        ImageFormat::Rgba8Snorm => Format::R8G8B8A8_SNORM,
        ImageFormat::Rg32f => Format::R32G32_SFLOAT,
        ImageFormat::Rg16f => Format::R16G16_SFLOAT,
        ImageFormat::R11fG11fB10f => Format::B10G11R11_UFLOAT_PACK32,
        ImageFormat::R16f => Format::R16_SFLOAT,
        ImageFormat::Rgba16 => Format::R16G16B16A16_UNORM,
        ImageFormat::Rgb10A2 => Format::A2B10G10R10_UNORM_PACK32,
        ImageFormat::Rg16 => Format::R16G16_UNORM,
        ImageFormat::Rg8 => Format::R8G8_UNORM,
        ImageFormat::R16 => Format::R16_UNORM,
        ImageFormat::R8 => Format::R8_UNORM,
        ImageFormat::Rgba16Snorm => Format::R16G16B16A16_SNORM,
        ImageFormat::Rg16Snorm => Format::R16G16_SNORM,
        ImageFormat::Rg8Snorm => Format::R8G8_SNORM,
        ImageFormat::R16Snorm => Format::R16_SNORM,
        ImageFormat::R8Snorm => Format::R8_SNORM,
        ImageFormat::Rgba32i => Format::R32G32B32A32_SINT,
        ImageFormat::Rgba16i => Format::R16G16B16A16_SINT,
        ImageFormat::Rgba8i => Format::R8G8B8A8_SINT,
        ImageFormat::R32i => Format::R32_SINT,
        ImageFormat::Rg32i => Format::R32G32_SINT,
        ImageFormat::Rg16i => Format::R16G16_SINT,
        ImageFormat::Rg8i => Format::R8G8_SINT,
        ImageFormat::R16i => Format::R16_SINT,
        ImageFormat::R8i => Format::R8_SINT,
        ImageFormat::Rgba32ui => Format::R32G32B32A32_UINT,
        ImageFormat::Rgba16ui => Format::R16G16B16A16_UINT,
        ImageFormat::Rgba8ui => Format::R8G8B8A8_UINT,
        ImageFormat::R32ui => Format::R32_UINT,
        ImageFormat::Rgb10a2ui => Format::A2B10G10R10_UINT_PACK32,
        ImageFormat::Rg32ui => Format::R32G32_UINT,
        ImageFormat::Rg16ui => Format::R16G16_UINT,
        ImageFormat::Rg8ui => Format::R8G8_UINT,
        ImageFormat::R16ui => Format::R16_UINT,
        ImageFormat::R8ui => Format::R8_UINT,
        ImageFormat::R64ui => Format::R64_UINT,
        ImageFormat::R64i => Format::R64_SINT,
    })
}
