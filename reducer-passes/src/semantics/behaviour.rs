//! The one table of what each instruction does to memory, and what else it does.

use rspirv::spirv;
use rspirv::spirv::{GlslStd450Op, ImageOperands, Op};

use crate::collections::Span;
use crate::ir::views::{
    AnyAccessChain, AnyAtomicRead, AnyImageRead, AnyPointerType, InstructionView, OpArrayLength,
    OpAtomicStore, OpCopyMemory, OpCopyObject, OpFunctionCall, OpImageTexelPointer, OpImageWrite,
    OpLoad, OpStore, glsl_operands,
};
use crate::ir::{ExtendedSet, Id, Instruction, Module, OperandKind, Role, WordIndex, opcodes};

/// What an instruction does with a pointer or an image among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandUse {
    Read,
    /// Overwrites all that the pointer points to.
    Write,
    /// May read, and may write any part.
    Update,
    /// The operand is a storage image.
    ReadTexel,
    WriteTexel,
    /// Hands it to a callee, which may do anything with it.
    Pass,
    /// The result points into the same object.
    Derive,
    /// Neither touches the memory nor lets anything else.
    Inspect,
    /// Stores, casts, selects or returns the pointer itself, so that it may turn up anywhere.
    Escape,
    /// Is not understood, so it may read, write and keep the pointer.
    Opaque,
}

impl OperandUse {
    pub fn may_read(self) -> bool {
        matches!(self, Self::Read | Self::Update | Self::ReadTexel | Self::Pass | Self::Opaque)
    }

    pub fn may_write(self) -> bool {
        matches!(self, Self::Write | Self::Update | Self::WriteTexel | Self::Pass | Self::Opaque)
    }

    fn may_access(self) -> bool {
        self.may_read() || self.may_write()
    }

    pub fn is_of_texel(self) -> bool {
        matches!(self, Self::ReadTexel | Self::WriteTexel)
    }
}

/// What an instruction does besides yielding a result and going through its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideEffect {
    None,
    /// Nothing, but it belongs where it is: a label, a branch, a return or debug information.
    Positional,
    /// Whatever the callee does.
    Call,
    /// Its access is atomic, and may order those of other invocations.
    Atomic,
    Barrier,
    /// Reads every output, and leaves it undefined.
    EmitsVertex,
    /// Anything else, such as a kill, a print, or an instruction that is not understood.
    Unknown,
}

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    pub side_effect: SideEffect,
    /// In the order of the words.
    listed: &'static [(WordIndex, OperandUse)],
    /// The use of every operand that is not listed.
    otherwise: OperandUse,
}

impl Behaviour {
    #[inline]
    pub fn of(module: &Module, instruction: Instruction<'_>) -> Self {
        use OperandUse::*;

        match instruction.op {
            Op::Load => Self::using(&[(OpLoad::POINTER, Read)]),
            Op::Store => Self::using(&[(OpStore::POINTER, Write)]),
            Op::CopyMemory => {
                Self::using(&[(OpCopyMemory::TARGET, Write), (OpCopyMemory::SOURCE, Read)])
            }
            Op::CopyMemorySized => {
                Self::using(&[(OpCopyMemory::TARGET, Update), (OpCopyMemory::SOURCE, Read)])
            }
            Op::ArrayLength => Self::using(&[(OpArrayLength::STRUCTURE, Inspect)]),

            Op::CopyObject => Self::using(&[(OpCopyObject::OPERAND, Derive)]),
            Op::ImageTexelPointer => Self::using(&[(OpImageTexelPointer::IMAGE, Derive)]),
            op if AnyAccessChain::accepts(op) => Self::using(&[(AnyAccessChain::BASE, Derive)]),

            Op::ImageRead | Op::ImageSparseRead => Self::using(&[(AnyImageRead::IMAGE, ReadTexel)]),
            Op::ImageWrite => Self::using(&[(OpImageWrite::IMAGE, WriteTexel)]),

            Op::AtomicLoad => Self::atomic(&[(AnyAtomicRead::POINTER, Read)]),
            Op::AtomicStore | Op::AtomicFlagClear => {
                Self::atomic(&[(OpAtomicStore::POINTER, Write)])
            }
            Op::ControlBarrier | Op::MemoryBarrier => Self::always(SideEffect::Barrier, Opaque),
            Op::EmitVertex | Op::EmitStreamVertex => Self::always(SideEffect::EmitsVertex, Opaque),
            Op::LifetimeStart | Op::LifetimeStop => Self::always(SideEffect::Unknown, Update),

            Op::FunctionCall => Self {
                listed: &[(OpFunctionCall::CALLEE, Inspect)],
                ..Self::always(SideEffect::Call, Pass)
            },
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Self::of_extended(module, instruction),

            op if only_yields_a_value(op) => Self::using(&[]),
            op if is_positional(op) => Self::always(SideEffect::Positional, Escape),
            op if opcodes::is_atomic(op) => Self::atomic(&[(AnyAtomicRead::POINTER, Update)]),
            _ => Self::UNKNOWN,
        }
    }

