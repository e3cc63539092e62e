//! What the verdicts so far have taught, in terms that outlive a snapshot.

use std::hash::{DefaultHasher, Hash, Hasher};

use reducer_passes::edit::renumber;
use reducer_passes::ir::{Module, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::workshop::PassIndex;

/// Names an opportunity from one snapshot to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub pass: PassIndex,
    pub anchor: Tag,
    pub variant: u64,
}

/// An opportunity that is part of a candidate.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub key: Key,
    /// What its pass said. The risks of the moves in a candidate add up.
    pub stated_risk: f32,
    /// The same, corrected by how the pass has fared in this run.
    pub risk: f32,
    /// If this fails, the bug needs the anchor.
    pub is_removal: bool,
}

pub fn total_risk(moves: &[Move]) -> f32 {
    moves.iter().map(|taken| f64::from(taken.risk)).sum::<f64>() as f32
}

/// The chance that these moves together keep the bug. Over a whole reduction, candidates fail
/// about twice as readily as their risks say.
pub fn chance_of(moves: &[Move]) -> f32 {
    (-2.0 * total_risk(moves)).exp()
}

#[derive(Clone, Default)]
pub struct Memory {
    /// The opportunities that lost the bug, and the round in which each last did.
    pub failed: FxHashMap<Key, u32>,
    /// The opportunities that gave no candidate worth a test.
    pub refused: FxHashSet<Key>,
    /// The instructions whose removal lost the bug.
    pub needed: FxHashSet<Tag>,
    pub panicked: FxHashSet<PassIndex>,
    /// How many moves that had failed before have gained since the last failure.
    pub retries_gained: u32,
    records: FxHashMap<PassIndex, Record>,
}

/// How many of a pass's moves failed, and how many it said would.
#[derive(Clone, Copy, Default)]
struct Record {
    failures: f32,
    expected: f32,
    /// Its failures, less one for every few of its moves that gained since.
    debt: f32,
}

const MOST_DEBT: f32 = 6.0;

impl Memory {
    /// The factor for a pass's stated risks. While a pass succeeds, its chunks grow geometrically.
    pub fn correction(&self, pass: PassIndex) -> f32 {
        let record = self.records.get(&pass).copied().unwrap_or_default();
        // A pass that is said to be safe soon loses that name when it fails.
        let prior = if record.failures > record.expected { 0.5 } else { 1.0 };
        (prior + record.failures) / (prior + record.expected)
    }

    pub fn is_out_of_luck(&self, pass: PassIndex) -> bool {
        self.records.get(&pass).is_some_and(|record| record.debt >= MOST_DEBT)
    }

    pub fn put_out_of_luck(&mut self, pass: PassIndex) {
        self.records.entry(pass).or_default().debt += MOST_DEBT;
    }

    pub fn record_success(&mut self, moves: &[Move]) {
        for taken in moves {
            self.retries_gained += u32::from(self.failed.contains_key(&taken.key));
            let record = self.records.entry(taken.key.pass).or_default();
            record.expected += taken.stated_risk;
            record.debt = (record.debt - 0.25).max(0.0);
        }
    }

    pub fn record_failure(&mut self, culprit: Move, round: u32) {
        /// Lets a long run of early successes fade.
        const DECAY: f32 = 0.8;
        self.retries_gained = 0;
        self.needed.extend(culprit.is_removal.then_some(culprit.key.anchor));
        if self.failed.insert(culprit.key, round).is_none() {
            let record = self.records.entry(culprit.key.pass).or_default();
            record.debt += 1.0;
            record.failures = record.failures * DECAY + 1.0;
            record.expected = record.expected * DECAY + culprit.stated_risk;
        }
    }
}

/// Identifies a candidate in [`Verdicts`].
#[derive(Clone, Copy)]
pub struct Digest {
    exact: u64,
    /// The same for modules that differ only in their ids.
    shape: u64,
}

impl Digest {
    pub fn of(module: &Module) -> Self {
        Self { exact: hash(module), shape: !hash(&renumber::densely(module)) }
    }

    /// For a candidate whose ids are the very thing being tested.
    pub fn without_shape(self) -> Self {
        Self { shape: self.exact, ..self }
    }
}

fn hash(module: &Module) -> u64 {
    let mut hasher = DefaultHasher::new();
    (module.version().0, module.header().bound, module.words()).hash(&mut hasher);
    hasher.finish()
}

/// The candidates that need no test, since they have had one.
#[derive(Clone, Default)]
pub struct Verdicts {
    boring: FxHashSet<u64>,
    interesting: FxHashSet<u64>,
}

impl Verdicts {
    pub fn get(&self, digest: Digest) -> Option<bool> {
        let is_boring = self.boring.contains(&digest.exact) || self.boring.contains(&digest.shape);
        self.interesting.contains(&digest.exact).then_some(true).or(is_boring.then_some(false))
    }

    pub fn insert(&mut self, digest: Digest, is_interesting: bool) {
        if is_interesting {
            self.interesting.insert(digest.exact);
        } else {
            self.boring.extend([digest.exact, digest.shape]);
        }
    }

    pub fn forget_interesting(&mut self) {
        self.interesting.clear();
    }
}
