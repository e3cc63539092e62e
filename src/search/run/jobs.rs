//! Runs tests on threads, one to a slot.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::validation_queue::{Validation, ValidationQueue};
use crate::case::{Case, ShaderId};
use crate::error::AnyError;
use crate::search::context::Context;
use crate::search::interface::{
    Job, Settings, Test, Validities, Verdict, first_objection, waits_after_skips,
};
use crate::search::sample::Repeats;

/// Names one started job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JobId(pub(super) u64);

/// A case, and how it is to be judged.
pub struct JobRequest {
    pub case: Arc<Case>,
    pub is_candidate: bool,
    pub may_be_repeated: bool,
    pub repeats: Repeats,
    /// The test waits for this.
    pub validation: Option<Validation>,
    /// Their validators have the last word on an interesting case.
    pub to_validate_later: Vec<ShaderId>,
}

impl JobRequest {
    /// One run on a case that has been accepted.
    pub fn recheck(case: Arc<Case>) -> Self {
        Self {
            case,
            is_candidate: false,
            may_be_repeated: false,
            repeats: Repeats::ONCE,
            validation: None,
            to_validate_later: Vec::new(),
        }
    }
}

/// What a job has come to.
#[derive(Clone)]
pub enum JobUpdate {
    Judged(Verdict),
    /// A validator objects, for this reason, and the test has not been run.
    Rejected(String),
    /// The test finds it interesting and has left its slot, and the validator is still at work.
    Validating,
}

struct JobMessage {
    id: JobId,
    update: std::thread::Result<Result<JobUpdate, AnyError>>,
    counts: RunCounts,
}

#[derive(Clone, Copy, Default)]
pub struct RunCounts {
    pub runs: u64,
    pub timeouts: u64,
    pub recalled: u64,
    time: Duration,
}

impl RunCounts {
    pub fn mean_time(&self) -> Duration {
        self.time.div_f64(self.runs.max(1) as f64)
    }

    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.timeouts += other.timeouts;
        self.recalled += other.recalled;
        self.time += other.time;
    }
}

/// A job that has yet to be judged.
struct OpenJob {
    job: Arc<Job>,
    start: Arc<Start>,
    holds_slot: bool,
}

/// A job may wait long for its validator.
#[derive(Default)]
struct Start {
    /// A test that has yet to begin is not run, even with `--no-cancel`.
    is_unwanted: AtomicBool,
    has_begun: AtomicBool,
}

pub struct Jobs<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    pub test: &'env dyn Test,
    settings: &'env Settings,
    validities: &'env Validities<'env>,
    pub cores: usize,
    validations: ValidationQueue,
    is_slot_taken: Vec<bool>,
    open: FxHashMap<JobId, OpenJob>,
    started: u64,
    sender: Sender<JobMessage>,
    receiver: Receiver<JobMessage>,
    /// Of all the jobs that have ended.
    pub counts: RunCounts,
}

