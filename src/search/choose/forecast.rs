//! Guesses verdicts. That guides speculation, and has no say in the result.
//!
//! Two logistic models compete. One goes by the risks. The other takes the bug to need some
//! instances of some opcodes, and is far better where that is so, and worse elsewhere. Each counts
//! by how well it has foretold this run.

use super::losses::{Losses, OpcodeCounts};
use super::proposal::Proposal;
use crate::case::Case;
use crate::search::tuning::{
    BY_OPCODES_BIAS, BY_OPCODES_NOVELTY, BY_OPCODES_PRIOR, BY_RISKS_BIAS, BY_RISKS_MOVES,
    BY_RISKS_PRIOR, FORECAST_BISECTING, FORECAST_VANISHED,
};

/// In log-odds. A model that is further ahead could not be overtaken in time.
const LARGEST_LEAD: f32 = 4.0;

/// The chance that a proposal is interesting, by each model.
#[derive(Clone, Copy)]
pub struct Guesses {
    by_risks: f32,
    by_opcodes: f32,
}

impl Guesses {
    pub fn new(current: &Case, proposal: &Proposal, losses: &Losses, is_bisecting: bool) -> Self {
        let before = OpcodeCounts::of(current);
        let after = OpcodeCounts::of(&proposal.candidate.case);
        let prior = proposal.chance.clamp(0.003, 0.997);
        let prior = (prior / (1.0 - prior)).ln();
        let moves = (proposal.moves.len() as f32).ln();
        // Never 0, since the earlier failure may have had another reason.
        let novelty = (1.02 - losses.chance_of_repeat(&before, &after)).ln();

        let danger = FORECAST_VANISHED * (before.missing_from(&after) as f32).ln_1p()
            + FORECAST_BISECTING * f32::from(is_bisecting);
        let by_risks = BY_RISKS_BIAS + BY_RISKS_PRIOR * prior + BY_RISKS_MOVES * moves;
        let by_opcodes = BY_OPCODES_BIAS + BY_OPCODES_PRIOR * prior + BY_OPCODES_NOVELTY * novelty;
        Self { by_risks: logistic(by_risks - danger), by_opcodes: logistic(by_opcodes - danger) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Forecaster {
    /// The log-odds that the bug is one of opcodes.
    lead_of_opcodes: f32,
}

impl Forecaster {
    pub fn chance(self, guesses: Guesses) -> f32 {
        let weight = logistic(self.lead_of_opcodes);
        weight * guesses.by_opcodes + (1.0 - weight) * guesses.by_risks
    }

    pub fn learn(&mut self, guesses: Guesses, is_interesting: bool) {
        let fit = |chance: f32| if is_interesting { chance } else { 1.0 - chance };
        let evidence = (fit(guesses.by_opcodes) / fit(guesses.by_risks)).ln();
        self.lead_of_opcodes = (self.lead_of_opcodes + evidence).clamp(-LARGEST_LEAD, LARGEST_LEAD);
    }
}

/// Never quite 0 or 1.
fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds.clamp(-8.0, 8.0)).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_that_has_been_right_of_late_has_the_say() {
        let guesses = Guesses { by_risks: 0.8, by_opcodes: 0.1 };
        let mut forecaster = Forecaster::default();
        assert!((forecaster.chance(guesses) - 0.45).abs() < 1e-6);

        (0..100).for_each(|_| forecaster.learn(guesses, false));
        assert!(forecaster.chance(guesses) < 0.12);
        (0..4).for_each(|_| forecaster.learn(guesses, true));
        assert!(forecaster.chance(guesses) > 0.78);
    }
}