    /// What the instruction would do with a pointer in this word.
    #[inline]
    pub fn use_of(self, instruction: Instruction<'_>, word: WordIndex) -> OperandUse {
        if instruction.role(word) == Role::Unknown {
            return OperandUse::Opaque;
        }

        let listed = self.listed.iter().find(|&&(listed, _)| listed == word);
        listed.map_or(self.otherwise, |&(_, usage)| usage)
    }

    /// The operands through which it may read or write, provided that they are pointers or images.
    #[inline]
    pub fn accessed_operands(
        self,
        instruction: Instruction<'_>,
    ) -> impl Iterator<Item = (Id, OperandUse)> {
        self.words_that_may_access(instruction).iter().filter_map(move |word| {
            let usage = self.use_of(instruction, word);
            let may_be_id = matches!(instruction.role(word), Role::Id | Role::Unknown);

            (may_be_id && usage.may_access()).then(|| (instruction.id_at(word), usage))
        })
    }

    /// Most instructions have none, and every analysis of memory asks about every instruction.
    #[inline]
    fn words_that_may_access(self, instruction: Instruction<'_>) -> Span<WordIndex> {
        if self.otherwise.may_access() || instruction.is_opaque() {
            return instruction.span_from(WordIndex::FIRST_OPERAND);
        }

        match (self.listed.first(), self.listed.last()) {
            (Some(&(first, _)), Some(&(last, _))) => {
                Span::new(first, instruction.end().min(last + 1))
            }
            _ => Span::default(),
        }
    }

    /// Nothing is lost with the instruction but its result, though that may depend on memory or on
    /// other invocations.
    pub fn is_pure(self) -> bool {
        self.side_effect == SideEffect::None
            && !self.listed.iter().any(|&(_, usage)| usage.may_write())
    }

    const UNKNOWN: Self = Self::always(SideEffect::Unknown, OperandUse::Opaque);

    const fn always(side_effect: SideEffect, usage: OperandUse) -> Self {
        Self { side_effect, listed: &[], otherwise: usage }
    }

    fn using(listed: &'static [(WordIndex, OperandUse)]) -> Self {
        Self { side_effect: SideEffect::None, listed, otherwise: OperandUse::Escape }
    }

    fn atomic(listed: &'static [(WordIndex, OperandUse)]) -> Self {
        Self { side_effect: SideEffect::Atomic, ..Self::using(listed) }
    }

    fn of_extended(module: &Module, instruction: Instruction<'_>) -> Self {
        let is_pointer = |id| {
            module
                .type_of(id)
                .is_some_and(|id| AnyPointerType::accepts(module.op_of(id)))
        };

        match module.extended_set(instruction) {
            Some(ExtendedSet::Glsl) => Self::of_glsl(module.glsl_op(instruction)),
            Some(ExtendedSet::OpenCl) if !instruction.operand_ids().any(is_pointer) => {
                Self::using(&[])
            }
            Some(set) if set.is_debug_info() => {
                Self::always(SideEffect::Positional, OperandUse::Inspect)
            }
            // Such a set may print.
            Some(ExtendedSet::NonSemantic) => {
                Self::always(SideEffect::Unknown, OperandUse::Inspect)
            }
            _ => Self::UNKNOWN,
        }
    }

    fn of_glsl(op: Option<GlslStd450Op>) -> Self {
        use GlslStd450Op::{
            Frexp, InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample, Modf,
        };

        match op {
            Some(Modf | Frexp) => Self::using(&[(glsl_operands::SECOND_RESULT, OperandUse::Write)]),
            Some(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset) => {
                Self::using(&[(glsl_operands::INTERPOLANT, OperandUse::Read)])
            }
            Some(_) => Self::using(&[]),
            None => Self::UNKNOWN,
        }
    }
}

/// The instruction's own operands make its access volatile, or a part of the memory model.
pub fn has_ordered_access(instruction: Instruction<'_>) -> bool {
    let memory_hints = spirv::MemoryAccess::ALIGNED | spirv::MemoryAccess::NONTEMPORAL;
    let ordered_texel = ImageOperands::MAKE_TEXEL_AVAILABLE
        | ImageOperands::MAKE_TEXEL_VISIBLE
        | ImageOperands::NON_PRIVATE_TEXEL
        | ImageOperands::VOLATILE_TEXEL;

    instruction.enumerants().any(|(kind, mask)| match kind {
        OperandKind::MemoryAccess => mask & !memory_hints.bits() != 0,
        OperandKind::ImageOperands => mask & ordered_texel.bits() != 0,
        _ => false,
    })
}

/// Nothing writes to a sampled image, so sampling it does not count as an access.
fn only_yields_a_value(op: Op) -> bool {
    opcodes::is_arithmetic(op)
        || opcodes::is_derivative(op)
        || AnyImageRead::accepts(op)
        || opcodes::is_between(op, Op::Image, Op::ImageQuerySamples)
        || matches!(
            op,
            Op::Undef | Op::Phi | Op::Variable | Op::SampledImage | Op::GenericPtrMemSemantics
        )
}

/// Of the terminators, those that end the whole invocation do more than that.
fn is_positional(op: Op) -> bool {
    if opcodes::is_terminator(op) {
        return opcodes::is_branch(op) || opcodes::is_return(op) || op == Op::Unreachable;
    }
    opcodes::is_structural(op) || opcodes::is_line(op)
}
