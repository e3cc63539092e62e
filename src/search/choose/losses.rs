//! The opcodes that boring candidates have lost.
//!
//! Most bugs need a few instances of a few opcodes. Each boring candidate fell below such a number
//! for one of the opcodes that it lost, and later gains rule out more and more of them.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::case::Case;
use crate::search::tuning::{RESEMBLANCE_TO_DOUBT, WEIGHT_OF_BLAME};

/// The weight of the chance that no loss of an opcode made a candidate boring.
const OTHER_REASONS: f32 = 0.02;

const MOST_FAILURES: usize = 64;

/// Each round gives more of a failure to the opcodes that the last one has blamed.
const ROUNDS_OF_BLAME: u32 = 3;

/// How many failures each opcode accounts for.
type Blame = FxHashMap<u32, f32>;

pub struct OpcodeCounts(FxHashMap<u32, u32>);

impl OpcodeCounts {
    pub fn of(case: &Case) -> Self {
        let mut counts = FxHashMap::default();
        for instruction in case.modules().flat_map(|module| module.instructions()) {
            *counts.entry(instruction.opcode()).or_default() += 1;
        }
        Self(counts)
    }

    fn get(&self, opcode: u32) -> u32 {
        self.0.get(&opcode).copied().unwrap_or(0)
    }

    /// How many opcodes the other has no instance of any more.
    pub fn missing_from(&self, other: &Self) -> usize {
        self.0.keys().filter(|&&opcode| other.get(opcode) == 0).count()
    }
}

/// A boring candidate had fewer of an opcode than the module that it was made from.
#[derive(Clone, Copy)]
struct Loss {
    opcode: u32,
    left: u32,
}

impl Loss {
    fn is_suffered_by(self, module: &OpcodeCounts) -> bool {
        module.get(self.opcode) <= self.left
    }
}

#[derive(Clone, Default)]
pub struct Losses {
    /// Those of each of the latest boring candidates.
    failures: VecDeque<Rc<[Loss]>>,
}

impl Losses {
    pub fn record_failure(&mut self, current: &Case, candidate: &Case) {
        let before = OpcodeCounts::of(current);
        let after = OpcodeCounts::of(candidate);
        let lost = before.0.iter().filter(|&(&opcode, &had)| after.get(opcode) < had);

        self.failures.push_front(
            lost.map(|(&opcode, _)| Loss { opcode, left: after.get(opcode) }).collect(),
        );
        self.failures.truncate(MOST_FAILURES);
    }

    /// Whether the candidate is all but sure to have lost what made an earlier one boring.
    pub fn are_repeated_by(&self, current: &OpcodeCounts, candidate: &Case) -> bool {
        if self.failures.is_empty() {
            return false;
        }

        // A bug is far likelier to need one instance than many.
        let weight = |loss: Loss| (1.0 + loss.left as f32).powi(-2);
        let candidate = OpcodeCounts::of(candidate);
        let repeated =
            |loss: Loss| if loss.is_suffered_by(&candidate) { weight(loss) } else { 0.0 };
        self.greatest_share(current, weight, repeated) >= RESEMBLANCE_TO_DOUBT
    }

    /// The chance of that. Here a loss that is repeated in part counts in part, and an opcode that
    /// explains other failures counts for more.
    pub fn chance_of_repeat(&self, current: &OpcodeCounts, candidate: &OpcodeCounts) -> f32 {
        let needs_more_than = |count: u32| 1.0 / (1.0 + count as f32);
        let weight = |Loss { opcode, left }, blame: &Blame| {
            let prior = (needs_more_than(left) - needs_more_than(current.get(opcode))).max(0.0);
            prior * (1.0 + WEIGHT_OF_BLAME * blame.get(&opcode).unwrap_or(&0.0))
        };
        let blame = (0..ROUNDS_OF_BLAME)
            .fold(Blame::default(), |blame, _| self.blame(|loss| weight(loss, &blame)));

        let repeated = |loss: Loss| {
            weight(Loss { left: loss.left.max(candidate.get(loss.opcode)), ..loss }, &blame)
        };
        self.greatest_share(current, |loss| weight(loss, &blame), repeated)
    }

    /// Shares each failure out among the opcodes that it lost.
    fn blame(&self, weight: impl Fn(Loss) -> f32) -> Blame {
        let mut blame = Blame::default();
        for losses in &self.failures {
            let all = losses.iter().copied().map(&weight).sum::<f32>() + OTHER_REASONS;
            for &loss in losses.iter() {
                *blame.entry(loss.opcode).or_default() += weight(loss) / all;
            }
        }
        blame
    }

    /// How much of one failure's weight is repeated, at most.
    fn greatest_share(
        &self,
        current: &OpcodeCounts,
        weight: impl Fn(Loss) -> f32,
        repeated: impl Fn(Loss) -> f32,
    ) -> f32 {
        let share = |losses: &Rc<[Loss]>| {
            // The current module is interesting, so what it has lost too was not the reason.
            let suspects = losses.iter().copied().filter(|loss| !loss.is_suffered_by(current));
            let all: f32 = suspects.clone().map(&weight).sum();
            suspects.map(&repeated).sum::<f32>() / (all + OTHER_REASONS)
        };
        self.failures.iter().map(share).fold(0.0, f32::max)
    }
}
