//! Runs tests on threads, one to a slot.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use super::{Failure, Job, Settings, Test, Validator, Verdict};

/// Names one started job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket(u64);

/// How a module is to be judged.
#[derive(Clone, Copy)]
pub struct Order<'env> {
    /// It must be interesting this many times in a row.
    pub confirm: u32,
    pub is_recheck: bool,
    /// Has the last word on an interesting module.
    pub validator: Option<&'env dyn Validator>,
}

struct Report {
    slot: usize,
    verdict: std::thread::Result<Result<Verdict, Failure>>,
    tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub runs: u64,
    pub timeouts: u64,
    pub rejected: u64,
    pub time: Duration,
}

pub struct Jobs<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    test: &'env dyn Test,
    settings: &'env Settings,
    slots: Vec<Option<(Ticket, Arc<Job>)>>,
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
        let slots = vec![None; settings.jobs.max(1)];
        Self { scope, test, settings, slots, started: 0, sender, receiver, tally: Tally::default() }
    }

    pub fn free_slot(&self) -> Option<usize> {
        self.slots.iter().position(Option::is_none)
    }

    pub fn start(&mut self, slot: usize, module: Vec<u8>, order: Order<'env>) -> Ticket {
        self.started += 1;
        let (ticket, job) = (Ticket(self.started), Arc::new(Job::in_slot(slot)));
        self.slots[slot] = Some((ticket, job.clone()));
        let (test, retries, sender) = (self.test, self.settings.retries, self.sender.clone());
        self.scope.spawn(move || {
            let mut tally = Tally::default();
            let verdict = catch_unwind(AssertUnwindSafe(|| {
                judge(test, &module, &job, order, retries, &mut tally)
            }));
            // Nobody listens once the search has failed.
            _ = sender.send(Report { slot, verdict, tally });
        });
        ticket
    }

    /// The job's verdict is no longer needed. Its slot stays taken until it ends.
    pub fn abandon(&self, ticket: Ticket) {
        let running = self.slots.iter().flatten().find(|(held, _)| *held == ticket);
        running.filter(|_| !self.settings.no_cancel).inspect(|(_, job)| job.cancel());
    }

    pub fn cancel_all(&self) {
        self.slots.iter().flatten().for_each(|(_, job)| job.cancel());
    }

    pub fn is_idle(&self) -> bool {
        self.slots.iter().all(Option::is_none)
    }

    /// Waits this long at most for a job to end, and gives its verdict unless it was cancelled.
    pub fn next(&mut self, patience: Duration) -> Result<Option<(Ticket, Verdict)>, Failure> {
        let Ok(report) = self.receiver.recv_timeout(patience) else { return Ok(None) };
        self.tally.runs += report.tally.runs;
        self.tally.timeouts += report.tally.timeouts;
        self.tally.rejected += report.tally.rejected;
        self.tally.time += report.tally.time;
        let ended = self.slots[report.slot].take().filter(|(_, job)| !job.is_cancelled());
        let verdict = report.verdict.unwrap_or_else(|payload| resume_unwind(payload));
        ended.map(|(ticket, _)| Ok((ticket, verdict?))).transpose()
    }
}

impl Drop for Jobs<'_, '_> {
    fn drop(&mut self) {
        self.cancel_all();
    }
}

fn judge(
    test: &dyn Test,
    module: &[u8],
    job: &Job,
    order: Order<'_>,
    retries: u32,
    tally: &mut Tally,
) -> Result<Verdict, Failure> {
    let (mut confirmed, mut misses) = (0, 0);
    loop {
        let start = Instant::now();
        tally.runs += 1;
        let verdict =
            if order.is_recheck { test.recheck(module, job) } else { test.run(module, job) }?;
        tally.time += start.elapsed();
        tally.timeouts += u64::from(verdict == Verdict::TimedOut);
        (confirmed, misses) = match verdict {
            Verdict::Interesting => (confirmed + 1, 0),
            Verdict::Boring | Verdict::TimedOut => (confirmed, misses + 1),
        };
        if confirmed >= order.confirm.max(1) || misses >= retries.max(1) || job.is_cancelled() {
            let validator = order.validator.filter(|_| misses == 0 && !job.is_cancelled());
            let objection = validator.map(|validator| validator.objection(module)).transpose()?;
            tally.rejected = objection.flatten().is_some().into();
            return Ok(if tally.rejected > 0 { Verdict::Boring } else { verdict });
        }
    }
}
