//! What a pass hands to the search.

use std::hash::Hash;

use super::change::Edit;
use super::term::{Template, Term};
use crate::analysis::Snapshot;
use crate::collections::{Span, fingerprint};
use crate::ir::{Id, Instruction, Position, WordIndex};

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
    /// The module computes the same values afterwards. `--keep-defined` then checks nothing.
    pub keeps_values: bool,
    /// Cannot make a loop endless, although the exit of one may depend on its anchor.
    pub keeps_loops_finite: bool,
    /// Makes the module larger, so it is worth keeping only for what it lets other passes do.
    pub grows: bool,
    /// The label of a block that stays, although the edits cut it off.
    pub spared_block: Option<Id>,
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
            spared_block: None,
            edits: edits.into_iter().collect(),
        }
    }

    pub fn remove(position: Position) -> Self {
        Self::new(position, [Edit::Remove(position)])
    }

    /// Deletes an instruction, and gives its users another value.
    pub fn replace(definition: Instruction<'_>, with: impl Into<Term>) -> Self {
        Self::new(definition.position, Edit::replace(definition, with))
    }

    pub fn rewrite(at: Position, to: Template) -> Self {
        Self::new(at, [Edit::rewrite(at, to)])
    }

    /// Changes one word of an instruction.
    pub fn set(at: Position, word: WordIndex, to: impl Into<Term>) -> Self {
        Self::new(at, [Edit::set(at, word, to)])
    }

    pub fn drop_words(at: Position, words: Span<WordIndex>) -> Self {
        Self::new(at, [Edit::DropWords { at, words }])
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

    pub fn sparing(self, label: Id) -> Self {
        Self { spared_block: Some(label), ..self }
    }

    pub fn may_hang(&self, snapshot: &Snapshot) -> bool {
        !self.keeps_loops_finite
            && !snapshot.policy().is_interpreted
            && snapshot.loop_exits().depend_on(self.anchor)
    }

    /// This removes its anchor and does no more, so a failure shows that the bug needs the anchor.
    pub fn is_removal(&self) -> bool {
        matches!(self.edits[..], [Edit::Remove(at) | Edit::TryRemove(at)] if at == self.anchor)
    }

    /// Nothing takes over the job of an instruction that this removes.
    pub fn hands_nothing_over(&self) -> bool {
        let only_sets_a_word = matches!(self.edits[..], [Edit::SetWord { .. }]);
        let replaces = |edit: &Edit| {
            matches!(
                edit,
                Edit::Insert { .. }
                    | Edit::ReplaceUses { .. }
                    | Edit::Move { .. }
                    | Edit::MoveAfter { .. }
            )
        };

        !only_sets_a_word && !self.edits.iter().any(replaces)
    }
}

/// Spreads one chance of losing the bug over opportunities that are all alike.
pub fn share_risk(
    total: f32,
    opportunities: impl Iterator<Item = Opportunity>,
) -> Vec<Opportunity> {
    let mut all: Vec<_> = opportunities.collect();
    let share = total / all.len() as f32;

    for opportunity in &mut all {
        opportunity.risk = Some(share);
    }
    all
}
