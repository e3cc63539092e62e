//! Keeps the jobs busy, and commits their verdicts in the order that one job would give.

mod rechecks;
mod speculate;

use std::rc::Rc;
use std::time::Duration;

use super::early_rechecks::EarlyRechecks;
use super::history::History;
use super::jobs::Jobs;
use super::provisional::Provisional;
use super::speculation::{Speculation, State};
use crate::error::SearchError;
use crate::search::candidate::CaseCandidate;
use crate::search::choose::{Notice, Planner};
use crate::search::context::{Context, Halt};
use crate::search::interface::{
    Clue, Ending, Event, LastSteps, Observer, PassStatistics, Settings, Statistics, Verdict,
    first_objection, is_slow_to_validate,
};
use crate::search::sample::Repeats;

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
            let removed = earlier.instruction_count().saturating_sub(candidate.instruction_count());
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
