//! Where the values of a buffer's elements lie among its bytes.

use ash::vk;

use super::format::describe;
use crate::case::{DataType, Element, Number, Packing, Scalar};

/// Of one element. A list of values runs on from one element into the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// From one element to the next, padding included. Never 0.
    pub stride: usize,
    /// One for each value: a matrix's by columns, and one for all of a packed texel. Never empty.
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: usize,
    pub scalar: Scalar,
}

impl Layout {
    /// As Amber has it, which gives a texel of three channels the room of four.
    pub fn of(element: Element) -> Option<Self> {
        match element {
            Element::Data(data_type) => Some(Self::of_data(data_type)),
            Element::Texel(format) => {
                let mut layout = Self::of_tight_texel(format)?;
                if let [.., last] = layout.fields[..]
                    && layout.fields.len() == 3
                {
                    layout.stride += last.scalar.size();
                }
                Some(layout)
            }
        }
    }

    /// As Amber has it, which pads a column to four values where `std140` says 16 bytes.
    pub fn of_data(data_type: DataType) -> Self {
        let DataType { scalar, packing, is_array, .. } = data_type;
        let rows = usize::from(data_type.rows.max(1));
        let columns = usize::from(data_type.columns.max(1));

        let is_padded = rows == 3 || packing == Packing::Std140 && (is_array || columns > 1);
        let column_stride = scalar.size() * if is_padded { rows.max(4) } else { rows };

        let offset = |index| index / rows * column_stride + index % rows * scalar.size();
        let fields = (0..rows * columns).map(|index| Field { offset: offset(index), scalar });
        Self { stride: columns * column_stride, fields: fields.collect() }
    }

    /// As Vulkan has it.
    pub fn of_tight_texel(format: vk::Format) -> Option<Self> {
        let texel = describe(format)?;
        let fields = if texel.is_packed {
            vec![Field { offset: 0, scalar: Scalar::Unsigned { bits: texel.size as u8 * 8 } }]
        } else {
            let channels = texel.channels.iter();
            channels.map(|one| Field { offset: one.first_bit / 8, scalar: one.scalar() }).collect()
        };
        Some(Self { stride: texel.size, fields })
    }

    /// Of the value with this index in a list.
    pub fn field(&self, index: usize) -> Field {
        let Field { offset, scalar } = self.fields[index % self.fields.len()];
        Field { offset: index / self.fields.len() * self.stride + offset, scalar }
    }

    /// Whole elements: padding, and what the values leave of the last one, are zeros.
    pub fn encode(&self, values: &[Number]) -> Vec<u8> {
        let mut bytes = vec![0; values.len().div_ceil(self.fields.len()) * self.stride];
        for (index, &value) in values.iter().enumerate() {
            let Field { offset, scalar } = self.field(index);
            let encoded = scalar.bits_of(value).to_le_bytes();
            bytes[offset..][..scalar.size()].copy_from_slice(&encoded[..scalar.size()]);
        }
        bytes
    }

    /// Every value that lies wholly within `bytes`.
    pub fn decode(&self, bytes: &[u8]) -> Vec<Number> {
        (0..).map_while(|index| self.value(bytes, index)).collect()
    }

    pub fn value(&self, bytes: &[u8], index: usize) -> Option<Number> {
        let Field { offset, scalar } = self.field(index);
        scalar.decode(bytes.get(offset..)?)
    }
}

impl DataType {
    /// A scalar or a vector, in `std430`.
    pub fn vector(scalar: Scalar, rows: u8) -> Self {
        Self { scalar, rows, columns: 1, packing: Packing::Std430, is_array: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOAT: Scalar = Scalar::Float { bits: 32 };

    #[test]
    fn strides_are_ambers() {
        let stride = |rows, columns, packing, is_array| {
            Layout::of_data(DataType { scalar: FLOAT, rows, columns, packing, is_array }).stride
        };
        assert_eq!(stride(1, 1, Packing::Std140, false), 4);
        assert_eq!(stride(1, 1, Packing::Std140, true), 16);
        assert_eq!(stride(3, 1, Packing::Std430, false), 16);
        assert_eq!(stride(2, 3, Packing::Std430, false), 24);
        assert_eq!(stride(2, 3, Packing::Std140, false), 48);
        assert_eq!(Layout::of(Element::Texel(vk::Format::R8G8B8_SNORM)).unwrap().stride, 4);
    }

    #[test]
    fn values_skip_the_padding() {
        let layout = Layout::of_data(DataType::vector(Scalar::Unsigned { bits: 8 }, 3));
        let values = [1, 2, 3, 4, 5, 6].map(Number::Integer);

        assert_eq!(layout.encode(&values), [1, 2, 3, 0, 4, 5, 6, 0]);
        assert_eq!(layout.decode(&[1, 2, 3, 9, 4, 5, 6]), values);
    }
}
