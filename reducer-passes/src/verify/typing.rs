//! The types of results and operands, for the opcodes that edits retype.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::{Findings, signatures};
use crate::analysis::{Scalar, ScalarKind, Snapshot, indexing};
use crate::ir::{ExtendedSet, Id, Instruction, Version, opcodes};

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let has_storage_only = snapshot.globals().any(|global| {
        opcodes::is_type(global.op) && snapshot.facts(global.word(1)).is_storage_only
    });
    for instruction in snapshot.instructions() {
        let typed = Typed { snapshot, instruction };
        match typed.is_sound() {
            Some(holds) => {
                findings.expect(holds, "the types of an instruction do not fit", instruction)
            }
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

/// Each method gives `None` where it cannot judge, such as for a cooperative matrix.
#[derive(Clone, Copy)]
struct Typed<'a> {
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
}

type Components = (Scalar, u32);

impl Typed<'_> {
    fn result_type(self) -> Id {
        self.instruction.word(1)
    }

    fn type_at(self, word: usize) -> Option<Id> {
        self.snapshot.type_of(self.instruction.word(word))
    }

    fn result(self) -> Option<Components> {
        self.snapshot.components(self.result_type())
    }

    fn operand(self, word: usize) -> Option<Components> {
        self.snapshot.components(self.type_at(word)?)
    }

    fn all_from(self, first: usize, holds: impl Fn(Components) -> bool) -> Option<bool> {
        (first..self.instruction.words.len())
            .try_fold(true, |all, word| Some(all && holds(self.operand(word)?)))
    }

    fn is_sound(self) -> Option<bool> {
        let op = self.instruction.op;
        match op {
            Op::ExtInst
                if self.snapshot.extended_set(self.instruction) == Some(ExtendedSet::Glsl) =>
            {
                self.glsl()
            }
            Op::CopyObject => Some(self.type_at(3)? == self.result_type()),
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

    fn arithmetic(self) -> Option<bool> {
        use Op::*;
        let (op, result @ (scalar, count), first) =
            (self.instruction.op, self.result()?, self.operand(3)?);
        let is_float = scalar.kind == ScalarKind::Float;
        let like = |(model, model_count): Components| {
            move |(other, count): Components| {
                other.is_integer() && other.width == model.width && count == model_count
            }
        };
        Some(match op {
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod => {
                is_float && self.all_from(3, |operand| operand == result)?
            }
            UDiv | UMod => {
                scalar.kind == ScalarKind::Unsigned
                    && self.all_from(3, |operand| operand == result)?
            }
            SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod | Not | BitwiseOr | BitwiseXor
            | BitwiseAnd => scalar.is_integer() && self.all_from(3, like(result))?,
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                scalar.is_integer()
                    && like(result)(first)
                    && self.all_from(4, |(shift, n)| shift.is_integer() && n == count)?
            }
            VectorTimesScalar => {
                is_float && count > 1 && first == result && self.operand(4)? == (scalar, 1)
            }
            Dot => {
                is_float
                    && count == 1
                    && first.0 == scalar
                    && first.1 > 1
                    && self.operand(4)? == first
            }
            Any | All => result == (Scalar::BOOL, 1) && first.0 == Scalar::BOOL && first.1 > 1,
            _ if opcodes::is_between(op, DPdx, FwidthCoarse) => {
                is_float && scalar.width == 32 && first == result
            }
            _ if opcodes::is_between(op, LogicalEqual, LogicalNot) => {
                scalar == Scalar::BOOL && self.all_from(3, |operand| operand == result)?
            }
            _ if opcodes::is_between(op, IEqual, SLessThanEqual) => {
                result == (Scalar::BOOL, first.1) && self.all_from(3, like(first))?
            }
            _ if opcodes::is_between(op, FOrdEqual, FUnordGreaterThanEqual)
                || matches!(op, IsNan | IsInf) =>
            {
                result == (Scalar::BOOL, first.1)
                    && first.0.kind == ScalarKind::Float
                    && self.all_from(3, |operand| operand == first)?
            }
            _ => return None,
        })
    }

    /// The numbers are those of `GLSL.std.450`: first the functions on floats, then on integers.
    fn glsl(self) -> Option<bool> {
        let result @ (scalar, count) = self.result()?;
        Some(match self.instruction.word(4) {
            number @ (1..=4 | 6 | 8..=32 | 37 | 40 | 43 | 46 | 48..=50 | 69..=71 | 79..=81) => {
                let width_fits = scalar.width <= 32 || !(11..=30).contains(&number);
                scalar.kind == ScalarKind::Float
                    && width_fits
                    && self.all_from(5, |operand| operand == result)?
            }
            5 | 7 | 38 | 39 | 41 | 42 | 44 | 45 => {
                scalar.is_integer()
                    && self.all_from(5, |(other, n)| {
                        other.is_integer() && other.width == scalar.width && n == count
                    })?
            }
            _ => return None,
        })
    }

    fn conversion(self) -> Option<bool> {
        let ((to, to_count), (from, from_count)) = (self.result()?, self.operand(3)?);
        let (is_float, is_unsigned) =
            (|s: Scalar| s.kind == ScalarKind::Float, to.kind == ScalarKind::Unsigned);
        let kinds_fit = match self.instruction.op {
            Op::Bitcast => {
                return Some(
                    u64::from(to.width) * u64::from(to_count)
                        == u64::from(from.width) * u64::from(from_count),
                );
            }
            Op::ConvertFToU => is_unsigned && is_float(from),
            Op::ConvertFToS => to.is_integer() && is_float(from),
            Op::ConvertSToF | Op::ConvertUToF => is_float(to) && from.is_integer(),
            Op::UConvert => is_unsigned && from.is_integer() && to.width != from.width,
            Op::SConvert => to.is_integer() && from.is_integer() && to.width != from.width,
            Op::FConvert => is_float(to) && is_float(from) && to.width != from.width,
            _ => return None,
        };
        Some(kinds_fit && to_count == from_count)
    }

    fn select(self) -> Option<bool> {
        let ((condition, count), result) = (self.operand(3)?, self.result_type());
        let is_single =
            self.snapshot.scalar(result).is_some() || self.snapshot.is_pointer_type(result);
        let counts_fit = match count {
            1 => is_single || self.snapshot.version() >= Version::one_dot(4),
            _ => self.result()?.1 == count,
        };
        Some(
            condition == Scalar::BOOL
                && counts_fit
                && self.type_at(4)? == result
                && self.type_at(5)? == result,
        )
    }

    fn composite(self) -> Option<bool> {
        let (snapshot, instruction, result) = (self.snapshot, self.instruction, self.result_type());
        let is_index =
            |word| self.operand(word).map(|(index, count)| index.is_integer() && count == 1);
        let vector = |word| self.operand(word).filter(|&(_, count)| count > 1);
        Some(match instruction.op {
            Op::CompositeExtract => {
                instruction.words.len() > 4 && self.indexed_type()? == Some(result)
            }
            Op::CompositeInsert => {
                instruction.words.len() > 5
                    && self.type_at(4)? == result
                    && self.indexed_type()? == self.type_at(3)
            }
            Op::VectorExtractDynamic => vector(3)?.0 == snapshot.scalar(result)? && is_index(4)?,
            Op::VectorInsertDynamic => {
                vector(3)? == self.result()?
                    && self.operand(4)? == (self.result()?.0, 1)
                    && is_index(5)?
            }
            Op::VectorShuffle => {
                let ((scalar, count), first, second) = (self.result()?, vector(3)?, vector(4)?);
                let picks = instruction.words_from(5);
                let exists =
                    |&pick: &u32| pick == u32::MAX || pick < first.1.saturating_add(second.1);
                count > 1
                    && picks.len() == count as usize
                    && first.0 == scalar
                    && second.0 == scalar
                    && picks.iter().all(exists)
            }
            Op::CompositeConstruct if snapshot.op_of(result) == Op::TypeVector => {
                let (scalar, count) = self.result()?;
                let total = (3..instruction.words.len())
                    .map(|word| Some(u64::from(self.operand(word)?.1)))
                    .sum::<Option<u64>>()?;
                instruction.words.len() > 4
                    && total == count.into()
                    && self.all_from(3, |(part, _)| part == scalar)?
            }
            op => {
                let parts = instruction.words_from(3);
                let fits = |(index, &part): (usize, &Id)| {
                    let is_fixed = snapshot.is_constant_or_undef(part)
                        && !opcodes::is_spec_constant(snapshot.op_of(part));
                    snapshot.type_of(part) == snapshot.part(result, Some(index as u64))
                        && (is_fixed || op != Op::ConstantComposite)
                };
                snapshot.part_count(result)? == parts.len() as u64
                    && parts.iter().enumerate().all(fits)
            }
        })
    }

    /// The type that the indices lead to; `Some(None)` if they are wrong.
    fn indexed_type(self) -> Option<Option<Id>> {
        let (mut current, ..) = indexing::start(self.snapshot, self.instruction)?;
        for step in indexing::steps(self.snapshot, self.instruction) {
            let index = self.operand(step.word).filter(|_| !step.is_literal);
            let is_sound = match (self.snapshot.op_of(step.composite), index) {
                (op, _) if opcodes::is_vendor(op) || op == Op::Nop => return None,
                (op, Some((scalar, count))) => {
                    scalar.is_integer()
                        && count == 1
                        && (op != Op::TypeStruct || scalar.width == 32)
                }
                _ => {
                    step.is_literal
                        && self
                            .snapshot
                            .part_count(step.composite)
                            .is_none_or(|count| step.index < Some(count))
                }
            };
            let Some(part) = step.part.filter(|_| is_sound) else { return Some(None) };
            current = part;
        }
        Some(Some(current))
    }

    fn memory(self) -> Option<bool> {
        let (snapshot, instruction) = (self.snapshot, self.instruction);
        let pointee = |word| snapshot.pointee(self.type_at(word)?);
        let class = |word| snapshot.storage_of(instruction.word(word));
        Some(match instruction.op {
            Op::Variable => {
                let (held, is_local) = (pointee(2)?, class(2)? == StorageClass::Function);
                let is_initial = |&value: &Id| {
                    snapshot.type_of(value) == Some(held)
                        && snapshot.op_of(value) != Op::Undef
                        && snapshot
                            .position_of(value)
                            .is_some_and(|at| snapshot.layout().is_global(at))
                };
                class(2)? as u32 == instruction.word(3)
                    && is_local != snapshot.layout().is_global(instruction.position)
                    && !(is_local && snapshot.facts(held).has_runtime_array)
                    && instruction.words_from(4).iter().all(is_initial)
            }
            Op::Load => {
                pointee(3)? == self.result_type()
                    && !snapshot.facts(self.result_type()).has_runtime_array
            }
            Op::Store => pointee(1)? == self.type_at(2)? && self.is_writable(1),
            Op::CopyMemory => pointee(1)? == pointee(2)? && self.is_writable(1),
            Op::ArrayLength => {
                let (structure, member) = (pointee(3)?, u64::from(instruction.word(4)));
                let is_runtime = snapshot
                    .part(structure, Some(member))
                    .is_some_and(|part| snapshot.op_of(part) == Op::TypeRuntimeArray);
                snapshot.op_of(structure) == Op::TypeStruct
                    && is_runtime
                    && self.result()? == (Scalar::UINT, 1)
            }
            op if opcodes::is_access_chain(op) || opcodes::is_pointer_access_chain(op) => {
                let has_stride =
                    || snapshot.is_decorated(self.type_at(3).unwrap_or(0), Decoration::ArrayStride);
                let needs_stride = opcodes::is_pointer_access_chain(op)
                    && matches!(
                        class(3)?,
                        StorageClass::StorageBuffer
                            | StorageClass::PhysicalStorageBuffer
                            | StorageClass::Uniform
                            | StorageClass::PushConstant
                    );
                class(2)? == class(3)?
                    && self.indexed_type()? == Some(pointee(2)?)
                    && (!needs_stride || has_stride())
            }
            _ => return None,
        })
    }

    fn is_writable(self, word: usize) -> bool {
        let (snapshot, pointer) = (self.snapshot, self.instruction.word(word));
        match snapshot.storage_of(pointer) {
            Some(
                StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant,
            ) => false,
            Some(StorageClass::Uniform) => {
                let held =
                    snapshot.root_of(pointer).and_then(|root| snapshot.pointee(root.word(1)));
                held.is_some_and(|held| {
                    !snapshot.is_decorated(snapshot.without_arrays(held), Decoration::Block)
                })
            }
            _ => true,
        }
    }

    fn declaration(self) -> Option<bool> {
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

    fn control(self) -> Option<bool> {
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
