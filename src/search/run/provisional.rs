//! Gains on a large module that the validator has not seen. It takes longer than the test, and a
//! later gain that it accepts makes its word on the earlier ones needless.

use std::time::{Duration, Instant};

use super::history::History;
use crate::search::choose::Planner;

/// A run that is stopped keeps only what has been validated.
const LONGEST_UNSAVED: Duration = Duration::from_secs(10);

pub struct Provisional {
    /// The way back, should the latest gain be invalid. The clock has no say in where it leads.
    pub planner: Planner,
    pub history: History,
    /// Up to a later gain that has been validated, so as to be saved.
    pub saved: Option<History>,
    /// Of the latest gain.
    pub pass: &'static str,
    unsaved_since: Option<Instant>,
}

impl Provisional {
    pub fn new(planner: Planner, history: History, pass: &'static str) -> Self {
        Self { planner, history, saved: None, pass, unsaved_since: Some(Instant::now()) }
    }

    pub fn add_gain(&mut self, pass: &'static str) {
        self.pass = pass;
        self.unsaved_since.get_or_insert_with(Instant::now);
    }

    /// Says so once, until there is another gain.
    pub fn should_be_saved(&mut self) -> bool {
        self.unsaved_since.take_if(|since| since.elapsed() >= LONGEST_UNSAVED).is_some()
    }
}
