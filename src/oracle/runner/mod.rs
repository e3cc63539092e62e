//! Hands a candidate, as files, to a command.

mod ahead;

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ahead::Ahead;
pub use ahead::STANDBY_FLAG;

use super::command::CommandTemplate;
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::formats::Format;
use crate::search::{Job, Verdict};
use crate::sync::lock;
use crate::sys::files::with_suffix;
use crate::sys::process::{self, End, Finished, Limits, Supervision};
use crate::sys::programs::{self, TEMPORARY_FOLDER_VARIABLES};
use crate::sys::scratch::Scratch;

/// As for `git bisect run`.
pub const CANNOT_TELL: End = End::Exited(125);

#[derive(Clone, Debug, Default)]
pub struct Runner {
    pub limits: Limits,
    pub wants_backtraces: bool,
    /// So our harness is started ahead for inputs too.
    pub has_many_inputs: bool,
    /// No derived timeout is shorter.
    pub least_timeout: Duration,
    /// Nor is one for the runs on an input.
    pub least_first_timeout: Duration,
    is_timeout_provisional: bool,
    /// How many tests may have to queue for one device.
    jobs: usize,
    kept: Option<Arc<KeptCandidates>>,
    /// Gets the output of the next run, and of no other.
    echo: Arc<Mutex<Option<SyncSender<Vec<u8>>>>>,
    /// The programs and libraries that the runs have loaded, while that is being noted.
    loaded: Option<Arc<Mutex<BTreeSet<String>>>>,
    ahead: Arc<Mutex<Ahead>>,
}

#[derive(Debug)]
struct KeptCandidates {
    prefix: PathBuf,
    count: AtomicU64,
}

impl KeptCandidates {
    fn path(&self, number: u64, format: Format) -> PathBuf {
        with_suffix(&self.prefix, &format!("{number:04}.{}", format.extension()))
    }
}

impl Runner {
    pub fn new(limits: Limits, jobs: usize) -> Self {
        Self { limits, jobs, ..Self::default() }
    }

    /// Candidates stay on disk, as `PREFIX0000.spv` and so on, or after those of a stopped run.
    pub fn keep_candidates(&mut self, prefix: &Path, after_earlier: Option<Format>) {
        let kept = KeptCandidates { prefix: prefix.into(), count: 0.into() };
        let is_taken =
            |&number: &u64| after_earlier.is_some_and(|format| kept.path(number, format).exists());
        kept.count.store((0..).take_while(is_taken).count() as u64, Ordering::Relaxed);
        self.kept = Some(Arc::new(kept));
    }

    pub fn echo_next_run(&self, echo: Option<SyncSender<Vec<u8>>>) {
        *lock(&self.echo) = echo;
    }

    /// For the runs on an input, unless the user has chosen a timeout. Candidates still get their own.
    pub fn limit_first_runs(&mut self, time: Duration) {
        self.is_timeout_provisional = self.limits.time.is_none();
        self.limits.time.get_or_insert(time.max(self.least_first_timeout));
    }

    pub fn note_loading(&mut self, is_noted: bool) {
        self.loaded = is_noted.then(Arc::default);
    }

    pub fn loaded(&self) -> BTreeSet<String> {
        let loaded = self.loaded.as_ref().map(|loaded| lock(loaded));
        loaded.as_deref().cloned().unwrap_or_default()
    }

    /// With a timeout that suits this run, unless there is one already.
    pub fn timed_after(&self, run: &Finished) -> Self {
        // The constant covers a busy machine.
        let seconds = 5.0 + 10.0 * run.elapsed.as_secs_f64() * self.jobs as f64;
        let mut timed = self.clone();
        if std::mem::take(&mut timed.is_timeout_provisional) {
            timed.limits.time = None;
        }
        timed
            .limits
            .time
            .get_or_insert(Duration::from_secs(seconds.ceil() as u64).max(self.least_timeout));
        timed
    }

    /// Each run gets a fresh copy of the candidate, so whatever it does to the file is harmless.
    pub fn run(
        &self,
        command: &CommandTemplate,
        subject: &TestFiles<'_>,
        job: &Job,
    ) -> Result<Finished, AnyError> {
        let for_case = command.for_case(subject.case, job);
        let harness = match command {
            CommandTemplate::Harness(harness) if self.may_start_ahead(harness) => harness,
            _ => return self.run_plainly(&for_case, subject, job),
        };

        // Rechecks run as the user will run the result.
        if !job.is_for_candidate && !self.has_many_inputs {
            return self.run_afresh(&for_case, subject, job);
        }

        let scratch = Scratch::new()?;
        let paths = self.write(subject, &scratch)?;
        match self.run_on_standby(harness, &for_case.words(&paths), job)? {
            Some(run) => Ok(run),
            None => self.run_on(&for_case, &paths, &scratch, job),
        }
    }

