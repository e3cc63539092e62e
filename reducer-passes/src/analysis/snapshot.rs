//! A module together with its analyses, and the ways to get around its functions and blocks.

use std::any::Any;
use std::sync::Arc;

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use super::cache::{Cache, CacheKey};
use super::layout::{Block, BlockIndex, Function, FunctionIndex, Layout};
use crate::collections::{Span, Table};
use crate::ir::views::{AnyMerge, InstructionView, OpPhi};
use crate::ir::{Id, Instruction, Module, Position, Tag};
use crate::policy::Policy;

/// What was true of the input of a reduction.
#[derive(Debug, Default)]
pub struct InputFacts {
    /// What nothing needed already, and so is no edit's leftover.
    pub dead: FxHashSet<Tag>,
    /// What repair must leave alone, since the flaw may be the bug.
    pub broken: FxHashSet<Tag>,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
}

/// A module that never changes, so that each analysis is computed once, on demand.
pub struct Snapshot {
    module: Arc<Module>,
    layout: Layout,
    policy: Policy,
    pub(super) input: Arc<InputFacts>,
    cache: Cache,
}

impl std::ops::Deref for Snapshot {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Snapshot {
    pub(super) fn with_input(module: Arc<Module>, policy: Policy, input: Arc<InputFacts>) -> Self {
        let layout = Layout::new(&module);
        Self { module, layout, policy, input, cache: Cache::default() }
    }

    /// A snapshot of a later version of this module.
    pub fn successor(&self, module: impl Into<Arc<Module>>) -> Self {
        Self::with_input(module.into(), self.policy.clone(), self.input.clone())
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn shared_module(&self) -> Arc<Module> {
        self.module.clone()
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn input(&self) -> &InputFacts {
        &self.input
    }

    #[inline]
    pub(super) fn cached<T: Any + Send + Sync>(
        &self,
        key: CacheKey,
        compute: impl FnOnce(&Self) -> T,
    ) -> &T {
        self.cache.get_or_compute(key, || compute(self))
    }
}

/// The part before the functions.
impl Snapshot {
    #[inline]
    pub fn is_global(&self, position: Position) -> bool {
        self.function_of(position).is_none()
    }

    /// Everything before the first function.
    pub fn global_span(&self) -> Span<Position> {
        match self.functions().iter().next() {
            Some(first) => Span::new(Position::FIRST, first.span.start),
            None => self.positions(),
        }
    }

    pub fn globals(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(self.global_span())
    }

    /// The globals that have this view.
    pub fn every_global<'a, V: InstructionView<'a>>(
        &'a self,
    ) -> impl DoubleEndedIterator<Item = V> {
        self.global_span()
            .iter()
            .filter(|&position| V::accepts(self.op_at(position)))
            .filter_map(|position| V::new(self.at(position)))
    }
}

/// Functions.
impl Snapshot {
    #[inline]
    pub fn functions(&self) -> &Table<FunctionIndex, Function> {
        &self.layout.functions
    }

    #[inline]
    pub fn function(&self, index: FunctionIndex) -> &Function {
        &self.functions()[index]
    }

    #[inline]
    pub fn function_of(&self, position: Position) -> Option<FunctionIndex> {
        self.layout.function_of(position)
    }

    pub fn function_of_block(&self, block: BlockIndex) -> &Function {
        self.function(self.block(block).function)
    }

    pub fn function_with_id(&self, id: Id) -> Option<FunctionIndex> {
        let index = self.function_of(self.position_of(id)?)?;
        (self.function(index).id == id).then_some(index)
    }

    pub fn return_type(&self, function: &Function) -> Id {
        self.at(function.span.start).type_id()
    }

    pub fn returns_void(&self, function: &Function) -> bool {
        self.op_of(self.return_type(function)) == Op::TypeVoid
    }

    pub fn parameters(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = Instruction<'_>> + use<'_> {
        self.range(function.span)
            .take_while(|instruction| instruction.op != Op::Label)
            .filter(|instruction| instruction.op == Op::FunctionParameter)
    }

    /// The function of an `OpFunctionParameter`, and which of its parameters this is.
    pub fn parameter_number(&self, parameter: Instruction<'_>) -> Option<(&Function, usize)> {
        if parameter.op != Op::FunctionParameter {
            return None;
        }

        let function = self.function(self.function_of(parameter.position)?);
        let number = self
            .parameters(function)
            .position(|other| other.position == parameter.position)?;
        Some((function, number))
    }

    /// The whole function if one starts here, or else the one instruction.
    pub fn extent(&self, position: Position) -> Span<Position> {
        match self.function_of(position).map(|index| self.function(index).span) {
            Some(span) if span.start == position => span,
            _ => Span::single(position),
        }
    }
}

/// Blocks.
impl Snapshot {
    #[inline]
    pub fn blocks(&self) -> &Table<BlockIndex, Block> {
        &self.layout.blocks
    }

    #[inline]
    pub fn block(&self, index: BlockIndex) -> &Block {
        &self.blocks()[index]
    }

    #[inline]
    pub fn block_of(&self, position: Position) -> Option<BlockIndex> {
        self.layout.block_of(position)
    }

    #[inline]
    pub fn block_with_label(&self, label: Id) -> Option<BlockIndex> {
        let block = self.block_of(self.position_of(label)?)?;
        (self.label(block) == label).then_some(block)
    }

    /// The block with this label, provided that it is in the same function as `from`.
    #[inline]
    pub fn target_from(&self, from: BlockIndex, label: Id) -> Option<BlockIndex> {
        let to = self.block_with_label(label)?;
        (self.block(to).function == self.block(from).function).then_some(to)
    }

    pub fn entry_blocks(&self) -> Vec<BlockIndex> {
        self.functions().iter().filter_map(Function::entry_block).collect()
    }

    #[inline]
    pub fn label(&self, block: BlockIndex) -> Id {
        self.block(block).label
    }

    /// The whole block, with its label and terminator.
    pub fn instructions_of(
        &self,
        block: BlockIndex,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(self.block(block).span)
    }

    /// What lies between the label and the merge instruction or terminator.
    pub fn body(&self, block: BlockIndex) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(self.block(block).body())
    }

    /// The bodies of all blocks.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.blocks().indices().flat_map(|block| self.body(block))
    }

    pub fn phis(&self, block: BlockIndex) -> impl Iterator<Item = OpPhi<'_>> {
        self.body(block)
            .take_while(|&instruction| {
                instruction.op == Op::Phi || self.is_non_semantic(instruction)
            })
            .filter_map(OpPhi::of)
    }

    /// The first position after the label and the phis.
    pub fn after_phis(&self, block: BlockIndex) -> Position {
        let last = self.phis(block).last();
        last.map_or(self.block(block).start(), |phi| phi.position) + 1
    }

    pub fn merge_instruction(&self, block: BlockIndex) -> Option<AnyMerge<'_>> {
        AnyMerge::of(self.at(self.block(block).merge?))
    }

    /// The block has a merge instruction with this opcode.
    pub fn has_merge(&self, block: BlockIndex, op: Op) -> bool {
        self.block(block).merge.is_some_and(|merge| self.op_at(merge) == op)
    }

    #[inline]
    pub fn terminator(&self, block: BlockIndex) -> Instruction<'_> {
        self.at(self.block(block).terminator)
    }
}
