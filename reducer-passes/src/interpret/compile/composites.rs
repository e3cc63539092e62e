//! The instructions that only move scalars about. `None` is for one whose types do not fit.

use rspirv::spirv::Op;

use super::compiler::Compiler;
use crate::interpret::fault::Reason;
use crate::interpret::program::{Move, Register};
use crate::interpret::types::Shape;
use crate::ir::Instruction;
use crate::ir::views::View;

impl Compiler<'_> {
    pub fn moves(
        &mut self,
        instruction: Instruction<'_>,
        result: Register,
        operands: &[Register],
    ) -> Option<Vec<Move>> {
        let whole = |register: Register| (register.cell, register.len);

        let pieces = match (instruction.view(), operands) {
            (View::OpCompositeExtract(extract), &[composite]) => {
                vec![(
                    composite.cell + self.first_cell(composite, extract.indices(), result)?,
                    result.len,
                )]
            }
            (View::OpCompositeInsert(insert), &[object, composite]) => {
                let before = self.first_cell(composite, insert.indices(), object)?;
                let after = before + object.len;
                vec![
                    (composite.cell, before),
                    whole(object),
                    (composite.cell + after, composite.len - after),
                ]
            }
            (View::OpVectorShuffle(shuffle), &[first, second]) => {
                let undefined = self
                    .allocate(result.of_type, Reason::OpUndef, instruction.position)
                    .ok()?;
                let cell = |index: u32| first.cells().chain(second.cells()).nth(index as usize);
                let piece = |&index| (cell(index).map_or(undefined.cell, |cell| cell as u32), 1);
                shuffle.components().iter().map(piece).collect()
            }
            (_, &[matrix]) if instruction.op == Op::Transpose => {
                let Shape::Matrix { count: columns, .. } = self.type_of(matrix).shape else {
                    return None;
                };
                let rows = matrix.len.checked_div(columns)?;
                (0..matrix.len)
                    .map(|at| (matrix.cell + at % columns * rows + at / columns, 1))
                    .collect()
            }
            (_, &[one]) if is_replication(instruction.op) => {
                vec![whole(one); result.len.checked_div(one.len)? as usize]
            }
            _ => operands.iter().copied().map(whole).collect(),
        };

        let mut to = result.cell;
        let place = |(from, len): (u32, u32)| {
            to = to.saturating_add(len);
            Move { to: to - len, from, len }
        };
        let moves = pieces.into_iter().map(place).collect();
        (to == result.cell + result.len).then_some(moves)
    }

    /// Of the part at these indices, which must be as large as `part`.
    fn first_cell(&self, composite: Register, indices: &[u32], part: Register) -> Option<u32> {
        let types = &self.program.types;
        let (mut of_type, mut cell) = (composite.of_type, 0);

        for &index in indices {
            let (inner, first) = types[of_type].part(types, index)?;
            (of_type, cell) = (inner, cell + first);
        }
        (types[of_type].cells == part.len).then_some(cell)
    }
}

pub(super) fn only_moves(op: Op) -> bool {
    use Op::*;

    matches!(op, CompositeConstruct | ConstantComposite | SpecConstantComposite | Transpose)
        || matches!(
            op,
            CompositeExtract | CompositeInsert | VectorShuffle | CopyObject | CopyLogical
        )
        || op == Image
        || is_replication(op)
}

fn is_replication(op: Op) -> bool {
    use Op::*;

    matches!(
        op,
        CompositeConstructReplicateEXT
            | ConstantCompositeReplicateEXT
            | SpecConstantCompositeReplicateEXT
    )
}
