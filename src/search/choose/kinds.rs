//! How each kind of move has fared. Once a kind has failed a few times, that outweighs what its
//! pass says of it.

use super::moves::Kind;
use crate::search::tuning::{
    FAILURES_TO_KNOW_A_KIND, MEAN_GAP_RATIO, OPEN_GAP_SHARE, RETRIES_TO_GIVE_UP, RISK_TO_BACK_OFF,
    SECOND_CHOICES_TO_GIVE_UP, WEIGHT_OF_LATEST_GAP,
};

/// Keeps the risk of a kind that never succeeds finite.
const LEAST_GAP: f32 = 0.2;

#[derive(Clone, Copy, Default)]
pub struct KindRecord {
    failures: u32,
    /// The logarithm of one more than the successes between two failures, the latest weighing most.
    log_gap: f32,
    successes_since_failure: u32,
    failures_since_success: u32,
    failed_retries_since_success: u32,
}

impl KindRecord {
    /// Going by this run alone, if that says enough.
    pub fn risk(self) -> Option<f32> {
        let usual_gap = self.log_gap.exp_m1() * MEAN_GAP_RATIO;
        let gap = usual_gap.max(self.successes_since_failure as f32 * OPEN_GAP_SHARE);

        (self.failures >= FAILURES_TO_KNOW_A_KIND).then(|| (1.0 / (gap + LEAST_GAP)).ln_1p())
    }

    pub fn keeps_failing(self) -> bool {
        self.risk().is_some_and(|risk| risk >= RISK_TO_BACK_OFF)
    }

    /// Whether a move of this kind, which is this record's, is no longer worth a test.
    pub fn is_hopeless(self, kind: Kind, is_retry: bool) -> bool {
        let keeps_failing = is_retry && self.failed_retries_since_success >= RETRIES_TO_GIVE_UP
            || kind.is_second_choice && self.failures_since_success >= SECOND_CHOICES_TO_GIVE_UP;

        // The moves on a case are few, and not alike.
        keeps_failing && kind.opcode.is_some()
    }

    pub fn start_round(&mut self) {
        self.failed_retries_since_success = 0;
    }

    pub fn record_success(&mut self) {
        self.successes_since_failure += 1;
        (self.failures_since_success, self.failed_retries_since_success) = (0, 0);
    }

    pub fn record_failure(&mut self) {
        let log_gap = (std::mem::take(&mut self.successes_since_failure) as f32).ln_1p();
        self.failures += 1;
        self.failures_since_success += 1;

        let weight = (1.0 / self.failures as f32).max(WEIGHT_OF_LATEST_GAP);
        self.log_gap += weight * (log_gap - self.log_gap);
    }

    pub fn record_failed_retry(&mut self) {
        self.failed_retries_since_success += 1;
    }
}
