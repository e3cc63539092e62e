//! What this search has learned about moves and passes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::KindRecord;
use super::losses::Losses;
use super::moves::{Anchor, Kind, Move, MoveId};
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
    /// The moves that seem to repeat the loss that made an earlier candidate boring.
    pub doubted: FxHashSet<MoveId>,
    pub losses: Losses,
    /// The instructions whose removal lost the bug.
    pub needed: FxHashSet<Anchor>,
    pub panicked: FxHashSet<PassIndex>,
    /// How many moves that had failed before have gained since the last failure.
    pub retries_gained: u32,
    records: FxHashMap<PassIndex, PassRecord>,
    kinds: FxHashMap<Kind, KindRecord>,
    /// The first move of each pass that failed at each anchor.
    first_choices: FxHashMap<(PassIndex, Anchor), u64>,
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
    /// `opcode` is that of the anchor.
    pub fn assess(&self, id: MoveId, opcode: Option<u32>, stated_risk: f32, scale: f32) -> Move {
        let first_choice = id.anchor.and_then(|anchor| self.first_choices.get(&(id.pass, anchor)));
        let is_second_choice = first_choice.is_some_and(|&variant| variant != id.variant);
        let kind = Kind { pass: id.pass, opcode, is_second_choice };

        let by_pass = stated_risk * self.risk_factor(id.pass) * scale;
        let risk = self.of_kind(kind).risk().map_or(by_pass, |by_kind| by_kind.max(by_pass));
        Move { id, kind, stated_risk, risk, is_removal: false }
    }

    pub fn of_kind(&self, kind: Kind) -> KindRecord {
        self.kinds.get(&kind).copied().unwrap_or_default()
    }

    pub fn start_round(&mut self) {
        self.kinds.values_mut().for_each(KindRecord::start_round);
    }

    pub fn has_hopeless_kind(&self) -> bool {
        self.kinds.iter().any(|(&kind, record)| record.is_hopeless(kind, true))
    }

    /// With a flaky test, the moves that failed may have been unlucky.
    pub fn forget_blame(&mut self) {
        self.failed.clear();
        self.needed.clear();
        self.doubted.clear();
        self.kinds.clear();
        self.first_choices.clear();
    }

    /// The factor for a pass's stated risks. While a pass succeeds, its chunks grow geometrically.
    fn risk_factor(&self, pass: PassIndex) -> f32 {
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
            self.kinds.entry(taken.kind).or_default().record_success();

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

        let MoveId { pass, anchor, variant } = culprit.id;
        if let Some(anchor) = anchor {
            self.first_choices.entry((pass, anchor)).or_insert(variant);
        }

        let of_kind = self.kinds.entry(culprit.kind).or_default();
        if self.failed.insert(culprit.id, round).is_some() {
            return of_kind.record_failed_retry();
        }

        // A kind that is known to fail says nothing of the others of its pass.
        let is_explained = of_kind.risk().is_some();
        of_kind.record_failure();
        if !is_explained {
            let record = self.records.entry(culprit.id.pass).or_default();
            record.recent_failures += 1.0;
            record.failures = record.failures * RECORD_DECAY + 1.0;
            record.expected_failures =
                record.expected_failures * RECORD_DECAY + culprit.stated_risk;
        }
    }
}
