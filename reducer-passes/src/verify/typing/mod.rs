//! The types of results and operands, for the opcodes that edits retype.

mod arithmetic;
mod composites;
mod frame;
mod memory;
mod typed;

use rspirv::spirv::{Op, StorageClass};

use super::{Findings, signatures};
use crate::analysis::{Snapshot, indexing};
use crate::ir::{ExtendedSet, opcodes};
use typed::Typed;

const MISFIT: &str = "the types of an instruction do not fit";

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let has_storage_only = snapshot.globals().any(|global| {
        opcodes::is_type(global.op) && snapshot.facts(global.word(1)).is_storage_only
    });
    for instruction in snapshot.instructions() {
        let typed = Typed { snapshot, instruction };
        match typed.is_sound() {
            Some(holds) if opcodes::is_between(instruction.op, Op::SNegate, Op::FMod) => {
                findings.require(holds, MISFIT, instruction)
            }
            Some(holds) => findings.expect(holds, MISFIT, instruction),
            None => signatures::assume_sound(snapshot, instruction, findings),
        }
        if has_storage_only {
            findings.expect(
                typed.only_moves_narrow_values(),
                "an 8- or 16-bit value is used for more than storage",
                instruction,
            );
        }
        if opcodes::is_access_chain(instruction.op)
            || opcodes::is_pointer_access_chain(instruction.op)
        {
            let is_inside = |step: indexing::Step| {
                step.index
                    .zip(snapshot.part_count(step.composite))
                    .is_none_or(|(index, count)| index < count)
            };
            let is_natural = |step: indexing::Step| {
                snapshot.number(instruction.word(step.word)).is_none_or(|index| index.signed() >= 0)
            };
            let holds = indexing::steps(snapshot, instruction)
                .all(|step| is_inside(step) && is_natural(step));
            findings.expect(holds, "a constant index is out of range", instruction);
        }
    }
}

impl Typed<'_> {
    fn is_sound(self) -> Option<bool> {
        let op = self.instruction.op;
        match op {
            Op::ExtInst
                if self.snapshot.extended_set(self.instruction) == Some(ExtendedSet::Glsl) =>
            {
                self.glsl()
            }
            Op::CopyObject => Some(self.type_at(3)? == self.result_type()),
            Op::CopyLogical if self.type_at(3)? == self.result_type() => Some(false),
            Op::Phi => Some(
                self.instruction
                    .phi_inputs()
                    .all(|(value, _)| self.snapshot.type_of(value) == Some(self.result_type())),
            ),
            Op::Select => self.select(),
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(),
            _ if opcodes::is_between(op, Op::VectorExtractDynamic, Op::CompositeInsert) => {
                self.composite()
            }
            _ if opcodes::is_between(op, Op::ConvertFToU, Op::Bitcast) => self.conversion(),
            _ if opcodes::is_arithmetic(op)
                || opcodes::is_between(op, Op::DPdx, Op::FwidthCoarse) =>
            {
                self.arithmetic()
            }
            _ if opcodes::is_between(op, Op::Variable, Op::InBoundsPtrAccessChain) => self.memory(),
            _ if opcodes::is_type(op) || opcodes::is_constant(op) || op == Op::Undef => {
                self.declaration()
            }
            _ => self.control(),
        }
    }

    fn only_moves_narrow_values(self) -> bool {
        let (snapshot, instruction) = (self.snapshot, self.instruction);
        let operand_types = instruction
            .operands()
            .filter(|&(word, _)| !instruction.only_mentions(word))
            .filter_map(|(_, id)| snapshot.type_of(id));
        let mut narrow = instruction
            .result_type()
            .into_iter()
            .chain(operand_types)
            .filter(|&id| snapshot.facts(id).is_storage_only);
        match instruction.op {
            Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert => {
                narrow.all(|id| snapshot.components(id).is_some())
            }
            Op::Variable => {
                let is_private = matches!(
                    snapshot.storage_of(instruction.word(2)),
                    Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
                );
                !is_private
                    || snapshot
                        .pointee(self.result_type())
                        .is_none_or(|held| !snapshot.facts(held).is_storage_only)
            }
            _ => narrow.next().is_none(),
        }
    }
}
