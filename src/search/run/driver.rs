//! Keeps the jobs busy, and commits their verdicts in the order that one job would give.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::early_rechecks::EarlyRechecks;
use super::history::History;
use super::jobs::{JobId, JobRequest, JobUpdate, Jobs, cores};
use super::provisional::Provisional;
use super::speculation::{Branch, Frontier, Speculation, State};
use crate::case::Case;
use crate::error::SearchError;
use crate::search::candidate::CaseCandidate;
use crate::search::choose::{Notice, Planner};
use crate::search::context::{Context, Halt};
use crate::search::interface::{
    Clue, Ending, Event, LastSteps, Observer, PassStatistics, Settings, Statistics, Verdict,
    first_objection, is_slow_to_validate,
};
use crate::search::sample::{Goal, Repeats, Sample};
use crate::search::tuning::{
    QUICK_TEST_RATIO, SLOW_TEST_RATIO, WORTH_A_JOB, WORTH_PREPARING_ALONE,
    WORTH_PREPARING_AMONG_JOBS, WORTH_PREPARING_WHILE_IDLE,
};

/// How long a signal or the time limit may go unnoticed.
const POLL: Duration = Duration::from_millis(20);

pub struct Driver<'scope, 'env> {
    settings: &'env Settings,
    context: &'env Context<'env>,
    pub jobs: Jobs<'scope, 'env>,
    observer: &'scope mut dyn Observer,
    /// After the last committed verdict.
    pub planner: Planner,
    /// Grows from `planner`.
    tree: Option<Box<Speculation>>,
    early_rechecks: Option<EarlyRechecks>,
    /// Knows what was true of each module of the input.
    pub input: Rc<CaseCandidate>,
    pub history: History,
    pub repeats: Repeats,
    pub statistics: Statistics,
    pub last_steps: LastSteps,
    /// How many steps the test could not judge.
    pub skipped: u64,
    /// Since the test was last relaxed.
    clues: Vec<Clue>,
    /// The awaited verdict comes from a stopped run. So will the next, and guessing would cost real tests.
    is_replaying: bool,
    has_seen_boring: bool,
    /// How long the last candidate took to make.
    planning_time: Duration,
    cores: usize,
    provisional: Option<Provisional>,
    /// Until the validator has once rejected a provisional gain.
    defers_validation: bool,
}

impl<'scope, 'env> Driver<'scope, 'env> {
    pub fn new(
        input: CaseCandidate,
        context: &'env Context<'env>,
        jobs: Jobs<'scope, 'env>,
        observer: &'scope mut dyn Observer,
    ) -> Self {
        let settings = context.settings;
        let history = History::new(input.case.clone());
        let defers_validation = input.modules.len() == 1;
        let input = Rc::new(input);
        let planner = Planner::new(input.clone(), context);
        let blank = |name| PassStatistics { name, tests: 0, gains: 0, instructions_removed: 0 };
        let passes =
            context.passes.indices().map(|pass| blank(context.passes[pass].name())).collect();
        Self {
            settings,
            context,
            jobs,
            observer,
            repeats: Repeats { retries: settings.retries.unwrap_or(1), confirm: settings.confirm },
            last_steps: LastSteps::default(),
            skipped: 0,
            clues: Vec::new(),
            is_replaying: false,
            planner,
            tree: None,
            early_rechecks: None,
            input,
            history,
            statistics: Statistics { passes, ..Statistics::default() },
            has_seen_boring: false,
            planning_time: Duration::ZERO,
            cores: cores(),
            provisional: None,
            defers_validation,
        }
    }

    /// Drops what is speculative, and waits for the jobs that are still running.
    pub fn wind_down(&mut self) {
        self.drop_tree();
        while !self.jobs.is_idle() {
            if self.context.may_go_on().is_err() {
                self.jobs.cancel_all();
            }
            // No verdict matters any more, and so no failure does.
            _ = self.jobs.next(POLL);
        }
        self.count_tests();
    }

    pub fn accepts_empty_module(&self) -> bool {
        let best = self.planner.best();
        let has_code = best.modules.values().any(|module| module.snapshot.code().next().is_some());
        !has_code
            && !best.modules.is_empty()
            && !self.has_seen_boring
            && !self.history.is_at_input()
    }

    /// Whether the test, given the clues so far, accepts more than it did.
    pub fn relax_test(&mut self) -> Result<bool, Halt> {
        if self.clues.is_empty() {
            return Ok(false);
        }

        self.wind_down();
        let Some(reason) = self.jobs.test.relax(&self.clues) else { return Ok(false) };
        self.clues.clear();
        self.notify(Event::Relaxed { reason: &reason })?;
        Ok(true)
    }

