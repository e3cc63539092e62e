//! `BUFFER`, `IMAGE` and `SAMPLER`.

use std::borrow::Cow;

use ash::vk;

use super::named::Named;
use super::text::{Text, double, float, joined, number};
use crate::case::data::{Layout, format_name};
use crate::case::{Buffer, DataType, Element, ImageShape, Number, Packing, Sampler};
use crate::formats::amber::dialect::default_sampler;
use crate::formats::amber::elements::{
    MAX_LISTED_VALUES, can_be_filled, filled, plain_scalar, series, values_of,
};
use crate::formats::amber::words::{
    ADDRESS_MODES, BORDER_COLORS, COMPARE_OPS, DIMENSIONS, FILTERS, SCALARS,
};
use crate::formats::script::MAX_DATA_BYTES;

const VALUES_PER_LINE: usize = 8;

/// Fewer values than this are clearer as a list.
const SHORTEST_SERIES: usize = 5;

enum Contents {
    Zeros,
    /// `FILL` or `SERIES_FROM`, with its numbers.
    Regular(String),
    Listed(Vec<Number>),
}

pub fn write(text: &mut Text, named: &Named<'_>) {
    text.blank_line();
    for (&id, buffer) in &named.case.buffers {
        let name = text.name(&named.buffers, Some(id));
        let written = write_buffer(text, name, buffer);
        written.unwrap_or_else(|what| text.refusals.add(what));
    }

    for (&id, sampler) in &named.case.samplers {
        let name = text.name(&named.samplers, Some(id));
        write_sampler(text, name, sampler);
    }
}

fn write_buffer(text: &mut Text, name: &str, buffer: &Buffer) -> Result<(), String> {
    text.refusals.add_any([(!buffer.addresses.is_empty(), "the address of a buffer")]);
    let (keyword, type_name) = match buffer.element {
        Element::Data(data) => ("DATA_TYPE", data_type_name(text, data, buffer.image.is_some())),
        Element::Texel(format) => ("FORMAT", texel_format_name(format)?.into()),
    };
    let layout = Layout::of(buffer.element).ok_or_else(|| format!("the type {type_name}"))?;

    let mut options = String::new();
    if buffer.mip_levels > 1 {
        options += &format!(" MIP_LEVELS {}", buffer.mip_levels);
    }
    if buffer.samples != vk::SampleCountFlags::TYPE_1 {
        options += &format!(" SAMPLES {}", buffer.samples.as_raw());
    }

    let shape = buffer.image.filter(|shape| !is_surplus(shape, buffer, &layout));
    let (heading, bytes) = match shape {
        Some(shape) => {
            let heading =
                format!("IMAGE {name} {keyword} {type_name} {}{options}", shape_words(text, shape));
            (heading, texels(buffer, shape, &layout)?)
        }
        None if buffer.contents.is_empty() && keyword == "FORMAT" => {
            text.line(format_args!("BUFFER {name} FORMAT {type_name}{options}"));
            return Ok(());
        }
        None => (format!("BUFFER {name} DATA_TYPE {type_name}"), Cow::from(&buffer.contents[..])),
    };

    let contents = contents(buffer.element, &layout, &bytes);
    let contents = contents.ok_or_else(|| {
        format!("contents that are no list of at most {MAX_LISTED_VALUES} {type_name} values")
    })?;
    let size = if shape.is_some() {
        String::new()
    } else {
        format!(" SIZE {}", bytes.len() / layout.stride)
    };
    match contents {
        Contents::Zeros if shape.is_some() && !can_be_filled(buffer) => text.line(heading),
        Contents::Zeros => text.line(format_args!("{heading}{size} FILL 0")),
        Contents::Regular(initializer) => text.line(format_args!("{heading}{size} {initializer}")),
        Contents::Listed(values) => write_list(text, &heading, &layout, &values),
    }
    Ok(())
}

/// Amber takes a plain buffer that is bound as an image for one texel, however long it is.
fn is_surplus(shape: &ImageShape, buffer: &Buffer, layout: &Layout) -> bool {
    let is_one_texel = shape.view_type == vk::ImageViewType::TYPE_2D && shape.extent == [1; 3];
    is_one_texel && shape.layers == 1 && buffer.contents.len() > layout.stride
}

fn data_type_name(text: &mut Text, data: DataType, is_image: bool) -> String {
    let scalar = text.word(&SCALARS, data.scalar);
    let mut name = match (data.columns, data.rows) {
        (..=1, ..=1) => scalar.into(),
        (..=1, rows) => format!("vec{rows}<{scalar}>"),
        (columns, rows) => format!("mat{columns}x{rows}<{scalar}>"),
    };

    if data.is_array {
        name += "[]";
    }
    if data.packing == Packing::Std140 && !is_image {
        name += " STD140";
    }
    name
}

fn texel_format_name(format: vk::Format) -> Result<&'static str, String> {
    let is_known =
        format <= vk::Format::D32_SFLOAT_S8_UINT && format != vk::Format::E5B9G9R9_UFLOAT_PACK32;
    format_name(format).filter(|_| is_known).ok_or_else(|| format!("the format {format:?}"))
}

