//! The order in which opportunities are taken, and how many go into one candidate.
//!
//! A test tells most when it could go either way. So a candidate takes untried opportunities, pass
//! after pass, until their risks add up to even odds.

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{Edit, Opportunity};
use reducer_passes::passes::Property;
use rustc_hash::FxHashMap;

use super::draft::{Draft, Progress};
use super::memory::{Key, Memory, Move, chance_of, total_risk};
use super::workshop::{Halt, Workshop};

/// The risk at which a candidate is as likely as not to keep the bug.
const EVEN_ODDS: f32 = std::f32::consts::LN_2;
/// The risk that a full candidate may add in order to sweep up after itself.
const ROOM_FOR_LEFTOVERS: f32 = 0.2;
/// Keeps the cost of one candidate linear in the module.
const MOST_CHUNKS: usize = 48;
/// Each tier is used up before the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Untried,
    /// Of a pass that keeps failing, which must not starve the others.
    OutOfLuck,
    /// Late, since each hang costs a timeout and may reset a GPU.
    MayHang,
    Grows,
    /// Failed in an earlier round.
    Retry,
    /// Renumbering, which any later gain would undo.
    Finish,
}

const TIERS: [Tier; 6] =
    [Tier::Untried, Tier::OutOfLuck, Tier::MayHang, Tier::Grows, Tier::Retry, Tier::Finish];

/// Counts through all the passes for each tier in turn.
pub type Stage = usize;

/// `None` after the last stage.
pub fn tier_at(workshop: &Workshop<'_>, stage: Stage) -> Option<Tier> {
    TIERS.get(stage.checked_div(workshop.passes.len())?).copied()
}

pub struct Agenda<'a> {
    pub workshop: &'a Workshop<'a>,
    pub memory: &'a Memory,
    pub round: u32,
    /// Nothing has gained in this round, so it may be the last.
    pub may_finish: bool,
    pub moves_singly: bool,
    /// Scales the risk that a candidate takes.
    pub boldness: f32,
}

impl Agenda<'_> {
    /// Takes what the stage offers, if anything, and adds what else fits. Returns the chance that
    /// the draft keeps the bug.
    pub fn gather(&self, draft: &mut Draft<'_>, first: Stage) -> Result<f32, Halt> {
        let tier = tier_at(self.workshop, first).unwrap_or(Tier::Finish);
        let has_retries_that_gain = tier == Tier::Retry && self.memory.retries_gained > 1;
        if self.moves_singly || tier >= Tier::Grows && !has_retries_that_gain {
            self.extend(draft, first, 0.0)?;
            return Ok(match tier {
                Tier::Retry => 0.0,
                Tier::Grows => 0.8,
                _ => chance_of(&draft.moves),
            });
        }
        let budget = EVEN_ODDS * self.boldness;
        let mut progress = self.extend(draft, first, budget)?;
        for _ in 1..MOST_CHUNKS {
            if progress != Progress::Extended {
                break;
            }
            // Each chunk may have freed something for an earlier pass.
            let mut stages = 0..(tier as usize + 1) * self.workshop.passes.len();
            progress = Progress::Exhausted;
            while let Some(stage) = stages.next().filter(|_| progress == Progress::Exhausted) {
                progress = self.extend(draft, stage, budget)?;
            }
        }
        if progress == Progress::Full && !draft.grows {
            self.sweep_up(draft)?;
        }
        Ok(chance_of(&draft.moves))
    }

    fn extend(&self, draft: &mut Draft<'_>, stage: Stage, budget: f32) -> Result<Progress, Halt> {
        let wanted = tier_at(self.workshop, stage);
        let select = |snapshot: &Snapshot, opportunity: &Opportunity, planned: Move| {
            let tier = self.tier_of(snapshot, opportunity, planned.key);
            let risk = match tier.filter(|_| tier == wanted)? {
                // Too much to share a candidate.
                _ if opportunity.grows => 4.0 * EVEN_ODDS,
                Tier::Retry => 1.0 / (1.0 + self.memory.retries_gained as f32),
                _ => planned.risk,
            };
            Some(Move { risk, ..planned })
        };
        draft.extend(stage % self.workshop.passes.len(), &select, budget)
    }

    fn sweep_up(&self, draft: &mut Draft<'_>) -> Result<(), Halt> {
        let budget = total_risk(&draft.moves) + ROOM_FOR_LEFTOVERS;
        let select = |snapshot: &Snapshot, opportunity: &Opportunity, planned: Move| {
            let is_leftover = opportunity.keeps_values && opportunity.is_removal();
            let tier = self.tier_of(snapshot, opportunity, planned.key);
            (is_leftover && tier == Some(Tier::Untried)).then_some(planned)
        };
        for (index, pass) in self.workshop.passes.iter().enumerate() {
            if pass.has(Property::FindsLeftovers) {
                draft.extend(index, &select, budget)?;
            }
        }
        Ok(())
    }

    /// `None` for what has failed in this round.
    fn tier_of(&self, snapshot: &Snapshot, opportunity: &Opportunity, key: Key) -> Option<Tier> {
        match self.memory.failed.get(&key) {
            Some(&round) => (round < self.round).then_some(Tier::Retry),
            None if opportunity.edits == [Edit::Renumber] => {
                self.may_finish.then_some(Tier::Finish)
            }
            None if opportunity.grows
                && !self.workshop.passes[key.pass].has(Property::EnablesOthers) =>
            {
                Some(Tier::Grows)
            }
            None if opportunity.may_hang(snapshot) => Some(Tier::MayHang),
            None if self.memory.is_out_of_luck(key.pass) => Some(Tier::OutOfLuck),
            None => Some(Tier::Untried),
        }
    }
}

/// Finds these moves again, in the draft's module, and takes them.
pub fn replay(draft: &mut Draft<'_>, moves: &[Move]) -> Result<(), Halt> {
    for run in moves.chunk_by(|a, b| a.key.pass == b.key.pass) {
        let mut wanted: FxHashMap<Key, Move> = run.iter().map(|&m| (m.key, m)).collect();
        for _ in 0..MOST_CHUNKS {
            let before = draft.moves.len();
            let select =
                |_: &Snapshot, _: &Opportunity, found: Move| wanted.get(&found.key).copied();
            let progress = draft.extend(run[0].key.pass, &select, f32::INFINITY)?;
            draft.moves[before..].iter().for_each(|taken| _ = wanted.remove(&taken.key));
            if progress != Progress::Extended || wanted.is_empty() {
                break;
            }
        }
    }
    Ok(())
}
