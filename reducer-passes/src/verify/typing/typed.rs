//! An instruction, seen through the types of its result and operands.

use crate::analysis::{Scalar, Snapshot};
use crate::ir::{Id, Instruction};

/// Each method gives `None` where it cannot judge, such as for a cooperative matrix.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub snapshot: &'a Snapshot,
    pub instruction: Instruction<'a>,
}

pub type Components = (Scalar, u32);

impl Typed<'_> {
    pub fn result_type(self) -> Id {
        self.instruction.word(1)
    }

    pub fn type_at(self, word: usize) -> Option<Id> {
        self.snapshot.type_of(self.instruction.word(word))
    }

    pub fn result(self) -> Option<Components> {
        self.snapshot.components(self.result_type())
    }

    pub fn operand(self, word: usize) -> Option<Components> {
        self.snapshot.components(self.type_at(word)?)
    }

    pub fn all_from(self, first: usize, holds: impl Fn(Components) -> bool) -> Option<bool> {
        (first..self.instruction.words.len())
            .try_fold(true, |all, word| Some(all && holds(self.operand(word)?)))
    }
}
