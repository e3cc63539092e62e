//! Guesses a verdict, by a logistic model. That guides speculation, and has no say in the result.

use super::losses::{Losses, OpcodeCounts};
use super::proposal::Proposal;
use crate::case::Case;
use crate::search::tuning::{
    FORECAST_BIAS, FORECAST_BISECTING, FORECAST_MOVES, FORECAST_NOVELTY, FORECAST_PRIOR,
    FORECAST_VANISHED,
};

/// The chance that the proposal is interesting.
pub fn forecast(current: &Case, proposal: &Proposal, losses: &Losses, is_bisecting: bool) -> f32 {
    let (before, after) = (OpcodeCounts::of(current), OpcodeCounts::of(&proposal.candidate.case));
    let prior = proposal.chance.clamp(0.003, 0.997);
    // Never 0, since the earlier failure may have had another reason.
    let novelty = 1.02 - losses.chance_of_repeat(&before, &after);

    let log_odds = FORECAST_BIAS
        + FORECAST_PRIOR * (prior / (1.0 - prior)).ln()
        + FORECAST_NOVELTY * novelty.ln()
        + FORECAST_MOVES * (proposal.moves.len() as f32).ln()
        - FORECAST_VANISHED * (before.missing_from(&after) as f32).ln_1p()
        - FORECAST_BISECTING * f32::from(is_bisecting);
    1.0 / (1.0 + (-log_odds).exp())
}
