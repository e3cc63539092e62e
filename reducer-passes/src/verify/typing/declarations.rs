//! Types and constants.

use rspirv::spirv::Op;

use super::checker::TypeChecker;
use crate::analysis::values::Components;
use crate::ir::Instruction;
use crate::ir::views::{OpConstant, View};
use crate::semantics::Scalar;

impl TypeChecker<'_> {
    pub(super) fn type_declaration(self, declaration: Instruction<'_>) -> Option<bool> {
        let snapshot = self.snapshot;

        Some(match declaration.view() {
            View::OpTypeVector(vector) => {
                snapshot.scalar(vector.component_type()).is_some()
                    && (2..=4).contains(&vector.count())
            }
            View::OpTypeMatrix(matrix) => {
                let column = snapshot.components(matrix.column_type());
                column.is_some_and(|column| column.scalar.is_float() && column.is_vector())
            }
            View::OpTypeArray(array) => {
                let length = snapshot.default_number(array.length());
                length.is_none_or(|length| length.scalar.is_integer() && length.signed() > 0)
            }
            View::OpTypeStruct(structure) => {
                let mut all_but_last = structure.members().iter().rev().skip(1);
                all_but_last.all(|member| !snapshot.type_properties(member).has_runtime_array)
            }
            View::OpTypeSampledImage(sampled) => {
                snapshot.op_of(sampled.image_type()) == Op::TypeImage
            }
            View::OpTypeInt(_)
            | View::OpTypeFloat(_)
            | View::OpTypeRuntimeArray(_)
            | View::OpTypePointer(_)
            | View::OpTypeFunction(_) => true,
            _ if matches!(declaration.op, Op::TypeBool | Op::TypeVoid) => true,
            _ => return None,
        })
    }

    pub(super) fn constant(self, constant: Instruction<'_>) -> Option<bool> {
        Some(match constant.op {
            Op::ConstantTrue | Op::ConstantFalse => {
                self.result(constant)? == Components::one(Scalar::BOOL)
            }
            Op::ConstantNull | Op::Undef => self.snapshot.has_zero(constant.type_id()),
            _ => {
                OpConstant::of(constant)?.literal()
                    == self.snapshot.default_number(constant.id())?.words()
            }
        })
    }
}
