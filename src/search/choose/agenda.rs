//! The order in which moves are taken, and how many go into one candidate.
//!
//! A test tells most when it could go either way. So a candidate takes moves, pass after pass,
//! until their risks add up to a budget at which it fails a little more often than not.

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::Edit;
use reducer_passes::passes::Property;
use reducer_passes::spirv::ExecutionModel;
use rustc_hash::FxHashMap;

use super::draft::{Draft, Extension, OnModule};
use super::evidence::Evidence;
use super::moves::{Move, by_pass, chance_of, total_risk};
use crate::search::context::{Halt, PassIndex, PassList};
use crate::search::tuning::{CHANCE_OF_GROWTH, LEFTOVER_BUDGET, MOST_CHUNKS, RISK_BUDGET};

/// Every pass's moves of one tier are used up before any of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Untried,
    /// Of a pass or a kind that keeps failing, which must not starve the others.
    BackedOff,
    /// All but sure to fail. Late, since by then it may be gone, or need no second try.
    Doubted,
    /// On the vertex stage of an interpreted draw. A smaller triangle would pin the picture's size.
    MovesCorners,
    /// Late, since each hang costs a timeout and may reset a GPU.
    MayHang,
    /// Starts a detour.
    Grows,
    /// Failed in an earlier round.
    Retry,
    /// Any later gain would undo it.
    Renumber,
}

impl Tier {
    fn next(self) -> Option<Self> {
        use Tier::*;
        [BackedOff, Doubted, MovesCorners, MayHang, Grows, Retry, Renumber]
            .into_iter()
            .find(|&tier| tier > self)
    }
}

/// One pass's moves of one tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub tier: Tier,
    pass: PassIndex,
}

impl Turn {
    pub fn first(passes: &PassList) -> Option<Self> {
        Some(Self { tier: Tier::Untried, pass: passes.indices().next()? })
    }

    pub fn next(self, passes: &PassList) -> Option<Self> {
        match passes.after(self.pass) {
            Some(pass) => Some(Self { pass, ..self }),
            None => Some(Self { tier: self.tier.next()?, ..Self::first(passes)? }),
        }
    }
}

/// How many moves a candidate takes.
#[derive(Clone, Copy)]
pub enum Pace {
    Singly,
    /// Up to the risk budget, times this.
    Chunked(f32),
}

pub struct Agenda<'a> {
    pub passes: &'a PassList,
    pub evidence: &'a Evidence,
    pub round: u32,
    /// Nothing has gained in this round, so it may be the last.
    pub may_renumber: bool,
    /// No kind of move is given up on.
    pub is_thorough: bool,
}

