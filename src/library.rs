//! The public interface: a reduction in process, with a closure as the test.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use reducer_passes::ir::Module;
use reducer_passes::verify;

use crate::case::{Case, ShaderId};
use crate::error::{AnyError, SearchError};
use crate::search::{self, Event, Job, Settings, Statistics, Validity, Verdict};

/// The settings of a reduction. One reducer can reduce any number of modules.
///
/// Candidates stay valid under the strictest rules that the input passes, as far as the built-in
/// verifier can tell. No file, process or signal handler is involved.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reducer {
    settings: Settings,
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
    /// The step limit or the time limit ended the search, so more may be removable.
    pub reached_limit: bool,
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
        let input = Module::parse(module).map_err(|error| Error::Malformed(error.to_string()))?;
        if !is_interesting(module) {
            return Err(Error::NotInteresting);
        }
        let rules = Some(verify::strictest_rules(&input));
        let validities = [(ShaderId::default(), Validity { rules, ..Validity::default() })].into();
        let input = Case::of_module(input).into();
        let test = Closure(is_interesting);
        let never = AtomicBool::new(false);
        let outcome =
            search::reduce(input, &self.settings, &test, &validities, &mut Impatient, &never)
                .map_err(|error| Error::Aborted(error.to_string()))?;
        Ok(Reduced {
            module: bytes_of(&outcome.best),
            instructions: outcome.best.instruction_count(),
            tests: outcome.statistics.tests + 1,
            reached_limit: outcome.ending.is_cut_short(),
            flaky: outcome.flaky,
        })
    }
}

fn bytes_of(case: &Case) -> Vec<u8> {
    case.lone_module().expect("a lone module stays one").to_bytes()
}

struct Closure<F>(F);

impl<F: Fn(&[u8]) -> bool + Sync> search::Test for Closure<F> {
    fn run(&self, case: &Case, _: &Job) -> Result<Verdict, AnyError> {
        Ok(if self.0(&bytes_of(case)) { Verdict::Interesting } else { Verdict::Boring })
    }
}

/// Does not wait for a broken rig, since the caller is better placed to decide that.
struct Impatient;

impl search::Observer for Impatient {
    fn notify(&mut self, event: Event<'_>, _: &Statistics) -> Result<(), AnyError> {
        match event {
            Event::RigBroken { .. } => Err(SearchError::RigBroken.into()),
            _ => Ok(()),
        }
    }
}
