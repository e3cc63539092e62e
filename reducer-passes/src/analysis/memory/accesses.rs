//! The memory that each instruction reads and writes, and the writers of each object.

use rspirv::spirv::StorageClass;

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Lists;
use crate::ir::views::AnyPointerType;
use crate::ir::{Id, Instruction, Position, WordIndex};
use crate::semantics::{Behaviour, OperandUse};

/// An instruction may read or write memory through one of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// A pointer, or a storage image.
    pub operand: Id,
    pub usage: OperandUse,
    /// See [`Snapshot::root_of`] and [`Snapshot::root_of_image`].
    pub root: Option<Instruction<'a>>,
}

impl Snapshot {
    #[inline]
    pub fn behaviour(&self, instruction: Instruction<'_>) -> Behaviour {
        Behaviour::of(self, instruction)
    }

    pub fn operand_use(&self, user: Instruction<'_>, word: WordIndex) -> OperandUse {
        self.behaviour(user).use_of(user, word)
    }

    #[inline]
    pub fn accesses<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = Access<'a>> {
        self.accesses_where(user, |_| true)
    }

    #[inline]
    pub fn reads<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = Access<'a>> {
        self.accesses_where(user, OperandUse::may_read)
    }

    #[inline]
    pub fn writes<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = Access<'a>> {
        self.accesses_where(user, OperandUse::may_write)
    }

    /// The instructions that may write to some part of `root`.
    pub fn writers_of(&self, root: Instruction<'_>) -> &[Position] {
        self.cached(CacheKey::Writers, find_writers).of(root.position)
    }

    #[inline]
    fn accesses_where<'a>(
        &'a self,
        user: Instruction<'a>,
        is_wanted: impl Fn(OperandUse) -> bool,
    ) -> impl Iterator<Item = Access<'a>> {
        self.behaviour(user)
            .accessed_operands(user)
            .filter(move |&(_, usage)| is_wanted(usage))
            .filter_map(|(operand, usage)| self.access_through(operand, usage))
    }

    fn access_through(&self, operand: Id, usage: OperandUse) -> Option<Access<'_>> {
        if usage.is_of_texel() {
            return Some(Access { operand, usage, root: self.root_of_image(operand) });
        }

        let pointer_type = self.defined_by::<AnyPointerType>(self.type_of(operand)?)?;
        let is_constant = pointer_type.storage_class() == Some(StorageClass::UniformConstant);

        // A descriptor never changes, whatever is written to the image that it names.
        if is_constant && usage == OperandUse::Read && self.points_to_descriptor(operand) {
            return None;
        }
        Some(Access { operand, usage, root: self.root_of(operand) })
    }
}

fn find_writers(snapshot: &Snapshot) -> Lists<Position, Position> {
    let mut pairs = Vec::new();

    for writer in snapshot.code() {
        for root in snapshot.writes(writer).filter_map(|write| write.root) {
            pairs.push((root.position, writer.position));
        }
    }
    Lists::new(snapshot.instruction_count(), pairs.iter().copied())
}