impl Agenda<'_> {
    /// Takes what the turn offers, if anything, and adds what else fits. Returns the chance that
    /// the draft keeps the bug.
    pub fn gather(&self, draft: &mut Draft<'_>, turn: Turn, pace: Pace) -> Result<f32, Halt> {
        // A retry nearly always fails again, unless the last ones have not.
        let do_retries_gain = turn.tier == Tier::Retry && self.evidence.retries_gained > 1;
        let is_chunked = turn.tier < Tier::Grows && turn.tier != Tier::Doubted || do_retries_gain;
        draft.avoids_known_losses = turn.tier < Tier::Doubted;

        match pace {
            Pace::Chunked(scale) if is_chunked => {
                self.fill(draft, turn, RISK_BUDGET * scale)?;
                Ok(chance_of(draft.moves()))
            }
            _ => {
                self.extend(draft, turn, 0.0)?;
                Ok(match turn.tier {
                    Tier::Retry => 0.0,
                    Tier::Grows => CHANCE_OF_GROWTH,
                    _ => chance_of(draft.moves()),
                })
            }
        }
    }

    fn fill(&self, draft: &mut Draft<'_>, first: Turn, budget: f32) -> Result<(), Halt> {
        let mut extension = self.extend(draft, first, budget)?;
        for _ in 1..MOST_CHUNKS {
            if extension != Extension::Added {
                break;
            }
            extension = self.extend_from_the_top(draft, first.tier, budget)?;
        }

        if extension == Extension::Full && !draft.grows() {
            self.remove_leftovers(draft)?;
        }
        Ok(())
    }

    /// Each chunk may have freed something for an earlier pass.
    fn extend_from_the_top(
        &self,
        draft: &mut Draft<'_>,
        last_tier: Tier,
        budget: f32,
    ) -> Result<Extension, Halt> {
        let turns = std::iter::successors(Turn::first(self.passes), |turn| turn.next(self.passes));
        for turn in turns.take_while(|turn| turn.tier <= last_tier) {
            match self.extend(draft, turn, budget)? {
                Extension::Exhausted => {}
                extension => return Ok(extension),
            }
        }
        Ok(Extension::Exhausted)
    }

    fn extend(&self, draft: &mut Draft<'_>, turn: Turn, budget: f32) -> Result<Extension, Halt> {
        let filter = |found: OnModule<'_>, planned: Move| {
            if self.tier_of(found, planned) != Some(turn.tier) {
                return None;
            }

            let risk = match turn.tier {
                // Too much to share a candidate.
                _ if found.is_some_and(|(_, opportunity)| opportunity.grows) => 4.0 * RISK_BUDGET,
                Tier::Retry => 1.0 / (1.0 + self.evidence.retries_gained as f32),
                _ => planned.risk,
            };
            Some(Move { risk, ..planned })
        };
        draft.extend(turn.pass, &filter, budget)
    }

    /// What the draft's moves have left unused is nearly safe to remove, so it rides along.
    fn remove_leftovers(&self, draft: &mut Draft<'_>) -> Result<(), Halt> {
        let budget = total_risk(draft.moves()) + LEFTOVER_BUDGET;
        let filter = |found: OnModule<'_>, planned: Move| {
            let (_, opportunity) = found?;
            let is_leftover = opportunity.keeps_values && opportunity.is_removal();
            let is_untried = self.tier_of(found, planned) == Some(Tier::Untried);
            (is_leftover && is_untried).then_some(planned)
        };

        for pass in self.passes.indices() {
            if self.passes[pass].has(Property::FindsLeftovers) {
                draft.extend(pass, &filter, budget)?;
            }
        }
        Ok(())
    }

    /// `None` for a move that has no place in this round.
    fn tier_of(&self, found: OnModule<'_>, planned: Move) -> Option<Tier> {
        let (id, of_kind) = (planned.id, self.evidence.of_kind(planned.kind));
        let failed_in = self.evidence.failed.get(&id);
        if !self.is_thorough && of_kind.is_hopeless(planned.kind, failed_in.is_some()) {
            return None;
        } else if let Some(&failed_in) = failed_in {
            return (failed_in < self.round).then_some(Tier::Retry);
        }

        if let Some((snapshot, opportunity)) = found {
            if opportunity.edits == [Edit::Renumber] {
                return self.may_renumber.then_some(Tier::Renumber);
            } else if opportunity.grows && !self.passes[id.pass].has(Property::EnablesOthers) {
                return Some(Tier::Grows);
            } else if opportunity.may_hang(snapshot) {
                return Some(Tier::MayHang);
            } else if is_interpreted_vertex_stage(snapshot) {
                return Some(Tier::MovesCorners);
            }
        }

        Some(if self.evidence.doubted.contains(&id) {
            Tier::Doubted
        } else if self.evidence.is_backed_off(id.pass) || of_kind.keeps_failing() {
            Tier::BackedOff
        } else {
            Tier::Untried
        })
    }
}

fn is_interpreted_vertex_stage(snapshot: &Snapshot) -> bool {
    let model = || snapshot.entry_points().next()?.execution_model();
    snapshot.policy().is_interpreted && model() == Some(ExecutionModel::Vertex)
}

/// Finds these moves again, in the draft's module, and takes them.
pub fn retake(draft: &mut Draft<'_>, moves: &[Move]) -> Result<(), Halt> {
    for of_one_pass in by_pass(moves) {
        let pass = of_one_pass[0].id.pass;
        let mut wanted: FxHashMap<_, _> =
            of_one_pass.iter().map(|&planned| (planned.id, planned)).collect();

        // A move may be offered only once another of the same pass has been made.
        for _ in 0..MOST_CHUNKS {
            let taken_before = draft.moves().len();
            let filter = |_: OnModule<'_>, found: Move| wanted.get(&found.id).copied();
            let extension = draft.extend(pass, &filter, f32::INFINITY)?;

            for taken in &draft.moves()[taken_before..] {
                wanted.remove(&taken.id);
            }
            if extension != Extension::Added || wanted.is_empty() {
                break;
            }
        }
    }
    Ok(())
}