    /// Goes on from the best module as if it were the input.
    pub fn forget_verdicts(&mut self) {
        self.drop_tree();
        self.planner = self.planner.restarted(self.settings.seed);
        self.last_steps = LastSteps::default();
    }

    fn steps_left(&self) -> u64 {
        self.settings.step_limit.unwrap_or(u64::MAX) - self.statistics.steps
    }

    /// Pipelines that have not been read have no size yet.
    fn has_reached_target(&self) -> bool {
        let best = self.history.latest();
        let is_small = |target| best.instruction_count() <= target;
        best.unread_pipelines.is_empty() && self.settings.target_size.is_some_and(is_small)
    }

    /// Commits one verdict, unless there is nothing left to test or the candidate proves invalid.
    pub fn step(&mut self) -> Result<Option<Ending>, Halt> {
        self.context.may_go_on()?;
        if self.has_reached_target() {
            return Ok(self.validate_best()?.then_some(Ending::TargetSize));
        } else if self.steps_left() == 0 {
            self.validate_best()?;

            return Ok(Some(Ending::StepLimit));
        }

        let mut root = match self.tree.take() {
            Some(root) => root,
            None => self.new_node(self.planner.clone())?,
        };
        for notice in std::mem::take(&mut root.notices) {
            self.report(notice)?;
        }
        let Some(trial) = &root.trial else {
            return Ok(self.validate_best()?.then_some(Ending::Minimal));
        };
        self.is_replaying = self.jobs.test.recalls(&trial.proposal.candidate.case);
        self.tree = Some(root);
        while let Some(root) = self.tree.as_ref().filter(|root| !root.has_news()) {
            if let State::Judged(verdict) = root.state {
                return self.commit(verdict).map(|()| None);
            }
            self.save_provisional_gain()?;
            self.work()?;
        }
        Ok(None)
    }

    fn new_node(&mut self, planner: Planner) -> Result<Box<Speculation>, Halt> {
        let start = Instant::now();
        let node = Speculation::plan(planner, self.context, &mut self.jobs);
        self.planning_time = start.elapsed();
        node
    }

    fn save_provisional_gain(&mut self) -> Result<(), Halt> {
        let is_due = self.provisional.as_mut().is_some_and(Provisional::should_be_saved);
        if is_due
            && self.objection_to_best()?.is_none()
            && let Some(provisional) = &mut self.provisional
        {
            provisional.saved = Some(self.history.clone());
            let (pass, best) = (provisional.pass, self.history.latest().clone());
            self.notify(Event::Gain { pass, best: &best })?;
        }
        Ok(())
    }

    fn objection_to_best(&self) -> Result<Option<String>, Halt> {
        let best = self.history.latest();
        let shaders = Vec::from_iter(best.shaders.keys().copied());
        Ok(first_objection(self.context.validities, best, &shaders)?)
    }

    /// Has the validator see a provisional gain. Returns whether it stands; if not, the search is
    /// back where it last was valid.
    pub fn validate_best(&mut self) -> Result<bool, Halt> {
        let Some(pass) = self.provisional.as_ref().map(|provisional| provisional.pass) else {
            return Ok(true);
        };
        let best = self.history.latest().clone();

        let Some(reason) = self.objection_to_best()? else {
            self.provisional = None;
            return self.notify(Event::Gain { pass, best: &best }).map(|()| true);
        };

        if let Some(Provisional { planner, history, .. }) = self.provisional.take() {
            self.drop_tree();
            (self.planner, self.history, self.defers_validation) = (planner, history, false);
        }
        self.notify(Event::ValidatorRejected { pass, reason: &reason }).map(|()| false)
    }

    /// For a search that ends with no time to validate.
    pub fn keep_only_validated(&mut self) {
        if let Some(Provisional { history, saved, .. }) = self.provisional.take() {
            self.history = saved.unwrap_or(history);
        }
    }

