//! The operands that have no fixed place, or that take more than one word to read.

use rspirv::spirv::{ExecutionModel, Op};

use super::table::{
    AnyAttachment, AnyGroupDecorate, OpBranch, OpBranchConditional, OpConstant, OpEntryPoint,
    OpGroupMemberDecorate, OpPhi, OpSpecConstantOp, OpSwitch, OpTypeImage,
};
use crate::collections::{Idx, Span};
use crate::ir::ids::{Id, WordIndex};
use crate::ir::instruction::Instruction;
use crate::ir::opcodes;

#[derive(Clone, Copy, Debug)]
pub struct PhiInput {
    pub value: Id,
    /// The label of the predecessor that the value comes from.
    pub parent: Id,
}

impl<'a> OpPhi<'a> {
    pub fn inputs(self) -> impl ExactSizeIterator<Item = PhiInput> + 'a {
        let (pairs, _) = self.words_from(Self::PAIRS).as_chunks();
        pairs
            .iter()
            .map(|&[value, parent]| PhiInput { value: Id(value), parent: Id(parent) })
    }

    /// The label that goes with the value in this word.
    pub fn parent_of(self, value: WordIndex) -> Id {
        self.id_at(value + 1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SwitchCase<'a> {
    /// As wide as the selector, the low word first.
    pub literal: &'a [u32],
    pub label: Id,
    /// The words of both.
    pub words: Span<WordIndex>,
}

impl SwitchCase<'_> {
    pub fn label_word(self) -> WordIndex {
        self.words.end - 1
    }
}

impl<'a> OpSwitch<'a> {
    /// Without the default.
    pub fn cases(self) -> impl Iterator<Item = SwitchCase<'a>> + 'a {
        let mut start = Self::DEFAULT + 1;

        self.branch_targets().skip(1).map(move |(label_word, label)| {
            let literal = &self.words[start.index()..label_word.index()];
            let words = Span::new(start, label_word + 1);
            start = words.end;
            SwitchCase { literal, label, words }
        })
    }
}

impl<'a> OpEntryPoint<'a> {
    /// Its stage runs in workgroups, which need a size.
    pub fn has_workgroups(self) -> bool {
        use ExecutionModel::{GLCompute, MeshEXT, MeshNV, TaskEXT, TaskNV};

        matches!(self.execution_model(), Some(GLCompute | MeshEXT | MeshNV | TaskEXT | TaskNV))
    }

    /// The place and id of each variable that it lists.
    pub fn interface(self) -> impl Iterator<Item = (WordIndex, Id)> + 'a {
        self.operands().filter(|&(word, _)| word != Self::FUNCTION)
    }
}

impl<'a> OpGroupMemberDecorate<'a> {
    /// A target is a struct and the number of a member.
    pub const WORDS_PER_TARGET: usize = 2;

    pub fn targets(self) -> impl Iterator<Item = (Id, u32)> + 'a {
        let (pairs, _) = self.words_from(Self::GROUP + 1).as_chunks();
        pairs.iter().map(|&[structure, member]| (Id(structure), member))
    }
}

impl OpConstant<'_> {
    #[inline]
    pub fn bits(self) -> u64 {
        let low = self.word(Self::LITERAL);
        let high = self.word(Self::LITERAL + 1);
        u64::from(high) << 32 | u64::from(low)
    }
}

/// What an `OpSpecConstantOp` computes. For any other instruction, that is its own opcode.
#[derive(Clone, Copy, Debug)]
pub struct InnerOperation {
    pub op: Op,
    is_wrapped: bool,
}

impl InnerOperation {
    #[inline]
    pub fn of(instruction: Instruction<'_>) -> Option<Self> {
        match OpSpecConstantOp::of(instruction) {
            Some(wrapper) => Some(Self { op: wrapper.operation()?, is_wrapped: true }),
            None => Some(Self { op: instruction.op, is_wrapped: false }),
        }
    }

    /// Where an operand of the opcode stands in the instruction.
    pub fn place_of(self, operand: WordIndex) -> WordIndex {
        operand + usize::from(self.is_wrapped)
    }
}

impl OpSpecConstantOp<'_> {
    /// Hands over the operation as it would stand in a function.
    pub fn unwrapped<T>(self, take: impl FnOnce(Instruction<'_>) -> T) -> Option<T> {
        let op = self.operation().filter(|_| self.has_word(Self::OPERATION))?;
        let (mut words, mut roles) = (self.words.to_vec(), self.roles.to_vec());
        words.remove(Self::OPERATION.index());
        roles.remove(Self::OPERATION.index());

        Some(take(Instruction { op, words: &words, roles: &roles, ..*self }))
    }
}

impl OpTypeImage<'_> {
    pub fn is_arrayed(self) -> bool {
        self.arrayed() == 1
    }

    /// It is known to hold depths.
    pub fn is_depth(self) -> bool {
        self.depth() == 1
    }

    pub fn is_multisampled(self) -> bool {
        self.multisampled() == 1
    }

    /// It is read and written without a sampler.
    pub fn is_storage(self) -> bool {
        self.sampled() == 2
    }
}

impl<'a> Instruction<'a> {
    /// The place and label of each target of a branch or switch, repeats included.
    #[inline]
    pub fn branch_targets(self) -> impl Iterator<Item = (WordIndex, Id)> + 'a {
        let first = match self.op {
            Op::Branch => OpBranch::TARGET,
            Op::BranchConditional => OpBranchConditional::TRUE_LABEL,
            Op::Switch => OpSwitch::DEFAULT,
            _ => self.end(),
        };
        self.operands().filter(move |&(word, _)| word >= first)
    }

    pub fn branch_labels(self) -> impl Iterator<Item = Id> + 'a {
        self.branch_targets().map(|(_, label)| label)
    }

    /// The id in this word is named, decorated or listed here, and not used.
    #[inline]
    pub fn only_mentions(self, word: WordIndex) -> bool {
        match self.op {
            Op::EntryPoint => word > OpEntryPoint::FUNCTION,
            Op::GroupDecorate | Op::GroupMemberDecorate => word > AnyGroupDecorate::GROUP,
            Op::TypeForwardPointer => true,
            op => word == AnyAttachment::TARGET && opcodes::is_attachment(op),
        }
    }
}

/// Operands that the sets of debug information share.
pub mod debug_operands {
    use crate::ir::ids::WordIndex;

    /// Of `DebugSource`.
    pub const SOURCE_TEXT: WordIndex = WordIndex::at(6);
    /// Of `DebugTypeFunction`.
    pub const RETURN_TYPE: WordIndex = WordIndex::at(6);
}

/// The pointer operands of `GLSL.std.450`.
pub mod glsl_operands {
    use crate::ir::ids::WordIndex;

    /// Of `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset`.
    pub const INTERPOLANT: WordIndex = WordIndex::at(5);
    /// Of `Modf` and `Frexp`.
    pub const SECOND_RESULT: WordIndex = WordIndex::at(6);
}
