//! Guesses a verdict from the opcodes that a candidate loses. That guides speculation, and puts off
//! the moves that are all but sure to fail.
//!
//! Most bugs need a few instances of a few opcodes. Each boring candidate fell below such a number
//! for one of the opcodes that it lost, and later gains rule out more and more of them.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::case::Case;
use crate::search::tuning::{
    FORECAST_BIAS, FORECAST_PRIOR, FORECAST_RESEMBLANCE, FORECAST_RESEMBLANCE_SQUARED,
    RESEMBLANCE_TO_DOUBT,
};

const MOST_FAILURES: usize = 64;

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
}

/// A boring candidate had fewer of an opcode than the module that it was made from.
#[derive(Clone, Copy)]
struct Loss {
    opcode: u32,
    left: u32,
}

impl Loss {
    /// A bug is far likelier to need one instance than many.
    fn weight(self) -> f32 {
        (1.0 + self.left as f32).powi(-2)
    }

    fn is_suffered_by(self, module: &OpcodeCounts) -> bool {
        module.get(self.opcode) <= self.left
    }
}

#[derive(Clone, Default)]
pub struct Forecast {
    /// The losses of each of the latest boring candidates.
    failures: VecDeque<Rc<[Loss]>>,
}

impl Forecast {
    pub fn record_failure(&mut self, current: &Case, candidate: &Case) {
        let before = OpcodeCounts::of(current);
        let after = OpcodeCounts::of(candidate);
        let lost = before.0.iter().filter(|&(&opcode, &had)| after.get(opcode) < had);

        self.failures.push_front(
            lost.map(|(&opcode, _)| Loss { opcode, left: after.get(opcode) }).collect(),
        );
        self.failures.truncate(MOST_FAILURES);
    }

    /// Corrects a chance that was derived from risks alone.
    pub fn chance(&self, current: &Case, candidate: &Case, prior: f32) -> f32 {
        let prior = prior.clamp(0.03, 0.97);
        let resemblance = self.resemblance(&OpcodeCounts::of(current), candidate);

        let log_odds = FORECAST_BIAS + FORECAST_PRIOR * (prior / (1.0 - prior)).ln()
            - FORECAST_RESEMBLANCE * resemblance
            - FORECAST_RESEMBLANCE_SQUARED * resemblance * resemblance;
        1.0 / (1.0 + (-log_odds).exp())
    }

    pub fn repeats_a_loss(&self, current: &OpcodeCounts, candidate: &Case) -> bool {
        !self.failures.is_empty() && self.resemblance(current, candidate) >= RESEMBLANCE_TO_DOUBT
    }

    /// From 0 to 1, how surely the candidate repeats the loss that made an earlier one boring.
    fn resemblance(&self, current: &OpcodeCounts, candidate: &Case) -> f32 {
        /// For the chance that no loss of an opcode was the reason.
        const OTHER_REASONS: f32 = 0.02;

        let candidate = OpcodeCounts::of(candidate);
        let share_repeated = |losses: &Rc<[Loss]>| {
            // The current module is interesting, so what it has lost too was not the reason.
            let suspects = losses.iter().filter(|loss| !loss.is_suffered_by(current));
            let repeated = suspects.clone().filter(|loss| loss.is_suffered_by(&candidate));
            let all: f32 = suspects.map(|loss| loss.weight()).sum();
            repeated.map(|loss| loss.weight()).sum::<f32>() / (all + OTHER_REASONS)
        };
        self.failures.iter().map(share_repeated).fold(0.0, f32::max)
    }
}
