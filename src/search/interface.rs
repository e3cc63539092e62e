//! What the search needs from the outside, and what it tells the outside.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reducer_passes::ir::Module;
use reducer_passes::passes::{PASSES, Pass};
use reducer_passes::policy::{Policy, Rules};
use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::case::complete::Staging;
use crate::case::passes::{CASE_PASSES, CasePass};
use crate::case::{Case, ShaderId};
use crate::error::AnyError;
use crate::reference::Referee;

/// All but the first leave the best module as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Interesting,
    Boring,
    /// Boring, and a sign that the test asks for too much; see [`Test::relax`].
    NearMiss(Clue),
    TimedOut,
    OutOfMemory,
    /// The test cannot tell, as when its device is busy.
    Skipped,
}

/// The pauses between the runs that a test gets while it cannot tell.
pub fn waits_after_skips() -> impl Iterator<Item = Duration> {
    [50, 100, 200, 400].into_iter().map(Duration::from_millis)
}

/// Means something only to the test that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clue(pub u64);

/// One run of the test.
#[derive(Debug, Default)]
pub struct Job {
    /// From 0 to the number of jobs less one. No two running tests share a slot.
    pub slot: usize,
    /// The case has yet to be accepted, unlike the input and the best case.
    pub is_for_candidate: bool,
    /// The next run in this slot is likely to be the same again.
    pub may_be_repeated: bool,
    cancelled: AtomicBool,
}

impl Job {
    pub fn in_slot(slot: usize) -> Self {
        Self { slot, ..Self::default() }
    }

    pub fn for_candidate(self, is_for_candidate: bool) -> Self {
        Self { is_for_candidate, ..self }
    }

    pub fn repeated(self, may_be_repeated: bool) -> Self {
        Self { may_be_repeated, ..self }
    }

    /// The verdict is no longer wanted and will be ignored, so the test should end soon.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

/// Decides whether a case still shows the bug. Called from one thread for each job.
pub trait Test: Sync {
    fn run(&self, case: &Case, job: &Job) -> Result<Verdict, AnyError>;

    /// Whether a run that cannot tell is worth another after a pause.
    fn may_be_busy(&self) -> bool {
        true
    }

    /// Whether the next run on this case would only repeat the verdict of a stopped run.
    fn recalls(&self, _case: &Case) -> bool {
        false
    }

    /// Called once no pass gains, with the clues of the steps so far. A test that now accepts more
    /// says why, and the search goes on. So the test is the same throughout a round, for any `jobs`.
    fn relax(&self, _clues: &[Clue]) -> Option<String> {
        None
    }
}

/// Above this many bytes, the validator takes longer than most tests. It then sees a candidate
/// only once the test has found it interesting.
const SLOW_TO_VALIDATE: usize = 256 << 10;

pub fn is_slow_to_validate(module: &Module) -> bool {
    module.byte_count() > SLOW_TO_VALIDATE
}

/// A second opinion on candidates that the built-in verifier has passed.
pub trait Validator: Sync {
    /// `None` if the module is valid, or else the reason why not.
    fn objection(&self, module: &[u8]) -> Result<Option<String>, AnyError>;
}

/// What one module of the input has to stay valid under.
#[derive(Clone, Copy, Default)]
pub struct Validity<'a> {
    /// `None` turns validation off.
    pub rules: Option<Rules>,
    pub validator: Option<&'a dyn Validator>,
    /// The validator rejects the input, so it is binding only from the first result it accepts.
    pub rejects_input: bool,
}

pub type Validities<'a> = BTreeMap<ShaderId, Validity<'a>>;

/// What the validators of these shaders have against them.
pub(super) fn first_objection(
    validities: &Validities<'_>,
    case: &Case,
    shaders: &[ShaderId],
) -> Result<Option<String>, AnyError> {
    let ask = |id| {
        let validator = validities.get(id)?.validator?;
        validator.objection(&case.shaders.get(id)?.module.to_bytes()).transpose()
    };
    shaders.iter().find_map(ask).transpose()
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// Each module gets the rules of its [`Validity`].
    pub policy: Policy,
    /// In the order of their tables.
    pub passes: Vec<&'static Pass>,
    pub case_passes: Vec<&'static CasePass>,
    /// The other modules stay as they are.
    pub only_shader: Option<ShaderId>,
    /// A candidate must link no worse than the input.
    pub keeps_linking: bool,
    /// Only edits that change no result are made, since nothing could tell a right one from a wrong one.
    pub keeps_results: bool,
    /// No edit may make a loop endless, since that would pass for the bug.
    pub keeps_loops_finite: bool,
    /// The test is not told the specialisation values, so they must stay.
    pub keeps_specialization: bool,
    /// How modules are run, by our harness or, as far as the user has said, by a test of theirs.
    pub staging: Staging,
    /// Runs each candidate, in place of the static rules of `keep_defined`.
    pub referee: Option<Arc<Referee>>,
    pub jobs: usize,
    /// Let tests finish even when their verdict is no longer needed.
    pub no_cancel: bool,
    pub step_limit: Option<u64>,
    pub time_limit: Option<Duration>,
    /// End once the best case has no more instructions than this.
    pub target_size: Option<usize>,
    pub seed: u64,
    /// A candidate is interesting if any of this many runs says so. `None` goes by the bug's rate.
    pub retries: Option<u32>,
    /// A candidate is accepted only if it is interesting this many times in a row.
    pub confirm: u32,
    /// The input did not show the bug in its first run, so its rate is worth measuring at once.
    pub has_missed_input: bool,
    /// End with an error when the validator rejects a candidate.
    pub fail_on_validation_error: bool,
}

