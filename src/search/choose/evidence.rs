//! What this search has learned about moves and passes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::moves::{Anchor, Move, MoveId};
use crate::search::context::PassIndex;
use crate::search::tuning::{
    FAILURES_TO_BACK_OFF, PRIOR_WEIGHT, RECORD_DECAY, REFUTED_PRIOR_WEIGHT, SUCCESS_CREDIT,
};

#[derive(Clone, Default)]
pub struct Evidence {
    /// The moves that lost the bug, and the round in which each last did.
    pub failed: FxHashMap<MoveId, u32>,
    /// The moves that gave no candidate worth a test: an invalid one, or one that is no simpler.
    pub refused: FxHashSet<MoveId>,
    /// The instructions whose removal lost the bug.
    pub needed: FxHashSet<Anchor>,
    pub panicked: FxHashSet<PassIndex>,
    /// How many moves that had failed before have gained since the last failure.
    pub retries_gained: u32,
    records: FxHashMap<PassIndex, PassRecord>,
}

#[derive(Clone, Copy, Default)]
struct PassRecord {
    failures: f32,
    /// How many failures its stated risks predicted.
    expected_failures: f32,
    /// Its failures, less some credit for each of its moves that has gained since.
    recent_failures: f32,
}

impl Evidence {
    /// The factor for a pass's stated risks. While a pass succeeds, its chunks grow geometrically.
    pub fn risk_factor(&self, pass: PassIndex) -> f32 {
        let record = self.records.get(&pass).copied().unwrap_or_default();
        let is_refuted = record.failures > record.expected_failures;
        let prior = if is_refuted { REFUTED_PRIOR_WEIGHT } else { PRIOR_WEIGHT };
        (prior + record.failures) / (prior + record.expected_failures)
    }

    pub fn is_backed_off(&self, pass: PassIndex) -> bool {
        self.records.get(&pass).is_some_and(|record| record.recent_failures >= FAILURES_TO_BACK_OFF)
    }

    pub fn back_off(&mut self, pass: PassIndex) {
        self.records.entry(pass).or_default().recent_failures += FAILURES_TO_BACK_OFF;
    }

    pub fn record_success(&mut self, moves: &[Move]) {
        for taken in moves {
            self.retries_gained += u32::from(self.failed.contains_key(&taken.id));

            let record = self.records.entry(taken.id.pass).or_default();
            record.expected_failures += taken.stated_risk;
            record.recent_failures = (record.recent_failures - SUCCESS_CREDIT).max(0.0);
        }
    }

    pub fn record_failure(&mut self, culprit: Move, round: u32) {
        self.retries_gained = 0;
        if culprit.is_removal {
            self.needed.extend(culprit.id.anchor);
        }

        let is_first_failure = self.failed.insert(culprit.id, round).is_none();
        if is_first_failure {
            let record = self.records.entry(culprit.id.pass).or_default();
            record.recent_failures += 1.0;
            record.failures = record.failures * RECORD_DECAY + 1.0;
            record.expected_failures =
                record.expected_failures * RECORD_DECAY + culprit.stated_risk;
        }
    }
}
