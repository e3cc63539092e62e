//! Runs tests on threads, one to a slot.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::flakiness::Repeats;
use super::{Job, Settings, Test, Validator, Verdict, waits_after_skips};
use crate::error::AnyError;

/// Names one started job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket(u64);

/// How a module is to be judged.
#[derive(Clone, Copy)]
pub struct Order<'env> {
    pub repeats: Repeats,
    /// Has the last word on an interesting module.
    pub validator: Option<&'env dyn Validator>,
}

/// What a job has come to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum News {
    Judged(Verdict),
    /// The test finds it interesting and has left its slot, and the validator is still at work.
    Promising,
}

struct Report {
    ticket: Ticket,
    news: std::thread::Result<Result<News, AnyError>>,
    tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub runs: u64,
    pub timeouts: u64,
    pub rejected: u64,
    pub recalled: u64,
    time: Duration,
}

impl Tally {
    pub fn mean_time(&self) -> Duration {
        self.time.div_f64(self.runs.max(1) as f64)
    }

    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.timeouts += other.timeouts;
        self.rejected += other.rejected;
        self.recalled += other.recalled;
        self.time += other.time;
    }
}

pub struct Jobs<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    pub test: &'env dyn Test,
    settings: &'env Settings,
    is_taken: Vec<bool>,
    /// Each job that has yet to be judged, and whether it holds its slot.
    open: FxHashMap<Ticket, (Arc<Job>, bool)>,
    started: u64,
    sender: Sender<Report>,
    receiver: Receiver<Report>,
    /// Of all the jobs that have ended.
    pub tally: Tally,
}

impl<'scope, 'env> Jobs<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        test: &'env dyn Test,
        settings: &'env Settings,
    ) -> Self {
        let (sender, receiver) = channel();
        let (is_taken, open) = (vec![false; settings.jobs.max(1)], FxHashMap::default());
        let tally = Tally::default();
        Self { scope, test, settings, is_taken, open, started: 0, sender, receiver, tally }
    }

    pub fn free_slot(&self) -> Option<usize> {
        self.is_taken.iter().position(|&is_taken| !is_taken)
    }

    pub fn start(&mut self, slot: usize, module: Vec<u8>, order: Order<'env>) -> Ticket {
        self.started += 1;
        let (ticket, job) = (Ticket(self.started), Arc::new(Job::in_slot(slot)));
        self.is_taken[slot] = true;
        self.open.insert(ticket, (job.clone(), true));
        let test = self.test;
        let sender = self.sender.clone();
        self.scope.spawn(move || {
            // Nobody listens once the search has failed.
            let send = |news, tally| _ = sender.send(Report { ticket, news, tally });
            let mut tally = Tally::default();
            let news = catch_unwind(AssertUnwindSafe(|| {
                let verdict = judge(test, &module, &job, order.repeats, &mut tally)?;
                let is_wanted = verdict == Verdict::Interesting && !job.is_cancelled();
                let Some(validator) = order.validator.filter(|_| is_wanted) else {
                    return Ok(News::Judged(verdict));
                };
                send(Ok(Ok(News::Promising)), std::mem::take(&mut tally));
                tally.rejected = validator.objection(&module)?.is_some().into();
                Ok(News::Judged(if tally.rejected > 0 { Verdict::Boring } else { verdict }))
            }));
            send(news, tally);
        });
        ticket
    }

    /// The job's verdict is no longer needed. Its slot stays taken until it ends.
    pub fn abandon(&self, ticket: Ticket) {
        self.open
            .get(&ticket)
            .filter(|_| !self.settings.no_cancel)
            .inspect(|(job, _)| job.cancel());
    }

    pub fn cancel_all(&self) {
        self.open.values().for_each(|(job, _)| job.cancel());
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// Waits this long at most for news, and passes it on unless its job was cancelled.
    pub fn next(&mut self, patience: Duration) -> Result<Option<(Ticket, News)>, AnyError> {
        let Ok(Report { ticket, news, tally }) = self.receiver.recv_timeout(patience) else {
            return Ok(None);
        };
        self.tally.add(tally);
        let news = news.unwrap_or_else(|payload| resume_unwind(payload));
        let Some((job, holds_slot)) = self.open.remove(&ticket) else { return Ok(None) };
        self.is_taken[job.slot] &= !holds_slot;
        if matches!(news, Ok(News::Promising)) {
            self.open.insert(ticket, (job.clone(), false));
        }
        Ok(if job.is_cancelled() { None } else { Some((ticket, news?)) })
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
    module: &[u8],
    job: &Job,
    repeats: Repeats,
    tally: &mut Tally,
) -> Result<Verdict, AnyError> {
    let mut hits = 0;
    let mut misses_in_a_row = 0;
    loop {
        let verdict = run_until_it_tells(test, module, job, tally)?;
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

fn run_until_it_tells(
    test: &dyn Test,
    module: &[u8],
    job: &Job,
    tally: &mut Tally,
) -> Result<Verdict, AnyError> {
    if test.recalls(module) {
        tally.recalled += 1;
        return test.run(module, job);
    }

    let mut waits = waits_after_skips();
    loop {
        let start = Instant::now();
        tally.runs += 1;
        let verdict = test.run(module, job)?;
        tally.time += start.elapsed();
        tally.timeouts += u64::from(verdict == Verdict::TimedOut);

        match waits.next() {
            Some(wait) if verdict == Verdict::Skipped && !job.is_cancelled() => {
                std::thread::sleep(wait)
            }
            _ => return Ok(verdict),
        }
    }
}