impl<'scope, 'env> Jobs<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        test: &'env dyn Test,
        context: &'env Context<'env>,
    ) -> Self {
        let settings = context.settings;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (sender, receiver) = channel();
        Self {
            scope,
            test,
            settings,
            validities: context.validities,
            cores,
            validations: ValidationQueue::new(cores),
            is_slot_taken: vec![false; settings.jobs.max(1)],
            open: FxHashMap::default(),
            started: 0,
            sender,
            receiver,
            counts: RunCounts::default(),
        }
    }

    pub fn free_slot(&self) -> Option<usize> {
        self.is_slot_taken.iter().position(|&is_taken| !is_taken)
    }

    pub fn validate(&mut self, case: Arc<Case>, shaders: Vec<ShaderId>) -> Validation {
        let validities = self.validities;
        self.validations.push(self.scope, move || first_objection(validities, &case, &shaders))
    }

    pub fn start(&mut self, slot: usize, request: JobRequest) -> JobId {
        self.started += 1;
        let id = JobId(self.started);
        let job = Job::in_slot(slot).for_candidate(request.is_candidate);
        let job = Arc::new(job.repeated(request.may_be_repeated));
        self.is_slot_taken[slot] = true;
        let start = Arc::<Start>::default();
        self.open.insert(id, OpenJob { job: job.clone(), start: start.clone(), holds_slot: true });

        let test = self.test;
        let validities = self.validities;
        let JobRequest { case, repeats, validation, to_validate_later, .. } = request;
        let sender = self.sender.clone();
        self.scope.spawn(move || {
            // Nobody listens once the search has failed.
            let send = |update, counts| _ = sender.send(JobMessage { id, update, counts });
            let mut counts = RunCounts::default();

            let update = catch_unwind(AssertUnwindSafe(|| {
                let is_wanted = || !start.is_unwanted.load(Ordering::Relaxed);
                let objection =
                    validation.map_or(Ok(None), |one| one.objection_while(is_wanted))?;
                if !is_wanted() {
                    job.cancel();
                    return Ok(JobUpdate::Judged(Verdict::Skipped));
                } else if let Some(reason) = objection {
                    return Ok(JobUpdate::Rejected(reason));
                }

                start.has_begun.store(true, Ordering::Relaxed);
                let verdict = judge(test, &case, &job, repeats, &mut counts)?;
                if verdict != Verdict::Interesting || !is_wanted() || to_validate_later.is_empty() {
                    return Ok(JobUpdate::Judged(verdict));
                }

                send(Ok(Ok(JobUpdate::Validating)), std::mem::take(&mut counts));
                let is_valid = first_objection(validities, &case, &to_validate_later)?.is_none();
                Ok(JobUpdate::Judged(if is_valid { verdict } else { Verdict::Boring }))
            }));
            send(update, counts);
        });
        id
    }

    /// The job's verdict is no longer needed. Its slot stays taken until it ends.
    pub fn abandon(&self, id: JobId) {
        let Some(open) = self.open.get(&id) else { return };
        open.start.is_unwanted.store(true, Ordering::Relaxed);
        if !self.settings.no_cancel {
            open.job.cancel();
        }
    }

    pub fn cancel_all(&self) {
        for open in self.open.values() {
            open.start.is_unwanted.store(true, Ordering::Relaxed);
            open.job.cancel();
        }
    }

    pub fn awaits_validator(&self, id: JobId) -> bool {
        self.open.get(&id).is_some_and(|open| !open.start.has_begun.load(Ordering::Relaxed))
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// Waits this long at most for an update. There is none for a job that was cancelled.
    pub fn next(&mut self, mut patience: Duration) -> Result<Option<(JobId, JobUpdate)>, AnyError> {
        while let Ok(message) = self.receiver.recv_timeout(std::mem::take(&mut patience)) {
            if let Some(update) = self.receive(message)? {
                return Ok(Some(update));
            }
        }
        Ok(None)
    }

    fn receive(&mut self, message: JobMessage) -> Result<Option<(JobId, JobUpdate)>, AnyError> {
        let JobMessage { id, update, counts } = message;
        self.counts.add(counts);
        let update = update.unwrap_or_else(|payload| resume_unwind(payload));

        let Some(OpenJob { job, start, holds_slot }) = self.open.remove(&id) else {
            return Ok(None);
        };
        if holds_slot {
            self.is_slot_taken[job.slot] = false;
        }
        if matches!(update, Ok(JobUpdate::Validating)) {
            self.open.insert(id, OpenJob { job: job.clone(), start, holds_slot: false });
        }
        Ok(if job.is_cancelled() { None } else { Some((id, update?)) })
    }
}

impl Drop for Jobs<'_, '_> {
    fn drop(&mut self) {
        self.cancel_all();
    }
}

/// Runs the test as often as one verdict takes.
fn judge(
    test: &dyn Test,
    case: &Case,
    job: &Job,
    repeats: Repeats,
    counts: &mut RunCounts,
) -> Result<Verdict, AnyError> {
    let mut hits = 0;
    let mut misses_in_a_row = 0;
    loop {
        let verdict = run_through_skips(test, case, job, counts)?;
        match verdict {
            Verdict::Skipped => return Ok(verdict),
            Verdict::Interesting => {
                hits += 1;
                misses_in_a_row = 0;
            }
            _ => misses_in_a_row += 1,
        }
        if hits >= repeats.confirm || misses_in_a_row >= repeats.retries || job.is_cancelled() {
            return Ok(verdict);
        }
    }
}

fn run_through_skips(
    test: &dyn Test,
    case: &Case,
    job: &Job,
    counts: &mut RunCounts,
) -> Result<Verdict, AnyError> {
    let mut waits = waits_after_skips().filter(|_| test.may_be_busy());
    loop {
        let wait = waits.next();
        if test.recalls(case) {
            counts.recalled += 1;
            match test.run(case, job)? {
                Verdict::Skipped if wait.is_some() => continue,
                verdict => return Ok(verdict),
            }
        }

        let start = Instant::now();
        counts.runs += 1;
        let verdict = test.run(case, job)?;
        counts.time += start.elapsed();
        counts.timeouts += u64::from(verdict == Verdict::TimedOut);

        match wait {
            Some(wait) if verdict == Verdict::Skipped && !job.is_cancelled() => {
                std::thread::sleep(wait)
            }
            _ => return Ok(verdict),
        }
    }
}
