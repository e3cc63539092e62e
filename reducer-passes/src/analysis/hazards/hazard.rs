//! An instruction that is undefined for some inputs, and what decides that.

use std::hash::Hash;

use super::node::Node;
use crate::analysis::snapshot::Snapshot;
use crate::collections::fingerprint;
use crate::ir::{Id, Instruction, Position, Tag, WordIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HazardKind {
    /// An `OpUndef` is used.
    UndefinedValue,
    UninitialisedRead,
    /// An index or pointer may be out of range.
    OutOfBounds,
    DivisionByZero,
    /// A shift or bit field may be too wide.
    OversizedShift,
    EndlessLoop,
    ReachedUnreachable,
    /// Invocations may race for shared memory.
    DataRace,
    UnwrittenOutput,
    /// A barrier, derivative or subgroup operation may be in divergent control flow.
    Divergence,
    /// Invocations may pick different descriptors, without `NonUniform`.
    NonUniformDescriptor,
    /// A shuffle or a broadcast may read an invocation that is not there.
    AbsentInvocation,
    /// An assumption, or a hint about a loop's iterations, may be false.
    FalsePromise,
    /// A signed remainder may get a negative number, or a clamp of integers crossed bounds.
    OutsideDomain,
}

/// What would make a hazard plainly safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Below {
        word: WordIndex,
        limit: u64,
    },
    NonZero {
        word: WordIndex,
    },
    Initializer,
    /// In the place of an `OpUndef`.
    Zero,
}

pub(super) struct Hazard {
    pub kind: HazardKind,
    pub position: Position,
    /// A fingerprint of the operands and sizes that matter here.
    detail: u64,
    pub depends_on: Vec<Node>,
    /// With the instruction that it belongs to.
    pub guard: Option<(Position, Guard)>,
}

impl Hazard {
    pub fn new(kind: HazardKind, at: Instruction<'_>, depends_on: Node) -> Self {
        Self { kind, position: at.position, detail: 0, depends_on: vec![depends_on], guard: None }
    }

    /// It matters which value this operand is, and how that is computed.
    pub fn with_operand(mut self, snapshot: &Snapshot, id: Id) -> Self {
        if let Some(value) = snapshot.definition(id) {
            self.detail = fingerprint((self.detail, 1, value.tag));
            self.depends_on.push(Node::Value(value.position));
        }
        self
    }

    /// It is another hazard if this, such as a length, changes.
    pub fn with_detail(self, detail: impl Hash) -> Self {
        Self { detail: fingerprint((self.detail, 2, detail)), ..self }
    }

    pub fn depending_on(mut self, node: Node) -> Self {
        self.depends_on.push(node);
        self
    }

    pub fn with_guard(self, at: Position, guard: Option<Guard>) -> Self {
        Self { guard: guard.map(|guard| (at, guard)), ..self }
    }

    /// The same for the same hazard in another version of the module.
    pub fn identity(&self, snapshot: &Snapshot) -> (HazardKind, Tag, u64) {
        (self.kind, snapshot.at(self.position).tag, self.detail)
    }
}