    fn run_plainly(
        &self,
        command: &CommandTemplate,
        subject: &TestFiles<'_>,
        job: &Job,
    ) -> Result<Finished, AnyError> {
        let scratch = Scratch::new()?;
        self.run_on(command, &self.write(subject, &scratch)?, &scratch, job)
    }

    /// Puts the candidate where a command can read it for as long as `scratch` lasts.
    pub fn write(
        &self,
        subject: &TestFiles<'_>,
        scratch: &Scratch,
    ) -> Result<Vec<PathBuf>, AnyError> {
        let kept = self
            .kept
            .as_ref()
            .map(|kept| kept.path(kept.count.fetch_add(1, Ordering::Relaxed), subject.format));

        let mut paths = Vec::new();
        for file in &subject.files {
            let path = match (&kept, subject.own_name(file)) {
                (Some(path), None) => path.clone(),
                (Some(path), Some(name)) => {
                    with_suffix(&path.with_extension(""), &format!("-{name}"))
                }
                (None, None) => {
                    scratch.path().join("candidate").with_extension(subject.format.extension())
                }
                (None, Some(name)) => scratch.subfolder("candidate")?.join(name),
            };
            file.create(&path)?;
            paths.push(path);
        }
        Ok(paths)
    }

    pub fn run_on(
        &self,
        command: &CommandTemplate,
        files: &[PathBuf],
        scratch: &Scratch,
        job: &Job,
    ) -> Result<Finished, AnyError> {
        let mut command = command.command(files);
        self.log_loading(&mut command, scratch)?;
        let run = self.run_in(command, scratch, self.limits, job)?;
        self.take_note_of_loading(scratch)?;
        Ok(run)
    }

    fn log_loading(&self, command: &mut Command, scratch: &Scratch) -> Result<(), AnyError> {
        if self.loaded.is_some() {
            programs::log_loading(command, &scratch.subfolder("loaded")?);
        }
        Ok(())
    }

    fn take_note_of_loading(&self, scratch: &Scratch) -> Result<(), AnyError> {
        if let Some(loaded) = &self.loaded {
            lock(loaded).extend(programs::take_loaded(&scratch.subfolder("loaded")?));
        }
        Ok(())
    }

    /// Runs any program as a test is run: with a private `TMPDIR`, and its slot in `SPV_REDUCE_JOB`.
    pub fn run_in(
        &self,
        mut command: Command,
        scratch: &Scratch,
        limits: Limits,
        job: &Job,
    ) -> Result<Finished, AnyError> {
        self.set_environment(&mut command, scratch, job)?;
        self.supervised(limits, job, |supervision| process::run(command, supervision))
    }

    fn set_environment(
        &self,
        command: &mut Command,
        scratch: &Scratch,
        job: &Job,
    ) -> Result<(), AnyError> {
        let temporary = scratch.subfolder("tmp")?;
        command
            .envs(TEMPORARY_FOLDER_VARIABLES.iter().map(|name| (name, &temporary)))
            .env("SPV_REDUCE_JOB", job.slot.to_string());
        // A cached shader is not compiled again, which would hide the bug. Older Mesa reads the second.
        let cache_switches = ["MESA_SHADER_CACHE_DISABLE", "MESA_GLSL_CACHE_DISABLE"];
        if cache_switches.iter().all(|name| env::var_os(name).is_none()) {
            command.env(cache_switches[0], "true");
        }

        // A panic in a shared helper is known only by its callers.
        if self.wants_backtraces && env::var_os("RUST_BACKTRACE").is_none() {
            command.env("RUST_BACKTRACE", "1");
        }
        Ok(())
    }

    fn supervised<T>(
        &self,
        limits: Limits,
        job: &Job,
        run: impl FnOnce(Supervision<'_>) -> T,
    ) -> T {
        let listener = lock(&self.echo).take();
        // A test that floods its output must not be slowed by being shown.
        let echo = |bytes: &[u8]| listener.iter().for_each(|to| drop(to.try_send(bytes.to_vec())));
        let is_cancelled = || job.is_cancelled();
        run(Supervision { limits, is_cancelled: &is_cancelled, echo: &echo, is_guarded: true })
    }
}

/// What a run that did not show the bug says about its candidate.
pub fn verdict_without_bug(end: End) -> Verdict {
    match end {
        End::TimedOut => Verdict::TimedOut,
        End::OutOfMemory => Verdict::OutOfMemory,
        CANNOT_TELL => Verdict::Skipped,
        _ => Verdict::Boring,
    }
}

/// The verdict of a command that exits 0 for a good candidate.
pub fn verdict_by_status(end: End) -> Verdict {
    if end == End::Exited(0) { Verdict::Interesting } else { verdict_without_bug(end) }
}
