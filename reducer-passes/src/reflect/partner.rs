//! Writes the other stage of a graphics pipeline.
//!
//! Drivers link stages, and drop the code behind an input that is constant or an output that is
//! never read. So a partner computes every input from the vertex index, and sums every output.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::interface::Interface;
use super::stage_writer::StageWriter;
use super::varyings::{NumericType, Slot, VaryingType, Vector};
use crate::ir::Module;

const FOUR_FLOATS: Vector = Vector { count: 4, ..Vector::FLOAT };

/// A vertex shader, named `main`, that writes every input of a fragment shader.
pub fn vertex_partner(fragment: &Interface) -> Module {
    StageWriter::write(ExecutionModel::Vertex, |writer| {
        let index = writer.built_in(
            BuiltIn::VertexIndex,
            StorageClass::Input,
            &VaryingType::Vector(Vector::INDEX),
        );
        let index = writer.load(Vector::INDEX, index)?;
        let seed = writer.convert(index, Vector::INDEX, Vector::FLOAT)?;

        let position = writer.built_in(
            BuiltIn::Position,
            StorageClass::Output,
            &VaryingType::Vector(FOUR_FLOATS),
        );
        writer.fill(position, FOUR_FLOATS, seed)?;

        for &(built_in, length) in &fragment.distances {
            writer.fill_distances(built_in, length, seed)?;
        }

        for input in &fragment.inputs {
            let variable = writer.counterpart(input, StorageClass::Output);
            for slot in &input.slots {
                let pointer =
                    writer.part(variable, StorageClass::Output, slot.vector, &slot.path)?;
                writer.fill(pointer, slot.vector, seed)?;
            }
        }
        Ok(())
    })
}

/// A fragment shader, named `main`, whose colour depends on every output of a vertex shader.
pub fn fragment_partner(vertex: &Interface) -> Module {
    StageWriter::write(ExecutionModel::Fragment, |writer| {
        let float = writer.vector_type(Vector::FLOAT);
        let mut sum = writer.builder.constant_bit32(float, 0);

        for output in &vertex.outputs {
            let variable = writer.counterpart(output, StorageClass::Input);
            if !output.slots.iter().all(can_be_interpolated) {
                writer.builder.decorate(variable, Decoration::Flat, []);
            }

            for slot in &output.slots {
                let pointer =
                    writer.part(variable, StorageClass::Input, slot.vector, &slot.path)?;
                sum = writer.add_to(sum, pointer, slot.vector)?;
            }
        }

        let colour = writer.variable(StorageClass::Output, &VaryingType::Vector(FOUR_FLOATS));
        writer
            .builder
            .decorate(colour, Decoration::Location, [Operand::LiteralBit32(0)]);
        writer.fill(colour, FOUR_FLOATS, sum)
    })
}

fn can_be_interpolated(slot: &Slot) -> bool {
    slot.vector.number == NumericType::Float && slot.vector.bits != 64
}
