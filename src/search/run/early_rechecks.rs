//! The rechecks of the likely result, in slots that the last candidates leave free.
//!
//! A recheck also shows that the rig was up for the boring verdicts before it. So it starts after
//! every candidate on the way to the result, and a hit counts only if no such verdict follows it.

use std::sync::Arc;

use super::jobs::{JobId, JobUpdate};
use crate::case::Case;
use crate::search::interface::Verdict;

/// How often any result is rechecked.
pub const FINAL_RUNS: u32 = 2;

pub struct EarlyRechecks {
    pub case: Arc<Case>,
    pub running: Vec<JobId>,
    pub verdicts: Vec<Verdict>,
    /// A validator objects to the case, so it will be no result.
    is_rejected: bool,
}

impl EarlyRechecks {
    pub fn of(case: Arc<Case>) -> Self {
        Self { case, running: Vec::new(), verdicts: Vec::new(), is_rejected: false }
    }

    pub fn is_of(&self, case: &Arc<Case>) -> bool {
        Arc::ptr_eq(&self.case, case)
    }

    pub fn needs_another(&self) -> bool {
        !self.is_rejected && self.running.len() + self.verdicts.len() < FINAL_RUNS as usize
    }

    /// Takes the update of any job.
    pub fn note(&mut self, id: JobId, update: &JobUpdate) {
        let is_ours = self.running.extract_if(.., |running| *running == id).count() > 0;
        match *update {
            JobUpdate::Judged(verdict) if is_ours => self.verdicts.push(verdict),
            JobUpdate::Rejected(_) if is_ours => self.is_rejected = true,
            JobUpdate::Judged(verdict) if verdict != Verdict::Interesting => {
                self.verdicts.retain(|&verdict| verdict != Verdict::Interesting)
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use reducer_passes::ir::Module;

    #[test]
    fn a_later_boring_verdict_voids_a_hit_and_never_a_miss() {
        let module = Module::parse(include_bytes!("../../../examples/particles.spv")).unwrap();
        let mut early = EarlyRechecks::of(Case::of_module(module).into());
        early.running = vec![JobId(1), JobId(2)];
        early.note(JobId(1), &JobUpdate::Judged(Verdict::Interesting));
        early.note(JobId(2), &JobUpdate::Judged(Verdict::Boring));
        early.note(JobId(3), &JobUpdate::Judged(Verdict::Interesting));
        assert_eq!(early.verdicts, [Verdict::Interesting, Verdict::Boring]);
        assert!(!early.needs_another());

        early.note(JobId(4), &JobUpdate::Judged(Verdict::TimedOut));
        assert_eq!(early.verdicts, [Verdict::Boring]);
        assert!(early.needs_another());
    }
}
