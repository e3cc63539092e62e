//! The memory that each instruction reads and writes, and the writers of each object.

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Lists;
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

    pub fn accesses<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = Access<'a>> {
        let behaviour = self.behaviour(user);

        user.references().filter_map(move |(word, operand)| {
            let usage = behaviour.use_of(user, word);
            if !usage.may_read() && !usage.may_write() {
                return None;
            }
            self.access_through(operand, usage)
        })
    }

    /// The instructions that may write to some part of `root`.
    pub fn writers_of(&self, root: Instruction<'_>) -> &[Position] {
        self.cached(CacheKey::Writers, find_writers).of(root.position)
    }

    fn access_through(&self, operand: Id, usage: OperandUse) -> Option<Access<'_>> {
        if usage.is_of_texel() {
            return Some(Access { operand, usage, root: self.root_of_image(operand) });
        }

        // A descriptor never changes, whatever is written to the image that it names.
        let is_pointer = self.is_pointer_type(self.type_of(operand)?);
        if !is_pointer || usage == OperandUse::Read && self.points_to_descriptor(operand) {
            return None;
        }
        Some(Access { operand, usage, root: self.root_of(operand) })
    }
}

fn find_writers(snapshot: &Snapshot) -> Lists<Position, Position> {
    let mut pairs = Vec::new();

    for writer in snapshot.code() {
        let writes = snapshot.accesses(writer).filter(|access| access.usage.may_write());
        pairs.extend(writes.filter_map(|access| Some((access.root?.position, writer.position))));
    }
    Lists::new(snapshot.instruction_count(), pairs.iter().copied())
}
