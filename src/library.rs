//! The public interface: a reduction in process, with a closure as the test.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use reducer_passes::ir::Module;
use reducer_passes::verify;

use crate::case::{Case, ShaderId};
use crate::error::{AnyError, SearchError};
use crate::search::{self, Ending, Event, Job, Settings, Statistics, Validity, pass_named};

/// The settings of a reduction. One reducer can reduce any number of modules.
///
/// Candidates stay valid under the strictest rules that the input passes, as far as the built-in
/// verifier can tell. No file, process or signal handler is involved.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reducer {
    settings: Settings,
    cancel: Arc<AtomicBool>,
    unknown_pass: Option<String>,
}

/// What a test says of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It shows the bug.
    Interesting,
    /// It does not.
    NotInteresting,
    /// The module is not accepted, and may be asked about again later.
    CannotTell,
}

/// How far a reduction has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The smallest interesting module so far.
    pub module: &'a [u8],
    /// How many instructions `module` has.
    pub instructions: usize,
    /// How often the test has been called.
    pub tests: u64,
}

/// The smallest interesting module that was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    /// A SPIR-V binary, in the input's byte order.
    pub module: Vec<u8>,
    /// How many instructions `module` has.
    pub instructions: usize,
    /// How often the test was called.
    pub tests: u64,
    /// A limit or the target size ended the search, so more may be removable.
    pub reached_limit: bool,
    /// The flag of [`Reducer::cancel_on`] ended the search.
    pub cancelled: bool,
    /// The test could not tell for some of the last candidates, so more may be removable.
    pub inconclusive: bool,
    /// The test gave both answers for one module, so `module` may show the bug only sometimes, and
    /// more may be removable.
    pub flaky: bool,
}

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a well-framed SPIR-V binary. The text gives the cause and word offset.
    #[error("{0}")]
    Malformed(String),
    /// The test returned `false` for the input.
    #[error("the input is not interesting")]
    NotInteresting,
    /// The test returned [`Verdict::CannotTell`] for the input.
    #[error("the test cannot tell whether the input is interesting")]
    CannotTell,
    /// No pass has this name; `spv-reduce --list-passes` shows them all.
    #[error("there is no pass named {0}")]
    UnknownPass(String),
    /// The search could not go on, as when the test stops accepting the input itself.
    #[error("{0}")]
    Aborted(String),
}

