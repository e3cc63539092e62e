//! Runs on a case that has been accepted, or is about to be.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Driver, POLL};
use crate::case::Case;
use crate::search::context::Halt;
use crate::search::interface::Verdict;
use crate::search::run::early_rechecks::EarlyRechecks;
use crate::search::run::jobs::{JobRequest, JobUpdate};
use crate::search::sample::{Goal, Repeats, Sample};

impl Driver<'_, '_> {
    /// Runs the test on a module until the goal is settled; `None` if it cannot tell. This is no step.
    pub fn sample(&mut self, case: &Arc<Case>, goal: Goal) -> Result<Option<Sample>, Halt> {
        self.is_replaying = self.jobs.test.recalls(case);

        let EarlyRechecks { mut running, verdicts, .. } = self.take_early_rechecks(case);
        let mut sample = verdicts.into_iter().try_fold(Sample::default(), with_verdict);
        while let Some(so_far) = sample.filter(|&so_far| !goal.is_settled_by(so_far)) {
            let is_needed = so_far.hits + (running.len() as u32) < goal.hits;
            if let Some(slot) = self.jobs.free_slot().filter(|_| is_needed) {
                let may_be_repeated = goal.hits > 1;
                let request = JobRequest { may_be_repeated, ..JobRequest::recheck(case.clone()) };
                running.push(self.jobs.start(slot, request));
                continue;
            }

            let update = if self.is_replaying { self.collect(POLL)? } else { self.work()? };
            if let Some((id, update)) = update.filter(|(id, _)| running.contains(id)) {
                running.retain(|&other| other != id);
                if let JobUpdate::Judged(verdict) = update {
                    sample = with_verdict(so_far, verdict);
                }
            }
        }

        running.into_iter().for_each(|id| self.jobs.abandon(id));
        Ok(sample)
    }

    /// Waits before the next run on this module, unless that was had long ago.
    pub fn pause(&mut self, time: Duration, next: &Case) -> Result<(), Halt> {
        if self.jobs.test.recalls(next) {
            return Ok(());
        }

        let start = Instant::now();
        while start.elapsed() < time {
            self.collect(POLL)?;
        }
        Ok(())
    }

    /// Returns whether a job has started.
    pub(super) fn recheck_early(&mut self, slot: usize, result: &Arc<Case>) -> bool {
        // The referee sees no recheck, and a flaky bug's verdicts take many runs.
        if self.settings.referee.is_some() || self.repeats != Repeats::ONCE {
            return false;
        }

        let mut early = self.take_early_rechecks(result);
        let is_needed = early.needs_another();
        if is_needed {
            let is_accepted = Arc::ptr_eq(result, self.history.latest());
            let shaders = Vec::from_iter(result.shaders.keys().copied());
            let validation = (!is_accepted).then(|| self.jobs.validate(result.clone(), shaders));
            let request = JobRequest { validation, ..JobRequest::recheck(result.clone()) };
            early.running.push(self.jobs.start(slot, request));
        }
        self.early_rechecks = Some(early);
        is_needed
    }

    /// Those of any other case are abandoned.
    fn take_early_rechecks(&mut self, case: &Arc<Case>) -> EarlyRechecks {
        let early = self.early_rechecks.take_if(|early| early.is_of(case));
        self.drop_early_rechecks();
        early.unwrap_or_else(|| EarlyRechecks::of(case.clone()))
    }

    pub(super) fn drop_early_rechecks(&mut self) {
        let running = self.early_rechecks.take().into_iter().flat_map(|early| early.running);
        running.for_each(|id| self.jobs.abandon(id));
    }
}

/// `None` if the test cannot tell.
fn with_verdict(so_far: Sample, verdict: Verdict) -> Option<Sample> {
    let run = Sample { hits: (verdict == Verdict::Interesting).into(), runs: 1 };
    (verdict != Verdict::Skipped).then(|| so_far.plus(run))
}