fn shape_words(text: &mut Text, shape: ImageShape) -> String {
    text.refusals.add_any([(shape.layers > 1, "an image with layers")]);
    let dimension = text.word(&DIMENSIONS, shape.view_type);

    let [width, height, depth] = shape.extent;
    match shape.view_type {
        vk::ImageViewType::TYPE_1D => format!("{dimension} WIDTH {width}"),
        vk::ImageViewType::TYPE_3D => {
            format!("{dimension} WIDTH {width} HEIGHT {height} DEPTH {depth}")
        }
        _ => format!("{dimension} WIDTH {width} HEIGHT {height}"),
    }
}

/// Exactly as many bytes as Amber gives the image.
fn texels<'a>(
    buffer: &'a Buffer,
    shape: ImageShape,
    layout: &Layout,
) -> Result<Cow<'a, [u8]>, String> {
    let sides = shape.extent.map(u64::from);
    let size = sides.into_iter().fold(layout.stride as u64, u64::saturating_mul);
    if size > MAX_DATA_BYTES {
        return Err("an image of more than 1 GiB".into());
    }

    let mut bytes = Cow::from(&buffer.contents[..]);
    if bytes.len() != size as usize {
        bytes.to_mut().resize(size as usize, 0);
    }
    Ok(bytes)
}

fn contents(element: Element, layout: &Layout, bytes: &[u8]) -> Option<Contents> {
    let stride = layout.stride;
    if !bytes.len().is_multiple_of(stride) {
        return None;
    } else if bytes.is_empty() {
        return Some(Contents::Listed(Vec::new()));
    }

    let (first, scalar) = (&bytes[..stride], layout.field(0).scalar);
    if bytes[stride..] == bytes[..bytes.len() - stride] {
        if first.iter().all(|&byte| byte == 0) {
            return Some(Contents::Zeros);
        }
        let value = values_of(layout, first)?[0];
        if bytes.len() > scalar.size() && filled(element, layout, value) == first {
            return Some(Contents::Regular(format!("FILL {}", number(scalar, value))));
        }
    }

    let values = values_of(layout, bytes)?;
    Some(as_series(element, layout, &values).map_or(Contents::Listed(values), Contents::Regular))
}

fn as_series(element: Element, layout: &Layout, values: &[Number]) -> Option<String> {
    let scalar = plain_scalar(element).filter(|_| layout.fields.len() == 1)?;
    let [first, second, ..] = *values.get(..SHORTEST_SERIES)? else { return None };
    let step = match scalar.is_float() {
        true => Number::real(second.to_f64() - first.to_f64()),
        false => Number::Integer(second.to_i128() - first.to_i128()),
    };

    let mut made = series(scalar, first, step).zip(values);
    let spell =
        |value: Number| if scalar.is_float() { double(value.to_f64()) } else { value.to_string() };
    made.all(|(made, &value)| scalar.bits_of(made) == scalar.bits_of(value))
        .then(|| format!("SERIES_FROM {} INC_BY {}", spell(first), spell(step)))
}

fn write_list(text: &mut Text, heading: &str, layout: &Layout, values: &[Number]) {
    let spell = |values: &[Number]| {
        joined(
            values
                .iter()
                .enumerate()
                .map(|(index, &value)| number(layout.field(index).scalar, value)),
        )
    };
    if values.len() <= VALUES_PER_LINE {
        let words = [heading, "DATA", &spell(values), "END"];
        return text.line(joined(words.into_iter().filter(|word| !word.is_empty())));
    }

    let per_element = layout.fields.len();
    text.open(format_args!("{heading} DATA"));
    for line in values.chunks((VALUES_PER_LINE / per_element).max(1) * per_element) {
        text.line(spell(line));
    }
    text.close();
}

fn write_sampler(text: &mut Text, name: &str, sampler: &Sampler) {
    let default = default_sampler();
    text.refusals.add_extras(&sampler.extras);
    text.refusals.add_any([
        (sampler.mipmap_mode != default.mipmap_mode, "filtering between mip levels"),
        (sampler.lod_bias != default.lod_bias, "a sampler's bias of the level of detail"),
        (sampler.max_anisotropy.is_some(), "anisotropic filtering"),
    ]);

    let [u, v, w] = sampler.address_modes;
    let [least, most] = sampler.lod_range.map(float);
    let is_unnormalized = sampler.has_unnormalized_coordinates;
    let settings = [
        Some(format!("SAMPLER {name}")),
        text.setting("MAG_FILTER", &FILTERS, sampler.mag_filter, default.mag_filter),
        text.setting("MIN_FILTER", &FILTERS, sampler.min_filter, default.min_filter),
        text.setting("ADDRESS_MODE_U", &ADDRESS_MODES, u, default.address_modes[0]),
        text.setting("ADDRESS_MODE_V", &ADDRESS_MODES, v, default.address_modes[1]),
        text.setting("ADDRESS_MODE_W", &ADDRESS_MODES, w, default.address_modes[2]),
        text.setting("BORDER_COLOR", &BORDER_COLORS, sampler.border_color, default.border_color),
        is_unnormalized.then(|| "UNNORMALIZED_COORDS".into()),
        (!is_unnormalized && sampler.lod_range != default.lod_range)
            .then(|| format!("MIN_LOD {least} MAX_LOD {most}")),
        sampler.compare.map(|op| format!("COMPARE on COMPARE_OP {}", text.word(&COMPARE_OPS, op))),
    ];
    text.line(joined(settings.into_iter().flatten()));
}