impl Reducer {
    /// One job, no limits, and seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls the test from up to this many threads at once. The result is the same for any number.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.settings.jobs = jobs.max(1);
        self
    }

    /// Stops after testing this many candidates.
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.settings.step_limit = Some(steps);
        self
    }

    /// Stops after this long. A running test is not interrupted.
    pub fn time_limit(mut self, time: Duration) -> Self {
        self.settings.time_limit = Some(time);
        self
    }

    /// Stops once the result has at most this many instructions.
    pub fn target_size(mut self, instructions: usize) -> Self {
        self.settings.target_size = Some(instructions);
        self
    }

    /// Stops once the flag is set, from any thread, and gives the best module so far. A running test
    /// is not interrupted.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancel = flag;
        self
    }

    /// Runs no passes but these, by the names that `spv-reduce --list-passes` shows.
    pub fn passes(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with_passes(names, true)
    }

    /// Runs none of these passes.
    pub fn skip_passes(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with_passes(names, false)
    }

    fn with_passes(
        mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        are_kept: bool,
    ) -> Self {
        let mut known = Vec::new();
        for name in names {
            match pass_named(name.as_ref()) {
                Some(name) => known.push(name),
                None => self.unknown_pass = Some(name.as_ref().into()),
            }
        }
        self.settings.choose_passes(|name| known.contains(&name) == are_kept);
        self
    }

    /// The same input, settings and seed give the same result.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Adds no undefined behaviour, for a test that compares outputs.
    pub fn keep_defined(mut self, keep: bool) -> Self {
        self.settings.policy.keep_defined = keep;
        self
    }

    /// Keeps entry points, inputs, outputs, resources and push constants as they are.
    pub fn keep_interface(mut self, keep: bool) -> Self {
        self.settings.policy.keep_interface = keep;
        self
    }

    /// Shrinks a SPIR-V binary for as long as `is_interesting` returns `true` for it.
    ///
    /// The first call gets `module` itself, and has to return `true`: a flaky test should retry there.
    ///
    /// # Errors
    ///
    /// If `module` is not SPIR-V or not interesting; see [`Error`].
    pub fn reduce(
        &self,
        module: &[u8],
        is_interesting: impl Fn(&[u8]) -> bool + Sync,
    ) -> Result<Reduced, Error> {
        let test = |module: &[u8]| match is_interesting(module) {
            true => Verdict::Interesting,
            false => Verdict::NotInteresting,
        };
        self.reduce_with(module, test, |_| {})
    }

    /// The same, with a test that may be unable to tell. `on_progress` is called on this thread,
    /// after each candidate's verdict and after each gain.
    ///
    /// # Errors
    ///
    /// As for [`reduce`](Self::reduce).
    pub fn reduce_with(
        &self,
        module: &[u8],
        test: impl Fn(&[u8]) -> Verdict + Sync,
        on_progress: impl FnMut(Progress<'_>),
    ) -> Result<Reduced, Error> {
        if let Some(name) = &self.unknown_pass {
            return Err(Error::UnknownPass(name.clone()));
        }
        let input = Module::parse(module).map_err(|error| Error::Malformed(error.to_string()))?;
        match test(module) {
            Verdict::Interesting => {}
            Verdict::NotInteresting => return Err(Error::NotInteresting),
            Verdict::CannotTell => return Err(Error::CannotTell),
        }

        let rules = Some(verify::strictest_rules(&input));
        let validities = [(ShaderId::default(), Validity { rules, ..Validity::default() })].into();
        let mut caller =
            Caller { on_progress, module: module.into(), instructions: input.instruction_count() };
        let input = Case::of_module(input).into();

        let outcome = search::reduce(
            input,
            &self.settings,
            &Closure(test),
            &validities,
            &mut caller,
            &self.cancel,
        )
        .map_err(|error| Error::Aborted(error.to_string()))?;
        let cancelled = outcome.ending == Ending::Stopped;
        Ok(Reduced {
            module: bytes_of(&outcome.best),
            instructions: outcome.best.instruction_count(),
            tests: outcome.statistics.tests + 1,
            reached_limit: outcome.ending.is_cut_short() && !cancelled,
            cancelled,
            inconclusive: outcome.ending == Ending::Inconclusive,
            flaky: outcome.flaky,
        })
    }
}

fn bytes_of(case: &Case) -> Vec<u8> {
    case.lone_module().expect("a lone module stays one").to_bytes()
}

struct Closure<F>(F);

impl<F: Fn(&[u8]) -> Verdict + Sync> search::Test for Closure<F> {
    fn run(&self, case: &Case, _: &Job) -> Result<search::Verdict, AnyError> {
        Ok(match self.0(&bytes_of(case)) {
            Verdict::Interesting => search::Verdict::Interesting,
            Verdict::NotInteresting => search::Verdict::Boring,
            Verdict::CannotTell => search::Verdict::Skipped,
        })
    }

    /// A closure that has something to wait for can wait itself.
    fn may_be_busy(&self) -> bool {
        false
    }
}

struct Caller<F> {
    on_progress: F,
    module: Vec<u8>,
    instructions: usize,
}

impl<F: FnMut(Progress<'_>)> search::Observer for Caller<F> {
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), AnyError> {
        match event {
            // The caller is better placed to decide whether to wait for a broken rig.
            Event::RigBroken { .. } => return Err(SearchError::RigBroken.into()),
            Event::Gain { best, .. } | Event::Flaky { best, .. } => {
                (self.module, self.instructions) = (bytes_of(best), best.instruction_count());
            }
            Event::Step { .. } => {}
            _ => return Ok(()),
        }

        let tests = statistics.tests + 1;
        (self.on_progress)(Progress {
            module: &self.module,
            instructions: self.instructions,
            tests,
        });
        Ok(())
    }
}