impl Settings {
    /// Leaves only the passes with these names.
    pub fn choose_passes(&mut self, is_chosen: impl Fn(&str) -> bool) {
        self.passes.retain(|pass| is_chosen(pass.name));
        self.case_passes.retain(|pass| is_chosen(pass.name));
    }

    /// What is left of the limits after so many steps and so long.
    pub fn after(&self, steps: u64, time: Duration) -> Self {
        Self {
            step_limit: self.step_limit.map(|limit| limit.saturating_sub(steps)),
            time_limit: self.time_limit.map(|limit| limit.saturating_sub(time)),
            ..self.clone()
        }
    }
}

/// The pass with this name, on a module or on a case.
pub fn pass_named(name: &str) -> Option<&'static str> {
    let mut names =
        CASE_PASSES.iter().map(|pass| pass.name).chain(PASSES.iter().map(|pass| pass.name));
    names.find(|known| *known == name)
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            passes: PASSES.iter().collect(),
            case_passes: CASE_PASSES.iter().collect(),
            only_shader: None,
            keeps_linking: true,
            keeps_results: false,
            keeps_loops_finite: false,
            keeps_specialization: false,
            staging: Staging::default(),
            referee: None,
            jobs: 1,
            no_cancel: false,
            step_limit: None,
            time_limit: None,
            target_size: None,
            seed: 0,
            retries: None,
            confirm: 1,
            has_missed_input: false,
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
    /// The verdicts that came from a stopped run. They are not among `tests`.
    pub recalled: u64,
    pub timeouts: u64,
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
    /// A candidate was judged. `moves` is how many opportunities it held.
    Step {
        pass: &'static str,
        moves: usize,
        candidate: &'a Case,
        /// The chance of an interesting verdict that speculation went by.
        forecast: f32,
        verdict: Verdict,
    },
    /// The best case so far has changed.
    Gain {
        pass: &'static str,
        best: &'a Arc<Case>,
    },
    /// `unreliable` failed a recheck, so `best` is now this earlier, larger module.
    Flaky {
        unreliable: &'a Arc<Case>,
        best: &'a Arc<Case>,
    },
    /// The bug shows only in some runs, so a candidate now gets this many.
    Intermittent {
        rate: Sample,
        retries: u32,
    },
    /// How candidates are kept defined: by running them or, for this reason, by the static rules.
    Definedness(Result<&'a Referee, &'a str>),
    /// The test accepts more from now on, for this reason.
    Relaxed {
        reason: &'a str,
    },
    /// The test cannot tell even for a module that it has accepted; it is tried again after `wait`.
    RigBusy {
        wait: Duration,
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
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), AnyError>;
}

pub struct Unobserved;

impl Observer for Unobserved {
    fn notify(&mut self, _: Event<'_>, _: &Statistics) -> Result<(), AnyError> {
        Ok(())
    }
}

/// The better first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// No pass gains any more.
    Minimal,
    /// No pass gains any more, but the test gave no verdict on too many of the last candidates.
    Inconclusive,
    /// Chance may have stopped the passes, or the bug turned flaky so often that they were given up.
    Flaky,
    TargetSize,
    StepLimit,
    TimeLimit,
    /// The stop flag was raised.
    Stopped,
}

impl Ending {
    /// A limit or a signal ended it, so running on would gain more. A search that gave up on a
    /// flaky bug is not cut short: its verdicts would only lead it to give up again.
    pub fn is_cut_short(self) -> bool {
        matches!(self, Self::TargetSize | Self::StepLimit | Self::TimeLimit | Self::Stopped)
    }
}

/// The steps since the best module last lost an instruction, and those that got no real verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastSteps {
    pub all: u64,
    pub timed_out: u64,
    pub out_of_memory: u64,
    pub skipped: u64,
}

impl LastSteps {
    pub(super) fn count(&mut self, verdict: Verdict) {
        self.all += 1;
        self.timed_out += u64::from(verdict == Verdict::TimedOut);
        self.out_of_memory += u64::from(verdict == Verdict::OutOfMemory);
        self.skipped += u64::from(verdict == Verdict::Skipped);
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub best: Arc<Case>,
    pub ending: Ending,
    pub statistics: Statistics,
    /// The runs on `best` after it was accepted.
    pub rechecks: Sample,
    pub flaky: bool,
    pub last_steps: LastSteps,
    /// The test accepts a module without any code, so it may be ignoring its argument.
    pub accepts_empty_module: bool,
    /// It left out most moves of the kinds that kept failing.
    pub is_last_round_sampled: bool,
}
