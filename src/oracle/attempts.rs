//! How often the input is tried before it is called not interesting.

use std::time::{Duration, Instant};

use super::command::CommandTemplate;
use super::runner::{CANNOT_TELL, Runner};
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::search::{Job, waits_after_skips};
use crate::sys::process::{End, Finished};

/// Without `--retries`. A bug that shows in three runs of ten escapes this many once in a thousand.
const MOST_MISSES: u32 = 20;
/// A test that is simply wrong should not keep its user waiting.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Attempts {
    retries: Option<u32>,
    start: Instant,
    skips: usize,
    /// The pauses that a command which cannot tell is given.
    waits: Vec<Duration>,
    pub misses: u32,
}

impl Attempts {
    pub fn new(retries: Option<u32>) -> Self {
        Self {
            retries,
            start: Instant::now(),
            skips: 0,
            waits: waits_after_skips().collect(),
            misses: 0,
        }
    }

    /// Waits longer for a busy device, since giving up ends the whole run.
    pub fn patient(mut self) -> Self {
        self.waits.extend([1, 2, 4].map(Duration::from_secs));
        self
    }

    /// The runs so far, with one that ended the trying.
    pub fn runs(&self) -> u64 {
        u64::from(self.misses) + self.skips as u64 + 1
    }

    /// Whether to ask again, after a pause, because the command could not tell.
    pub fn waits_out(&mut self, run: &Finished) -> bool {
        let wait = self.waits.get(self.skips).copied().filter(|_| run.end == CANNOT_TELL);
        self.skips += usize::from(wait.is_some());
        wait.map(std::thread::sleep).is_some()
    }

    /// Whether to try again after a run that did not show the bug.
    pub fn allow_another(&mut self, run: &Finished) -> bool {
        if self.waits_out(run) {
            return true;
        }

        self.misses += 1;
        let may_be_chance =
            !matches!(run.end, End::Exited(125..=127) | End::TimedOut | End::OutOfMemory);
        match self.retries {
            Some(retries) => self.misses < retries && run.end != CANNOT_TELL,
            None => may_be_chance && self.misses < MOST_MISSES && self.start.elapsed() < PATIENCE,
        }
    }
}

/// The first run that gives an answer, or the last that is allowed.
pub fn run_until_it_tells(
    command: &CommandTemplate,
    runner: &Runner,
    subject: &TestFiles<'_>,
    job: &Job,
) -> Result<Finished, AnyError> {
    let mut attempts = Attempts::new(Some(1));
    loop {
        let run = runner.run(command, subject, job)?;
        if !attempts.waits_out(&run) {
            return Ok(run);
        }
    }
}
