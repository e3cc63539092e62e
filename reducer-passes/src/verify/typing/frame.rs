//! Declarations, functions and branches.

use rspirv::spirv::Op;

use super::typed::Typed;
use crate::analysis::{Scalar, ScalarKind};
use crate::ir::{Id, opcodes};

impl Typed<'_> {
    pub fn declaration(self) -> Option<bool> {
        let (snapshot, instruction) = (self.snapshot, self.instruction);
        Some(match instruction.op {
            Op::TypeVector => {
                snapshot.scalar(instruction.word(2)).is_some()
                    && (2..=4).contains(&instruction.word(3))
            }
            Op::TypeMatrix => snapshot
                .components(instruction.word(2))
                .is_some_and(|(scalar, count)| scalar.kind == ScalarKind::Float && count > 1),
            Op::TypeArray => snapshot
                .default_number(instruction.word(3))
                .is_none_or(|length| length.scalar.is_integer() && length.signed() > 0),
            Op::TypeStruct => instruction
                .words_from(2)
                .iter()
                .rev()
                .skip(1)
                .all(|&member| !snapshot.facts(member).has_runtime_array),
            Op::TypeRuntimeArray
            | Op::TypePointer
            | Op::TypeFunction
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeBool
            | Op::TypeVoid => true,
            Op::Constant | Op::SpecConstant => {
                snapshot.default_number(instruction.word(2))?.words() == instruction.words_from(3)
            }
            Op::ConstantTrue | Op::ConstantFalse => self.result()? == (Scalar::BOOL, 1),
            Op::ConstantNull | Op::Undef => snapshot.facts(self.result_type()).has_zero,
            _ => return None,
        })
    }

    pub fn control(self) -> Option<bool> {
        let (snapshot, instruction) = (self.snapshot, self.instruction);
        let function =
            || Some(&snapshot.functions()[snapshot.layout().function_of(instruction.position)?]);
        let returned = || function().map(|function| snapshot.at(function.span.start).word(1));
        Some(match instruction.op {
            Op::Function => {
                let parameters =
                    snapshot.parameters(function()?).map(|parameter| parameter.word(1));
                [self.result_type()].into_iter().chain(parameters).eq(snapshot
                    .definition(instruction.word(4))?
                    .words_from(2)
                    .iter()
                    .copied())
            }
            Op::FunctionCall => {
                let signature = snapshot
                    .definition(snapshot.definition(instruction.word(3))?.word(4))?
                    .words_from(2);
                let arguments = instruction.words_from(4);
                // In logical addressing, a pointer argument must be a whole object.
                let is_whole = |&id: &Id| {
                    matches!(snapshot.op_of(id), Op::Variable | Op::FunctionParameter)
                        || snapshot.type_of(id).is_none_or(|of| {
                            !snapshot.is_pointer_type(of) || snapshot.facts(of).has_zero
                        })
                };
                let types = [Some(self.result_type())]
                    .into_iter()
                    .chain(arguments.iter().map(|&id| snapshot.type_of(id)));
                types.eq(signature.iter().copied().map(Some)) && arguments.iter().all(is_whole)
            }
            Op::Return => snapshot.op_of(returned()?) == Op::TypeVoid,
            Op::ReturnValue => self.type_at(1) == returned(),
            Op::BranchConditional => self.operand(1)? == (Scalar::BOOL, 1),
            Op::Switch => {
                self.operand(1).is_some_and(|(selector, count)| selector.is_integer() && count == 1)
            }
            Op::EntryPoint
            | Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::MemberDecorate
            | Op::ExecutionMode => true,
            Op::Capability
            | Op::MemoryModel
            | Op::Source
            | Op::GroupDecorate
            | Op::GroupMemberDecorate
            | Op::DecorateString => true,
            op if opcodes::is_structural(op) && !opcodes::is_vendor(op) => true,
            _ => return None,
        })
    }
}
