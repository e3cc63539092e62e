//! The positions and values that a partner makes up.

use rspirv::spirv::Word;

use super::ports::Floats;
use super::writer::{Built, StageWriter};
use crate::reflect::varyings::Vector;

/// A point of the picture, from (0, 0) to (1, 1).
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub u: Word,
    pub v: Word,
}

impl Point {
    /// Six corners make two triangles that cover the picture, and the first four make a strip.
    pub fn corner(writer: &mut StageWriter, index: Word) -> Built<Self> {
        const LOWER_CORNERS: u32 = 0b011100;

        let integer = writer.vector_type(Vector::INDEX);
        let [one, six, lower] = [1, 6, LOWER_CORNERS].map(|value| writer.index(value));
        let corner = writer.builder.u_mod(integer, None, index, six)?;
        let row = writer.builder.shift_right_logical(integer, None, lower, corner)?;

        let mut lowest_bit = |value| {
            let bit = writer.builder.bitwise_and(integer, None, value, one)?;
            writer.convert(bit, Vector::INDEX, Vector::FLOAT)
        };
        Ok(Self { u: lowest_bit(corner)?, v: lowest_bit(row)? })
    }

    /// With an `extent` of 2, half of the square covers the picture.
    pub fn position(self, writer: &mut StageWriter, extent: f32) -> Built<Floats> {
        let x = writer.scale(self.u, 2.0 * extent, -1.0)?;
        let y = writer.scale(self.v, 2.0 * extent, -1.0)?;

        Ok([x, y, writer.float(0.5), writer.float(1.0)])
    }

    /// Four values from 0 to 1, which differ and vary, with `inputs` added.
    pub fn values(self, writer: &mut StageWriter, inputs: Option<Floats>) -> Built<Floats> {
        let sum = writer.add(self.u, self.v)?;
        let mut values =
            [self.u, self.v, writer.scale(sum, 0.5, 0.0)?, writer.scale(self.u, -0.5, 1.0)?];

        for (value, input) in values.iter_mut().zip(inputs.into_iter().flatten()) {
            *value = writer.add(*value, input)?;
        }
        Ok(values)
    }
}
