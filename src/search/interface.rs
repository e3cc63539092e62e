//! What the search needs from the outside, and what it tells the outside.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reducer_passes::ir::Module;
use reducer_passes::policy::Policy;

/// A failure outside the search, such as a full disk. It ends the reduction.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Interesting,
    Boring,
    /// Counts as boring.
    TimedOut,
}

/// One run of the test.
#[derive(Debug, Default)]
pub struct Job {
    /// From 0 to the number of jobs less one. No two running tests share a slot.
    pub slot: usize,
    cancelled: AtomicBool,
}

impl Job {
    pub fn in_slot(slot: usize) -> Self {
        Self { slot, cancelled: AtomicBool::new(false) }
    }

    /// The verdict is no longer wanted and will be ignored, so the test should end soon.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

/// Decides whether a module still shows the bug. Called from one thread for each job.
pub trait Test: Sync {
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure>;

    /// A costlier, stricter run, which the search spends only on its rechecks.
    fn recheck(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        self.run(module, job)
    }
}

/// Above this many bytes, the validator takes longer than most tests. It then sees a candidate
/// only once the test has found it interesting.
pub const SLOW_TO_VALIDATE: usize = 256 << 10;

/// A second opinion on candidates that the built-in verifier has passed.
pub trait Validator: Sync {
    /// `None` if the module is valid, or else the reason why not.
    fn objection(&self, module: &[u8]) -> Result<Option<String>, Failure>;
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub policy: Policy,
    /// The names of the passes to run; `None` for all.
    pub passes: Option<Vec<String>>,
    pub jobs: usize,
    /// Let tests finish even when their verdict is no longer needed.
    pub no_cancel: bool,
    pub step_limit: Option<u64>,
    pub time_limit: Option<Duration>,
    pub seed: u64,
    /// A candidate is interesting if any of this many runs says so.
    pub retries: u32,
    /// A candidate is accepted only if it is interesting this many times in a row.
    pub confirm: u32,
    /// Run the test again on the best module now and then, to notice a flaky test.
    pub recheck: bool,
    /// The validator rejects the input, so it is binding only from the first result it accepts.
    pub validator_rejects_input: bool,
    /// End with an error when the validator rejects a candidate.
    pub fail_on_validation_error: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            passes: None,
            jobs: 1,
            no_cancel: false,
            step_limit: None,
            time_limit: None,
            seed: 0,
            retries: 1,
            confirm: 1,
            recheck: true,
            validator_rejects_input: false,
            fail_on_validation_error: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Candidates whose verdict was used. The same for any number of jobs.
    pub steps: u64,
    /// Every run of the test that the search started: retries, rechecks and speculation too.
    pub tests: u64,
    pub timeouts: u64,
    /// Candidates that passed the built-in verifier but not the validator.
    pub rejected_by_validator: u64,
    pub passes: Vec<PassStatistics>,
}

/// A candidate that mixes passes counts for the one that took the greatest risk in it.
#[derive(Clone, Debug)]
pub struct PassStatistics {
    pub name: &'static str,
    pub tests: u64,
    pub gains: u64,
    pub instructions_removed: u64,
}

#[derive(Debug)]
pub enum Event<'a> {
    /// A candidate was judged. `edits` is how many opportunities it held.
    Step {
        pass: &'static str,
        edits: usize,
        candidate: &'a Module,
        verdict: Verdict,
    },
    /// The best module so far has changed.
    Gain {
        pass: &'static str,
        best: &'a Module,
    },
    /// `unreliable` failed a recheck, so `best` is now this earlier, larger module.
    Flaky {
        unreliable: &'a Module,
        best: &'a Module,
    },
    /// The input itself has stopped being interesting; it is tried again after `wait`.
    RigBroken {
        wait: Duration,
    },
    /// The input is interesting again; the verdicts since the last good check are forgotten.
    RigRecovered,
    /// The validator, which rejected the input, accepts the best module and is now binding.
    ValidatorRequired,
    ValidatorRejected {
        pass: &'static str,
        reason: &'a str,
    },
    /// The search goes on without this pass.
    PassPanicked {
        pass: &'static str,
        message: &'a str,
    },
}

/// Called on the thread that runs the search. An error ends the reduction.
pub trait Observer {
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), Failure>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No pass gains any more.
    Minimal,
    StepLimit,
    TimeLimit,
    /// The stop flag was raised.
    Stopped,
}

#[derive(Debug)]
pub struct Outcome {
    pub best: Module,
    pub ending: Ending,
    pub statistics: Statistics,
    /// How often `best` was interesting when it was rechecked, and out of how many runs.
    pub reproduced: (u32, u32),
    pub flaky: bool,
    /// The test accepts a module without any code, so it may be ignoring its argument.
    pub accepts_empty_module: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("{0}")]
    Outside(#[from] Failure),
    #[error("the input itself is no longer interesting: the device or the test rig seems broken")]
    RigBroken,
    #[error("pass {pass} made a candidate that the validator rejects: {reason}")]
    InvalidCandidate { pass: &'static str, reason: String },
    #[error("there is no pass named '{0}'")]
    UnknownPass(String),
    #[error("the module has no function with id {0}")]
    UnknownFunction(u32),
}
