//! Amber's types of elements, and the two ways in which it makes up a buffer's contents.

use ash::vk;

use super::words::SCALARS;
use crate::case::data::{Layout, Role, describe, format_named, vector_format};
use crate::case::{Buffer, DataType, Element, Number, Scalar};

/// Of one buffer. In memory a value takes many times its own size.
pub const MAX_LISTED_VALUES: usize = 1 << 24;

/// Such as `float`, `vec2<int8>` or `mat4x3<float>[]`, in `std430`.
pub fn data_type_named(name: &str) -> Option<DataType> {
    let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
    let (shape, scalar) = match name.strip_suffix('>') {
        Some(name) => name.split_once('<').filter(|(shape, _)| !shape.is_empty())?,
        None => ("", name),
    };

    let (columns, rows) = match shape.as_bytes() {
        [] => (1, 1),
        [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
        [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (columns - b'0', rows - b'0')
        }
        _ => return None,
    };
    Some(DataType { columns, is_array, ..DataType::vector(SCALARS.value(scalar)?, rows) })
}

/// Vulkan's name, or a pair of OpenGL's such as `float/vec3`.
pub fn texel_format_named(name: &str) -> Option<vk::Format> {
    let Some((stored, seen)) = name.split_once('/') else { return format_named(name) };

    let scalar = match stored {
        "byte" => "int8",
        "ubyte" => "uint8",
        "short" => "int16",
        "ushort" => "uint16",
        "int" => "int32",
        "uint" => "uint32",
        "half" => "float16",
        other => other,
    };
    let count = match seen.split_once("vec") {
        Some(("" | "d" | "i" | "u", count)) => count.parse().ok()?,
        None if matches!(seen, "float" | "double" | "int" | "uint") => 1,
        _ => return None,
    };
    vector_format(SCALARS.value(scalar)?, count)
}

/// What the element is as a texel or a vertex attribute.
pub fn format_of(element: Element) -> Option<vk::Format> {
    match element {
        Element::Texel(format) => Some(format),
        Element::Data(data) if data.columns == 1 => vector_format(data.scalar, data.rows.into()),
        Element::Data(_) => None,
    }
}

/// Amber takes a format of just a red channel for a number, and any other for a list.
pub fn plain_scalar(element: Element) -> Option<Scalar> {
    match element {
        Element::Data(data) => Some(data.scalar),
        Element::Texel(format) => match describe(format)?.channels[..] {
            [red] if red.role == Role::Color(0) => Some(red.scalar()),
            _ => None,
        },
    }
}

/// Amber has no values of 24 bits, and nothing can be copied into an image of several samples.
pub fn can_be_filled(image: &Buffer) -> bool {
    image.samples == vk::SampleCountFlags::TYPE_1
        && image.element != Element::Texel(vk::Format::D24_UNORM_S8_UINT)
}

/// Amber does not convert: where it wants a real and the script has an integer, or the other way
/// round, it takes zero.
pub fn unconverted(number: Number, wants_real: bool) -> Number {
    if matches!(number, Number::Real(_)) == wants_real { number } else { Number::Integer(0) }
}

/// The bytes of one element after `FILL value`.
pub fn filled(element: Element, layout: &Layout, value: Number) -> Vec<u8> {
    let value = unconverted(value, plain_scalar(element).is_some_and(Scalar::is_float));
    let values = layout.fields.iter().map(|field| unconverted(value, field.scalar.is_float()));
    layout.encode(&values.collect::<Vec<_>>())
}

/// The values of `SERIES_FROM first INC_BY step`, without end.
pub fn series(scalar: Scalar, first: Number, step: Number) -> impl Iterator<Item = Number> {
    let [first, step] = [first, step].map(|number| unconverted(number, scalar.is_float()));
    std::iter::successors(Some(first), move |last| {
        Some(if scalar.is_float() {
            Number::real(last.to_f64() + step.to_f64())
        } else {
            Number::Integer(last.to_i128().wrapping_add(step.to_i128()))
        })
    })
}

/// The values that give these bytes back; `None` if there are none that a script can have.
pub fn values_of(layout: &Layout, bytes: &[u8]) -> Option<Vec<Number>> {
    if bytes.len() / layout.stride * layout.fields.len() > MAX_LISTED_VALUES {
        return None;
    }

    let mut values = layout.decode(bytes);
    for (index, value) in values.iter_mut().enumerate() {
        let scalar = layout.fields[index % layout.fields.len()].scalar;
        let is_odd_half = scalar == Scalar::Float { bits: 16 } && !value.to_f64().is_finite();
        if is_odd_half || scalar.bits() == 24 {
            return None;
        } else if value.to_f64().is_nan() {
            *value = Number::real(f64::NAN);
        }
    }
    (layout.encode(&values) == bytes).then_some(values)
}
