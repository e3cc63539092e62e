//! A GLSL type and its values, as a command lays them out.

use super::words::Words;
use crate::case::data::Layout;
use crate::case::{DataType, Packing, Scalar};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::SCALARS;

/// What a `layout` command sets.
#[derive(Clone, Copy)]
pub struct BlockLayout {
    pub packing: Packing,
    pub is_row_major: bool,
}

impl BlockLayout {
    pub const STD140: Self = Self { packing: Packing::Std140, is_row_major: false };
    pub const STD430: Self = Self { packing: Packing::Std430, is_row_major: false };

    /// What the words leave out stays as it is in `self`.
    pub fn read(mut self, words: &mut Words<'_>) -> Result<Self, String> {
        loop {
            words.parse("std140, std430, row_major or column_major", |word| {
                match word {
                    "std140" => self.packing = Packing::Std140,
                    "std430" => self.packing = Packing::Std430,
                    "row_major" => self.is_row_major = true,
                    "column_major" => self.is_row_major = false,
                    _ => return None,
                }
                Some(())
            })?;

            if words.is_empty() {
                return Ok(self);
            }
        }
    }
}

pub struct ValueType {
    /// The nearest that a case has, which may lay the values out differently.
    pub data_type: DataType,
    pub layout: Layout,
    dialect: Dialect,
}

impl ValueType {
    pub fn read(
        words: &mut Words<'_>,
        block: BlockLayout,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let (scalar, columns, rows) = words.parse("a type, such as float or ivec2", shape_named)?;
        let is_array = dialect == Dialect::VkRunner && block.packing == Packing::Std140;
        let data_type = DataType { scalar, rows, columns, packing: block.packing, is_array };

        let mut layout = Layout::of_data(data_type);
        if dialect == Dialect::VkRunner {
            lay_out_as_glsl(&mut layout, data_type, block.is_row_major);
        }
        Ok(Self { data_type, layout, dialect })
    }

    /// The bits of each, to the end of the line.
    pub fn read_values(&self, words: &mut Words<'_>) -> Result<Vec<u64>, String> {
        let whole = match self.dialect {
            Dialect::VkRunner => self.layout.fields.len(),
            Dialect::VkScript => self.data_type.rows.into(),
        };

        let mut values = Vec::new();
        while values.is_empty() || values.len() % whole != 0 || !words.is_empty() {
            values.push(words.value(self.data_type.scalar, self.dialect)?);
        }
        Ok(values)
    }

    /// Amber writes the padding after the last value too, and VkRunner does not.
    pub fn read_bytes(&self, words: &mut Words<'_>) -> Result<Vec<u8>, String> {
        let values = self.read_values(words)?;
        let size = self.data_type.scalar.size();

        let mut bytes =
            vec![0; values.len().div_ceil(self.layout.fields.len()) * self.layout.stride];
        for (index, bits) in values.iter().enumerate() {
            let offset = self.layout.field(index).offset;
            bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }

        if self.dialect == Dialect::VkRunner {
            bytes.truncate(self.layout.field(values.len() - 1).offset + size);
        }
        Ok(bytes)
    }
}

/// The scalar, the columns and the rows.
pub fn shape_named(name: &str) -> Option<(Scalar, u8, u8)> {
    let count = |digit: &str| digit.parse().ok().filter(|count| (2..=4).contains(count));

    SCALARS.iter().find_map(|&(scalar, own_name, prefix)| {
        if name == own_name {
            return Some((scalar, 1, 1));
        }

        let shape = name.strip_prefix(prefix)?;
        if let Some(rows) = shape.strip_prefix("vec") {
            return Some((scalar, 1, count(rows)?));
        }

        let size = shape.strip_prefix("mat").filter(|_| scalar.is_float())?;
        let (columns, rows) = size.split_once('x').unwrap_or((size, size));
        Some((scalar, count(columns)?, count(rows)?))
    })
}

fn lay_out_as_glsl(layout: &mut Layout, data_type: DataType, is_row_major: bool) {
    let (rows, columns) = (usize::from(data_type.rows), usize::from(data_type.columns));
    let is_transposed = is_row_major && columns > 1;
    let (vectors, length) = if is_transposed { (rows, columns) } else { (columns, rows) };

    let size = data_type.scalar.size();
    let alignment = if data_type.packing == Packing::Std140 { 16 } else { 1 };
    let vector_stride = (length.next_power_of_two() * size).next_multiple_of(alignment);

    layout.stride = vectors * vector_stride;
    for (index, field) in layout.fields.iter_mut().enumerate() {
        let (column, row) = (index / rows, index % rows);
        let (vector, component) = if is_transposed { (row, column) } else { (column, row) };
        field.offset = vector * vector_stride + component * size;
    }
}
