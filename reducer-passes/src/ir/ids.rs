//! The ways to name a value, an instruction and a word of one.

use std::fmt;

use crate::collections::index_type;

/// A SPIR-V `<id>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    /// What a missing operand reads as. It is never a valid id.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

index_type! {
    /// The index of an instruction in one module. Edits shift positions; a [`Tag`] lasts.
    pub struct Position;
}

impl Position {
    pub const FIRST: Self = Self(0);
}

/// Identifies an instruction from one version of a module to the next, whatever its ids become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(pub(super) u32);

index_type! {
    /// The index of a word in one instruction, counted from the opcode as the specification's
    /// tables do. The views name them, as in `OpLoad::POINTER`.
    pub struct WordIndex;
}

impl WordIndex {
    /// The first word after the opcode.
    pub const FIRST_OPERAND: Self = Self(1);
    pub const RESULT_TYPE: Self = Self(1);
    /// The result of an instruction that has a result type.
    pub const RESULT: Self = Self(2);

    pub(super) const fn at(index: u32) -> Self {
        Self(index)
    }
}
