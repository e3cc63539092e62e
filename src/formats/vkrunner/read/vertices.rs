//! The `[vertex data]` and `[indices]` sections.

use std::collections::BTreeMap;

use ash::vk;

use super::sections::Section;
use super::values::shape_named;
use super::words::{Words, integer};
use crate::case::data::{Layout, format_named, vector_format};
use crate::case::{
    Buffer, BufferId, Case, DataType, Element, Number, Scalar, VertexAttribute, VertexBinding,
    VertexInput,
};
use crate::formats::script::ScriptError;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{BYTE, UINT};

struct Column {
    location: u32,
    format: vk::Format,
    layout: Layout,
    /// Tightly packed.
    cells: Vec<u8>,
}

pub fn read_vertex_data(
    section: &Section<'_>,
    dialect: Dialect,
    case: &mut Case,
) -> Result<VertexInput, ScriptError> {
    let mut columns = Vec::new();
    section.read_lines(|_, words| {
        if columns.is_empty() {
            return read_header(words, &mut columns);
        }
        columns.iter_mut().try_for_each(|column| column.read_cell(words, dialect))
    })?;

    // VkRunner interleaves the columns, and Amber gives each a buffer.
    let per_buffer = if dialect == Dialect::VkRunner { columns.len().max(1) } else { 1 };
    let mut input = VertexInput::default();
    for columns in columns.chunks(per_buffer) {
        bind(columns, dialect, case, &mut input);
    }
    Ok(input)
}

pub fn read_indices(
    sections: &[&Section<'_>],
    dialect: Dialect,
    case: &mut Case,
) -> Result<Option<BufferId>, ScriptError> {
    let scalar = if dialect == Dialect::VkRunner { Scalar::Unsigned { bits: 16 } } else { UINT };

    let mut bytes = Vec::new();
    for section in sections {
        section.read_lines(|_, words| {
            while !words.is_empty() {
                let fitting = |word| integer(word).filter(|index| (0..=0xffff).contains(index));
                bytes.extend(
                    scalar.encode(Number::Integer(words.parse("an index of 16 bits", fitting)?)),
                );
            }
            Ok(())
        })?;
    }

    let element = Element::Data(DataType::vector(scalar, 1));
    Ok((!bytes.is_empty()).then(|| case.add_buffer(Buffer::new("indices", element, bytes))))
}

/// One buffer, with one attribute at location 0.
pub fn single_attribute(format: vk::Format, stride: u32, buffer: Option<BufferId>) -> VertexInput {
    let binding = VertexBinding { stride, rate: vk::VertexInputRate::VERTEX, buffer };
    VertexInput {
        attributes: BTreeMap::from([(0, VertexAttribute { binding: 0, format, offset: 0 })]),
        bindings: BTreeMap::from([(0, binding)]),
        ..VertexInput::default()
    }
}

fn read_header(words: &mut Words<'_>, columns: &mut Vec<Column>) -> Result<(), String> {
    while !words.is_empty() {
        let column =
            words.parse("a column, such as 0/R32G32_SFLOAT or 0/float/vec2", column_named)?;
        if columns.iter().any(|earlier| earlier.location == column.location) {
            return Err(format!("location {} has two columns", column.location));
        }
        columns.push(column);
    }
    Ok(())
}

fn column_named(name: &str) -> Option<Column> {
    let (location, format) = name.split_once('/')?;
    let format = match format.split_once('/') {
        Some((stored, seen)) => {
            let (_, _, rows) = shape_named(seen).filter(|&(_, columns, _)| columns == 1)?;
            vector_format(gl_type_named(stored)?, rows.into())?
        }
        None => format_named(format)?,
    };

    let layout = Layout::of_tight_texel(format)?;
    let location = location.parse::<u8>().ok()?.into();
    Some(Column { location, format, layout, cells: Vec::new() })
}

fn gl_type_named(name: &str) -> Option<Scalar> {
    Some(match name {
        "byte" => Scalar::Signed { bits: 8 },
        "short" => Scalar::Signed { bits: 16 },
        "int" => Scalar::Signed { bits: 32 },
        "ubyte" => Scalar::Unsigned { bits: 8 },
        "ushort" => Scalar::Unsigned { bits: 16 },
        "uint" => Scalar::Unsigned { bits: 32 },
        "half" => Scalar::Float { bits: 16 },
        "float" => Scalar::Float { bits: 32 },
        "double" => Scalar::Float { bits: 64 },
        _ => return None,
    })
}

impl Column {
    fn read_cell(&mut self, words: &mut Words<'_>, dialect: Dialect) -> Result<(), String> {
        for field in &self.layout.fields {
            let bits = words.value(field.scalar, dialect)?;
            self.cells.extend(&bits.to_le_bytes()[..field.scalar.size()]);
        }
        Ok(())
    }

    fn scalar(&self) -> Scalar {
        self.layout.fields[0].scalar
    }
}

/// Puts the columns side by side in a new buffer.
fn bind(columns: &[Column], dialect: Dialect, case: &mut Case, input: &mut VertexInput) {
    let binding = input.bindings.len() as u32;
    let first = &columns[0];

    let mut offsets = Vec::new();
    let mut end = 0usize;
    for column in columns {
        let offset = end.next_multiple_of(column.scalar().size());
        let attribute = VertexAttribute { binding, format: column.format, offset: offset as u32 };
        input.attributes.insert(column.location, attribute);
        offsets.push(offset);
        end = offset + column.layout.stride;
    }

    let alignment = columns.iter().map(|column| column.scalar().size()).max().unwrap_or(1);
    let is_uniform = columns.iter().all(|column| column.scalar() == first.scalar());
    let (element, stride) = match dialect {
        Dialect::VkRunner => {
            let scalar = if is_uniform { first.scalar() } else { BYTE };
            (Element::Data(DataType::vector(scalar, 1)), end.next_multiple_of(alignment))
        }
        Dialect::VkScript => {
            let element = Element::Texel(first.format);
            (element, Layout::of(element).map_or(end, |layout| layout.stride))
        }
    };

    let mut bytes = vec![0; first.cells.len() / first.layout.stride * stride];
    for (column, offset) in columns.iter().zip(offsets) {
        let cells = column.cells.chunks(column.layout.stride);
        for (row, cell) in bytes.chunks_mut(stride).zip(cells) {
            row[offset..][..cell.len()].copy_from_slice(cell);
        }
    }

    let name = match dialect {
        Dialect::VkRunner => "vertices".into(),
        Dialect::VkScript => format!("vertices_{}", first.location),
    };
    let buffer = Some(case.add_buffer(Buffer::new(name, element, bytes)));
    let rate = vk::VertexInputRate::VERTEX;
    input.bindings.insert(binding, VertexBinding { stride: stride as u32, rate, buffer });
}