    /// Starts or plans the candidate that is likeliest to be needed; `false` if there is none.
    fn speculate(&mut self) -> Result<bool, Halt> {
        let depth = if self.is_replaying { 1 } else { self.steps_left() };
        let Some(root) = &self.tree else { return Ok(false) };
        let frontier = root.frontier(depth, WORTH_A_JOB / self.settings.jobs as f32);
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

    /// Returns whether a job has started.
    fn recheck_early(&mut self, slot: usize, result: &Arc<Case>) -> bool {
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

    fn drop_early_rechecks(&mut self) {
        let running = self.early_rechecks.take().into_iter().flat_map(|early| early.running);
        running.for_each(|id| self.jobs.abandon(id));
    }

    fn is_worth_planning(&self, branch: &Branch, frontier: &Frontier) -> bool {
        let jobs = self.settings.jobs;
        // A job for each core is what a test that computes is given, and then none is idle.
        let has_idle_core = jobs != self.cores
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
    fn collect(&mut self, patience: Duration) -> Result<Option<(JobId, JobUpdate)>, Halt> {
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

    /// Does one piece of speculation, or else waits a moment. Returns any update.
    fn work(&mut self) -> Result<Option<(JobId, JobUpdate)>, Halt> {
        // A guess that takes longer than the test would save little, and a wrong one costs much.
        let is_test_quick = self.jobs.counts.mean_time() * QUICK_TEST_RATIO < self.planning_time;
        let is_awaited = is_test_quick && !self.jobs.is_idle();
        let patience = if is_awaited { self.planning_time } else { Duration::ZERO };
        if let Some(update) = self.collect(patience)? {
            return Ok(Some(update));
        }

        if self.speculate()? { Ok(None) } else { self.collect(POLL) }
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

    pub fn drop_tree(&mut self) {
        self.drop_early_rechecks();
        if let Some(tree) = self.tree.take() {
            self.abandon(&tree);
        }
    }

    fn abandon(&self, branch: &Speculation) {
        branch.running_jobs().into_iter().for_each(|id| self.jobs.abandon(id));
    }

    fn commit(&mut self, verdict: Verdict) -> Result<(), Halt> {
        let Some(mut root) = self.tree.take() else { return Ok(()) };
        let is_interesting = verdict == Verdict::Interesting;
        self.tree = root.child(is_interesting).take();
        let before = std::mem::replace(&mut self.planner, root.after(self.context, is_interesting));
        let Some(trial) = &root.trial else { return Ok(()) };

        self.has_seen_boring |= !is_interesting;
        self.statistics.steps += 1;
        self.last_steps.count(verdict);
        match verdict {
            Verdict::NearMiss(clue) => self.clues.push(clue),
            Verdict::Skipped => self.skipped += 1,
            _ => {}
        }

        let proposal = &trial.proposal;
        let candidate = &proposal.candidate.case;
        let figures = &mut self.statistics.passes[proposal.chief_pass().get()];
        let pass = figures.name;
        figures.tests += 1;

        // During a detour, an interesting candidate need not be the best.
        let is_gain = Rc::ptr_eq(self.planner.best(), &proposal.candidate);
        if is_gain {
            let earlier = self.history.latest();
            let removed = earlier.instruction_count() - candidate.instruction_count();
            figures.gains += 1;
            figures.instructions_removed += removed as u64;
            if removed > 0 || candidate.pipeline_count() < earlier.pipeline_count() {
                self.last_steps = LastSteps::default();
            }

            let is_unvalidated = self.defers_validation && !trial.to_validate_later.is_empty();
            match &mut self.provisional {
                Some(provisional) if candidate.modules().any(is_slow_to_validate) => {
                    provisional.add_gain(pass)
                }
                _ => {
                    self.provisional =
                        is_unvalidated.then(|| Provisional::new(before, self.history.clone(), pass))
                }
            }
            self.history.push(candidate.clone());
        }

        let moves = proposal.moves.len();
        self.notify(Event::Step { pass, moves, candidate, forecast: trial.forecast, verdict })?;
        if is_gain && self.provisional.is_none() {
            self.notify(Event::Gain { pass, best: candidate })?;
        }
        Ok(())
    }

    fn report(&mut self, notice: Notice) -> Result<(), Halt> {
        let passes = &self.context.passes;
        match notice {
            Notice::ValidatorRequired => self.notify(Event::ValidatorRequired),
            Notice::ValidatorRejected { pass, reason }
                if self.settings.fail_on_validation_error =>
            {
                Err(Halt::Failed(SearchError::InvalidCandidate {
                    pass: passes[pass].name(),
                    reason,
                }))
            }
            Notice::ValidatorRejected { pass, reason } => {
                self.notify(Event::ValidatorRejected { pass: passes[pass].name(), reason: &reason })
            }
            Notice::PassPanicked { pass, message } => {
                self.notify(Event::PassPanicked { pass: passes[pass].name(), message: &message })
            }
        }
    }

    pub fn notify(&mut self, event: Event<'_>) -> Result<(), Halt> {
        self.count_tests();
        Ok(self.observer.notify(event, &self.statistics)?)
    }

    fn count_tests(&mut self) {
        self.statistics.tests = self.jobs.counts.runs;
        self.statistics.recalled = self.jobs.counts.recalled;
        self.statistics.timeouts = self.jobs.counts.timeouts;
    }
}

/// `None` if the test cannot tell.
fn with_verdict(so_far: Sample, verdict: Verdict) -> Option<Sample> {
    let run = Sample { hits: (verdict == Verdict::Interesting).into(), runs: 1 };
    (verdict != Verdict::Skipped).then(|| so_far.plus(run))
}
