//! Earlier best cases, to go back to when a later one proves unreliable.

use std::sync::Arc;

use crate::case::Case;
use crate::search::sample::Sample;

const CAPACITY: usize = 24;

/// The input, the latest gains, and ever fewer of the older ones.
#[derive(Clone)]
pub struct History {
    input: Arc<Case>,
    /// Each with its number among all gains.
    gains: Vec<(u64, Arc<Case>)>,
    /// The runs on the latest case since it became that.
    rechecks: Sample,
}

impl History {
    pub fn new(input: Arc<Case>) -> Self {
        Self { input, gains: Vec::new(), rechecks: Sample::default() }
    }

    pub fn input(&self) -> &Arc<Case> {
        &self.input
    }

    pub fn latest(&self) -> &Arc<Case> {
        self.gains.last().map_or(&self.input, |(_, case)| case)
    }

    pub fn is_at_input(&self) -> bool {
        self.gains.is_empty()
    }

    pub fn rechecks(&self) -> Sample {
        self.rechecks
    }

    pub fn add_rechecks(&mut self, sample: Sample) {
        self.rechecks = self.rechecks.plus(sample);
    }

    pub fn forget_rechecks(&mut self) {
        self.rechecks = Sample::default();
    }

    pub fn push(&mut self, case: Arc<Case>) {
        self.forget_rechecks();
        let now = self.gains.last().map_or(0, |(number, _)| number + 1);
        self.gains.push((now, case));
        if self.gains.len() > CAPACITY {
            // Drop the one whose neighbours are closest for its age, so that gaps grow with age.
            // The shift keeps the fraction of that quotient.
            let number = |index: usize| self.gains[index].0;
            let gap = |&at: &usize| ((number(at + 1) - number(at - 1)) << 16) / (now - number(at));
            let index = (1..CAPACITY).min_by_key(gap).unwrap_or_default();
            self.gains.remove(index);
        }
    }

    /// The gain this many steps before the latest, if one is kept.
    pub fn before_latest(&self, steps: usize) -> Option<&Arc<Case>> {
        self.gains.iter().rev().nth(steps).map(|(_, case)| case)
    }

    pub fn drop_latest(&mut self, count: usize) {
        self.forget_rechecks();
        self.gains.truncate(self.gains.len().saturating_sub(count));
    }
}
