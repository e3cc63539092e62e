//! What the rules about types share.

use crate::analysis::Snapshot;
use crate::analysis::values::Components;
use crate::ir::views::IdList;
use crate::ir::{Id, Instruction};

/// Each rule says whether the types of an instruction fit, or gives `None` where it cannot judge,
/// such as for a cooperative matrix.
#[derive(Clone, Copy)]
pub(super) struct TypeChecker<'a> {
    pub snapshot: &'a Snapshot,
}

impl TypeChecker<'_> {
    /// Of a value.
    pub fn components(self, value: Id) -> Option<Components> {
        self.snapshot.components(self.snapshot.type_of(value)?)
    }

    pub fn result(self, instruction: Instruction<'_>) -> Option<Components> {
        self.snapshot.components(instruction.type_id())
    }

    pub fn has_type(self, value: Id, of_type: Id) -> Option<bool> {
        Some(self.snapshot.type_of(value)? == of_type)
    }

    pub fn all(self, values: IdList<'_>, holds: impl Fn(Components) -> bool) -> Option<bool> {
        for value in values.iter() {
            if !holds(self.components(value)?) {
                return Some(false);
            }
        }
        Some(true)
    }
}
