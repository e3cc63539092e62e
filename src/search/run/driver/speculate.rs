//! Grows the tree of candidates, and gives the likeliest of them the free slots.

use std::time::{Duration, Instant};

use super::{Driver, POLL};
use crate::search::choose::Planner;
use crate::search::context::Halt;
use crate::search::run::jobs::{JobId, JobRequest, JobUpdate};
use crate::search::run::speculation::{Branch, Frontier, Speculation, State};
use crate::search::tuning::{
    QUICK_TEST_RATIO, SLOW_TEST_RATIO, WORTH_A_JOB, WORTH_PREPARING_ALONE,
    WORTH_PREPARING_AMONG_JOBS, WORTH_PREPARING_WHILE_IDLE,
};

impl Driver<'_, '_> {
    pub(super) fn new_node(&mut self, planner: Planner) -> Result<Box<Speculation>, Halt> {
        let start = Instant::now();
        let node = Speculation::plan(planner, self.context, &mut self.jobs);
        self.planning_time = start.elapsed();
        node
    }

    /// Does one piece of speculation, or else waits a moment. Returns any update.
    pub(super) fn work(&mut self) -> Result<Option<(JobId, JobUpdate)>, Halt> {
        // A guess that takes longer than the test would save little, and a wrong one costs much.
        let is_test_quick = self.jobs.counts.mean_time() * QUICK_TEST_RATIO < self.planning_time;
        let is_awaited = is_test_quick && !self.jobs.is_idle();
        let patience = if is_awaited { self.planning_time } else { Duration::ZERO };
        if let Some(update) = self.collect(patience)? {
            return Ok(Some(update));
        }

        if self.speculate()? { Ok(None) } else { self.collect(POLL) }
    }

    /// Starts or plans the candidate that is likeliest to be needed; `false` if there is none.
    fn speculate(&mut self) -> Result<bool, Halt> {
        let depth = if self.is_replaying { 1 } else { self.steps_left() };
        let Some(root) = &self.tree else { return Ok(false) };
        let frontier = root.frontier(depth, WORTH_A_JOB / self.settings.jobs as f32, &self.jobs);
        let slot = self.jobs.free_slot();

        let to_plan =
            frontier.to_plan.as_ref().filter(|branch| self.is_worth_planning(branch, &frontier));
        let to_beat = to_plan.map_or(0.0, |branch| branch.chance);
        let to_test = frontier.to_test.as_ref().filter(|branch| branch.chance >= to_beat);

        let to_beat = to_test.map_or(to_beat, |branch| branch.chance);
        if let Some((slot, (result, chance))) = slot.zip(frontier.to_recheck.as_ref())
            && *chance >= to_beat
            && self.recheck_early(slot, result)
        {
            return Ok(true);
        }

        match (slot.zip(to_test), to_plan) {
            (Some((slot, branch)), _) => self.start_test(slot, branch),
            (None, Some(branch)) => self.plan(branch)?,
            (None, None) => return Ok(false),
        }
        Ok(true)
    }

    fn is_worth_planning(&self, branch: &Branch, frontier: &Frontier) -> bool {
        let jobs = self.settings.jobs;
        // A job for each core is what a test that computes is given, and then none is idle.
        let has_idle_core = jobs != self.jobs.cores
            && self.jobs.counts.mean_time() > self.planning_time * SLOW_TEST_RATIO;
        let (least_chance, most_waiting) = match jobs {
            1 => (WORTH_PREPARING_ALONE, 2),
            _ if has_idle_core => (WORTH_PREPARING_WHILE_IDLE, jobs),
            _ => (WORTH_PREPARING_AMONG_JOBS, 2),
        };
        let is_worth_preparing = branch.chance >= least_chance && frontier.waiting < most_waiting;

        // Each node holds a module.
        let has_room = frontier.nodes < 4 * (jobs + 1);
        has_room && (self.jobs.free_slot().is_some() || is_worth_preparing)
    }

    fn start_test(&mut self, slot: usize, branch: &Branch) {
        let node = self.tree.as_mut().and_then(|root| root.descendant(&branch.path));
        let Some(Speculation { trial: Some(trial), validation, state, .. }) = node else { return };

        let request = JobRequest {
            case: trial.proposal.candidate.case.clone(),
            is_candidate: true,
            may_be_repeated: false,
            repeats: self.repeats,
            validation: validation.take(),
            to_validate_later: if self.defers_validation {
                Vec::new()
            } else {
                trial.to_validate_later.clone()
            },
        };
        *state = State::Running(self.jobs.start(slot, request));
    }

    fn plan(&mut self, branch: &Branch) -> Result<(), Halt> {
        let Some((&verdict, path)) = branch.path.split_last() else { return Ok(()) };
        let Some(mut root) = self.tree.take() else { return Ok(()) };

        let planned = root.descendant(path).map_or(Ok(()), |parent| {
            *parent.child(verdict) = Some(self.new_node(parent.after(self.context, verdict))?);
            Ok(())
        });
        self.tree = Some(root);
        planned
    }

    /// Waits this long at most for an update of a job, and files it.
    pub(super) fn collect(
        &mut self,
        patience: Duration,
    ) -> Result<Option<(JobId, JobUpdate)>, Halt> {
        let ended = self.jobs.next(patience);
        // A test that a signal has ended says nothing about its candidate.
        self.context.may_go_on()?;
        let Some((id, update)) = ended? else { return Ok(None) };
        if let Some(early) = &mut self.early_rechecks {
            early.note(id, &update);
        }
        if let Some(node) = self.tree.as_mut().and_then(|root| root.node_of(id)) {
            node.settle(update.clone(), self.context)?
                .iter()
                .for_each(|branch| self.abandon(branch));
        }
        Ok(Some((id, update)))
    }

    pub fn drop_tree(&mut self) {
        self.drop_early_rechecks();
        if let Some(tree) = self.tree.take() {
            self.abandon(&tree);
        }
    }

    fn abandon(&self, branch: &Speculation) {
        branch.running_jobs().into_iter().for_each(|id| self.jobs.abandon(id));
    }
}
