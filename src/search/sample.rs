//! How often a bug shows, and how many runs a verdict then needs.

/// The chance of taking a good candidate for a boring one that the search aims for.
const WANTED_MISS_CHANCE: f64 = 0.03;

/// Enough for a bug that shows in one run of twenty.
const MOST_RETRIES: u32 = 70;

/// Some runs of the test on one module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// The runs that showed the bug.
    pub hits: u32,
    pub runs: u32,
}

impl Sample {
    pub fn misses(self) -> u32 {
        self.runs - self.hits
    }

    pub fn plus(self, other: Self) -> Self {
        Self { hits: self.hits + other.hits, runs: self.runs + other.runs }
    }

    /// How many runs a candidate needs before it can be called boring.
    pub fn retries_needed(self) -> u32 {
        if self.misses() == 0 {
            return 1;
        }

        // Too few retries cost more than too many, so the rate is taken on the low side.
        let rate = f64::from(self.hits) / f64::from(self.runs + self.misses().isqrt());
        let retries = WANTED_MISS_CHANCE.ln() / (1.0 - rate.max(0.001)).ln();
        (retries.ceil() as u32).clamp(2, MOST_RETRIES)
    }
}

/// When to stop sampling: at this many hits, or once that is out of reach within this many runs.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub hits: u32,
    pub within: u32,
}

impl Goal {
    pub fn every(runs: u32) -> Self {
        Self { hits: runs, within: runs }
    }

    pub fn is_met_by(self, sample: Sample) -> bool {
        sample.hits >= self.hits
    }

    pub fn is_settled_by(self, sample: Sample) -> bool {
        self.is_met_by(sample) || sample.misses() > self.within - self.hits
    }
}

/// The runs that make up one verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeats {
    /// The bug has this many runs to show.
    pub retries: u32,
    /// It has to do so this many times.
    pub confirm: u32,
}

impl Repeats {
    pub const ONCE: Self = Self { retries: 1, confirm: 1 };

    /// The chance that a candidate which is as flaky as the sample is taken for boring.
    pub fn miss_chance(self, sample: Sample) -> f64 {
        let miss = f64::from(sample.misses()) / f64::from(sample.runs.max(1));
        let shows = 1.0 - miss.powf(self.retries.into());
        1.0 - shows.powf(self.confirm.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_bug_gets_more_retries_up_to_a_limit() {
        let retries = |hits, runs| Sample { hits, runs }.retries_needed();
        assert_eq!([retries(8, 8), retries(20, 21), retries(30, 100)], [1, 2, 11]);
        assert_eq!([retries(2, 200), retries(0, 200)], [MOST_RETRIES; 2]);
    }

    #[test]
    fn confirming_makes_misses_likelier_and_retrying_rarer() {
        let half = Sample { hits: 5, runs: 10 };
        assert_eq!(Repeats { retries: 3, confirm: 1 }.miss_chance(half), 0.125);
        assert_eq!(Repeats { retries: 1, confirm: 2 }.miss_chance(half), 0.75);
    }
}
