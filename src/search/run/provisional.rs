//! Gains on a large module that the validator has not seen. It takes longer than the test, and a
//! later gain that it accepts makes its word on the earlier ones needless.

use std::time::{Duration, Instant};

use super::history::History;
use crate::search::choose::Planner;

/// A run that is stopped keeps only what has been validated.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The way back to the last best module that is known to be valid.
pub struct Provisional {
    pub planner: Planner,
    pub history: History,
    /// Of the latest gain.
    pub pass: &'static str,
    since: Instant,
}

impl Provisional {
    pub fn new(planner: Planner, history: History, pass: &'static str) -> Self {
        Self { planner, history, pass, since: Instant::now() }
    }

    pub fn is_due(&self) -> bool {
        self.since.elapsed() >= LONGEST_WAIT
    }
}
