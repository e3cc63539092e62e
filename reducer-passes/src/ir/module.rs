//! The module, and the ways to look into it.

use std::ops::Range;

use rspirv::spirv;
use rspirv::spirv::{GlslStd450Op, NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::grammar::ExtendedSet;
use super::header::{HEADER_WORDS, Header, Version};
use super::ids::{Id, Position, Tag, WordIndex};
use super::instruction::{Instruction, Role};
use super::opcodes;
use super::views::{InstructionView, OpExtInst, OpFunction, OpTypeFunction, debug_operands};
use crate::collections::{Span, Table};

#[derive(Clone, Copy, Debug)]
pub(super) struct InstructionEntry {
    /// The index of its first word.
    pub start: u32,
    pub tag: Tag,
    pub op: Op,
}

/// An immutable, well-framed module. It need not be valid.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) header: Header,
    pub(super) words: Vec<u32>,
    pub(super) roles: Vec<Role>,
    pub(super) entries: Table<Position, InstructionEntry>,
    pub(super) definitions: Definitions,
    pub(super) extended_sets: FxHashMap<Id, ExtendedSet>,
    /// No version of the module up to this one has had a later tag.
    pub(super) last_tag: Tag,
}

impl Module {
    pub fn header(&self) -> Header {
        self.header
    }

    pub fn version(&self) -> Version {
        self.header.version
    }

    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.entries.len()
    }

    pub fn byte_count(&self) -> usize {
        (HEADER_WORDS + self.words.len()) * 4
    }

    /// Every word after the header.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    #[inline]
    pub fn positions(&self) -> Span<Position> {
        Span::up_to(self.instruction_count())
    }

    #[inline]
    pub fn at(&self, position: Position) -> Instruction<'_> {
        let InstructionEntry { tag, op, .. } = self.entries[position];
        let range = self.word_range(position);

        Instruction {
            position,
            tag,
            op,
            words: &self.words[range.clone()],
            roles: &self.roles[range],
        }
    }

    #[inline]
    pub fn op_at(&self, position: Position) -> Op {
        self.entries[position].op
    }

    #[inline]
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(self.positions())
    }

    #[inline]
    pub fn range(&self, span: Span<Position>) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        span.iter().map(|position| self.at(position))
    }

    /// The instructions with this opcode.
    pub fn all(&self, op: Op) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.entries
            .entries()
            .filter(move |(_, entry)| entry.op == op)
            .map(|(position, _)| self.at(position))
    }

    /// The instructions that have this view, as in `module.every::<OpPhi>()`.
    pub fn every<'a, V: InstructionView<'a>>(&'a self) -> impl DoubleEndedIterator<Item = V> {
        self.entries
            .entries()
            .filter(|(_, entry)| V::accepts(entry.op))
            .filter_map(|(position, _)| V::new(self.at(position)))
    }

    #[inline]
    pub fn position_of(&self, id: Id) -> Option<Position> {
        self.definitions.get(id)
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.position_of(id).map(|position| self.at(position))
    }

    /// The definition of `id` if it has this view, as in `module.defined_by::<OpLoad>(id)`.
    #[inline]
    pub fn defined_by<'a, V: InstructionView<'a>>(&'a self, id: Id) -> Option<V> {
        let position = self
            .position_of(id)
            .filter(|&position| V::accepts(self.op_at(position)))?;
        V::new(self.at(position))
    }

    /// The opcode that defines `id`, or `Op::Nop` if nothing does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.position_of(id).map_or(Op::Nop, |position| self.op_at(position))
    }

    /// The id of the type of a value.
    #[inline]
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    /// The type of the function with this id.
    pub fn signature_of(&self, function: Id) -> Option<OpTypeFunction<'_>> {
        self.defined_by(self.defined_by::<OpFunction>(function)?.function_type())
    }

    /// The definitions of an instruction's operands.
    pub fn operand_definitions<'a>(
        &'a self,
        user: Instruction<'a>,
    ) -> impl Iterator<Item = Instruction<'a>> {
        user.operand_ids().filter_map(|id| self.definition(id))
    }

    /// The set that an `OpExtInst` belongs to, or that an `OpExtInstImport` names.
    #[inline]
    pub fn extended_set(&self, instruction: Instruction<'_>) -> Option<ExtendedSet> {
        let import = match instruction.op {
            Op::ExtInstImport => instruction.id(),
            _ => OpExtInst::of(instruction)?.set(),
        };
        self.extended_sets.get(&import).copied()
    }

    /// Which instruction of `GLSL.std.450` this is, if any.
    pub fn glsl_op(&self, instruction: Instruction<'_>) -> Option<GlslStd450Op> {
        let extended = OpExtInst::of(instruction)?;
        if self.extended_set(instruction)? != ExtendedSet::Glsl {
            return None;
        }
        GlslStd450Op::from_u32(extended.number())
    }

    /// The instruction, if it belongs to one of the sets of debug information.
    #[inline]
    pub fn debug_info<'a>(&self, instruction: Instruction<'a>) -> Option<OpExtInst<'a>> {
        let extended = OpExtInst::of(instruction)?;
        self.extended_set(instruction)?.is_debug_info().then_some(extended)
    }

    #[inline]
    pub fn is_debug_info(&self, instruction: Instruction<'_>) -> bool {
        self.debug_info(instruction).is_some()
    }

    pub fn is_debug_op(&self, instruction: Instruction<'_>, op: DebugOp) -> bool {
        self.debug_info(instruction)
            .is_some_and(|debug| debug.number() == op as u32)
    }

    /// This word of a debug instruction names the text of a source file, or a part of it.
    pub fn holds_source_text(&self, instruction: Instruction<'_>, word: WordIndex) -> bool {
        let is_first_part = self.is_debug_op(instruction, DebugOp::DebugSource)
            && word == debug_operands::SOURCE_TEXT;
        is_first_part || self.is_debug_op(instruction, DebugOp::DebugSourceContinued)
    }

    /// Where the optional arguments of an extended instruction begin, if its set is known.
    pub fn first_optional_argument(&self, extended: OpExtInst<'_>) -> Option<WordIndex> {
        let required = self.extended_set(*extended)?.required_arguments(extended.number())?;
        Some(OpExtInst::ARGUMENTS + required)
    }

    /// Line information, debug information, or an instruction of a `NonSemantic` set.
    #[inline]
    pub fn is_non_semantic(&self, instruction: Instruction<'_>) -> bool {
        opcodes::is_line(instruction.op)
            || self.extended_set(instruction).is_some_and(ExtendedSet::is_non_semantic)
    }

    /// The binary, in the byte order that it was read in.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Header { big_endian, version, generator, bound, schema } = self.header;
        let header = [spirv::MAGIC_NUMBER, version.0, generator, bound, schema];

        let mut bytes = Vec::with_capacity(self.byte_count());
        for &word in header.iter().chain(&self.words) {
            bytes.extend(if big_endian { word.to_be_bytes() } else { word.to_le_bytes() });
        }
        bytes
    }

    #[inline]
    pub(super) fn word_range(&self, position: Position) -> Range<usize> {
        let start = self.entries[position].start as usize;
        let word_count = (self.words[start] >> 16) as usize;
        start..start + word_count
    }
}
