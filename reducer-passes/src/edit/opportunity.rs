//! What a pass hands to the search.

use std::hash::Hash;
use std::ops::Range;

use super::{Template, Term};
use crate::analysis::{Snapshot, fingerprint};
use crate::ir::{Id, Position, Version};

/// One change to a snapshot. Positions and ids are those of that snapshot.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Deletes an instruction, or a whole function given its `OpFunction`. Users get a stand-in
    /// value, or are deleted too where there is none.
    Remove(Position),
    /// Deletes one instruction, even an `OpFunction`.
    RemoveAlone(Position),
    /// Like `Remove`, unless something that stays cannot do without it. Given a merge instruction,
    /// collapses the construct, provided that all its contents go as well.
    Discard(Position),
    /// Changes every use of an id. Its names and decorations stay with the old definition.
    ReplaceUses {
        of: Id,
        with: Term,
    },
    SetWord {
        at: Position,
        word: usize,
        to: Term,
    },
    /// Shortens an instruction. Several of these can share one instruction.
    DropWords {
        at: Position,
        words: Range<usize>,
    },
    /// Replaces an instruction, which keeps its tag.
    Rewrite {
        at: Position,
        to: Template,
    },
    /// What is inserted or moved before one position keeps the order of the edits.
    Insert {
        before: Position,
        new: Template,
    },
    /// Takes along whatever is inserted before each of the moved instructions.
    Move {
        what: Range<Position>,
        before: Position,
    },
    /// Like `Move`, but stays behind if the next instruction moves.
    MoveAfter {
        what: Range<Position>,
        after: Position,
    },
    /// Changes nothing, but clashes with any other opportunity that changes this instruction.
    Rely(Position),
    /// Changes nothing, but clashes with any other opportunity that names this instruction.
    Reserve(Position),
    SetVersion(Version),
    /// Numbers the ids from 1 in the order of their definitions.
    Renumber,
}

impl Edit {
    pub fn set_literal(at: Position, word: usize, value: u32) -> Self {
        Self::SetWord { at, word, to: Term::Literal(value) }
    }
}

/// A few edits that belong together.
#[derive(Clone, Debug)]
pub struct Opportunity {
    /// The instruction that this is chiefly about.
    pub anchor: Position,
    /// Tells apart the opportunities of one pass at one anchor. It must not depend on positions or
    /// ids, since the search remembers it from one snapshot to the next.
    pub variant: u64,
    /// The chance that this loses the bug, if it is not the usual one for the pass.
    pub risk: Option<f32>,
    /// The module computes the same values afterwards.
    pub keeps_values: bool,
    /// Cannot make a loop endless, although its anchor may steer one.
    pub keeps_loops_finite: bool,
    /// Makes the module larger, so it is worth keeping only for what it lets other passes do.
    pub grows: bool,
    pub edits: Vec<Edit>,
}

impl Opportunity {
    pub fn new(anchor: Position, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self {
            anchor,
            variant: 0,
            risk: None,
            keeps_values: false,
            keeps_loops_finite: false,
            grows: false,
            edits: edits.into_iter().collect(),
        }
    }

    pub fn remove(position: Position) -> Self {
        Self::new(position, [Edit::Remove(position)])
    }

    /// Deletes the instruction that defines `id`, and gives its users another value.
    pub fn replace(definition: Position, id: Id, with: Term) -> Self {
        Self::new(definition, [Edit::ReplaceUses { of: id, with }, Edit::Remove(definition)])
    }

    pub fn variant(self, variant: impl Hash) -> Self {
        Self { variant: fingerprint(variant), ..self }
    }

    pub fn risk(self, risk: f32) -> Self {
        Self { risk: Some(risk), ..self }
    }

    pub fn keeping_values(self) -> Self {
        Self { keeps_values: true, keeps_loops_finite: true, ..self }
    }

    pub fn keeping_loops_finite(self) -> Self {
        Self { keeps_loops_finite: true, ..self }
    }

    pub fn growing(self) -> Self {
        Self { grows: true, ..self }
    }

    pub fn may_hang(&self, snapshot: &Snapshot) -> bool {
        !self.keeps_loops_finite && snapshot.steering().steers(self.anchor)
    }

    /// This removes its anchor and does no more, so a failure shows that the bug needs the anchor.
    pub fn is_removal(&self) -> bool {
        matches!(self.edits[..], [Edit::Remove(at) | Edit::Discard(at)] if at == self.anchor)
    }

    /// Nothing takes over the job of an instruction that this removes.
    pub fn only_deletes(&self) -> bool {
        let replaces = |edit: &Edit| {
            use Edit::*;
            matches!(edit, Insert { .. } | ReplaceUses { .. } | Move { .. } | MoveAfter { .. })
        };
        !matches!(self.edits[..], [Edit::SetWord { .. }]) && !self.edits.iter().any(replaces)
    }
}

/// Spreads one chance of losing the bug over opportunities that are all alike.
pub fn share_risk(
    total: f32,
    opportunities: impl Iterator<Item = Opportunity>,
) -> Vec<Opportunity> {
    let all: Vec<_> = opportunities.collect();
    let share = total / all.len() as f32;
    all.into_iter().map(|opportunity| opportunity.risk(share)).collect()
}
