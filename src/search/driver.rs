//! Keeps the jobs busy, and commits their verdicts in the order that one job would give.

use std::rc::Rc;
use std::time::{Duration, Instant};

use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;

use super::flakiness::{Goal, Repeats, Sample};
use super::history::History;
use super::jobs::{Jobs, News, Order, Ticket};
use super::speculation::{Node, State};
use super::strategy::Strategy;
use super::workshop::{Halt, Note, Workshop};
use super::{
    Clue, Ending, Event, LastSteps, Observer, PassStatistics, SearchError, Settings, Statistics,
    Verdict,
};

/// How long a signal or the time limit may go unnoticed.
const POLL: Duration = Duration::from_millis(20);

pub struct Driver<'scope, 'env> {
    settings: &'env Settings,
    workshop: &'env Workshop<'env>,
    pub jobs: Jobs<'scope, 'env>,
    observer: &'scope mut dyn Observer,
    /// After the last committed verdict.
    pub strategy: Strategy,
    /// Grows from `strategy`.
    tree: Option<Box<Node>>,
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
}

impl<'scope, 'env> Driver<'scope, 'env> {
    pub fn new(
        input: Candidate,
        settings: &'env Settings,
        workshop: &'env Workshop<'env>,
        jobs: Jobs<'scope, 'env>,
        observer: &'scope mut dyn Observer,
    ) -> Self {
        let history = History::new(input.snapshot.module().clone());
        let strategy = Strategy::new(Rc::new(input), settings);
        let blank = |name| PassStatistics { name, tests: 0, gains: 0, instructions_removed: 0 };
        let passes = workshop.passes.iter().map(|pass| blank(pass.name)).collect();
        Self {
            settings,
            workshop,
            jobs,
            observer,
            repeats: Repeats { retries: settings.retries.unwrap_or(1), confirm: settings.confirm },
            last_steps: LastSteps::default(),
            skipped: 0,
            clues: Vec::new(),
            is_replaying: false,
            strategy,
            tree: None,
            history,
            statistics: Statistics { passes, ..Statistics::default() },
            has_seen_boring: false,
        }
    }

    /// Drops what is speculative, and waits for the jobs that are still running.
    pub fn wind_down(&mut self) {
        self.drop_tree();
        while !self.jobs.is_idle() {
            if self.workshop.may_go_on().is_err() {
                self.jobs.cancel_all();
            }
            // No verdict matters any more, and so no failure does.
            _ = self.jobs.next(POLL);
        }
        self.count_tests();
    }

    pub fn accepts_empty_module(&self) -> bool {
        let has_code = self.strategy.best().snapshot.code().next().is_some();
        !has_code && !self.has_seen_boring && !self.history.is_at_input()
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
        self.strategy = self.strategy.afresh(self.settings);
        self.last_steps = LastSteps::default();
    }

    fn steps_left(&self) -> u64 {
        self.settings.step_limit.unwrap_or(u64::MAX) - self.statistics.steps
    }

    /// Commits one verdict, unless there is nothing left to test.
    pub fn step(&mut self) -> Result<Option<Ending>, Halt> {
        self.workshop.may_go_on()?;
        if self.steps_left() == 0 {
            return Ok(Some(Ending::StepLimit));
        }
        let mut root = match self.tree.take() {
            Some(root) => root,
            None => Box::new(Node::plan(self.strategy.clone(), self.workshop)?),
        };
        for note in std::mem::take(&mut root.notes) {
            self.report(note)?;
        }
        let Some(trial) = &root.trial else { return Ok(Some(Ending::Minimal)) };
        self.is_replaying = self.jobs.test.recalls(&trial.candidate.snapshot.to_bytes());
        self.tree = Some(root);
        loop {
            if let Some(State::Judged(verdict)) = self.tree.as_ref().map(|root| root.state) {
                return self.commit(verdict).map(|()| None);
            }
            self.work()?;
        }
    }

    /// Starts or plans the candidate that is likeliest to be needed; `false` if there is none.
    fn speculate(&mut self) -> Result<bool, Halt> {
        let depth = if self.is_replaying { 1 } else { self.steps_left() };
        let Some(root) = &mut self.tree else { return Ok(false) };
        let prospects = root.prospects(depth);
        let slot = self.jobs.free_slot();
        // Preparing a candidate ahead of a free slot takes processor time from the other jobs.
        let worth_preparing = if self.settings.jobs > 1 { 0.6 } else { 0.25 };
        let to_plan = prospects.to_plan.filter(|&(chance, _)| {
            prospects.nodes < 4 * (self.settings.jobs + 1)
                && (slot.is_some() || chance >= worth_preparing && prospects.waiting < 2)
        });
        let to_beat = to_plan.as_ref().map_or(0.0, |(chance, _)| *chance);
        if let (Some(slot), Some((chance, path))) = (slot, prospects.to_test)
            && chance >= to_beat
            && let Some(Node { trial: Some(trial), state, .. }) = root.descendant(&path)
        {
            let order = Order {
                repeats: self.repeats,
                validator: self.workshop.validator.filter(|_| trial.is_unvalidated),
            };
            let module = trial.candidate.snapshot.to_bytes();
            *state = State::Running(self.jobs.start(slot, module, order));
        } else if let Some((&verdict, path)) = to_plan.as_ref().and_then(|(_, p)| p.split_last())
            && let Some(parent) = root.descendant(path)
        {
            let child = Node::plan(parent.after(self.workshop, verdict), self.workshop)?;
            *parent.child(verdict) = Some(Box::new(child));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Waits this long at most for news of a job, and files it.
    fn collect(&mut self, patience: Duration) -> Result<Option<(Ticket, News)>, Halt> {
        let ended = self.jobs.next(patience);
        // A test that a signal has ended says nothing about its candidate.
        self.workshop.may_go_on()?;
        let Some((ticket, news)) = ended? else { return Ok(None) };
        let ruled_out = self.tree.as_mut().and_then(|root| root.record(ticket, news));
        self.abandon(ruled_out);
        Ok(Some((ticket, news)))
    }

    /// Runs the test on a module until the goal is settled; `None` if it cannot tell. This is no step.
    pub fn sample(&mut self, module: &Module, goal: Goal) -> Result<Option<Sample>, Halt> {
        let module = module.to_bytes();
        self.is_replaying = self.jobs.test.recalls(&module);

        let mut sample = Some(Sample::default());
        let mut running = Vec::new();
        while let Some(so_far) = sample.filter(|&so_far| !goal.is_settled_by(so_far)) {
            let is_needed = so_far.hits + (running.len() as u32) < goal.hits;
            if let Some(slot) = self.jobs.free_slot().filter(|_| is_needed) {
                let order = Order { repeats: Repeats::ONCE, validator: None };
                running.push(self.jobs.start(slot, module.clone(), order));
                continue;
            }

            let news = if self.is_replaying { self.collect(POLL)? } else { self.work()? };
            if let Some((ticket, News::Judged(verdict))) = news
                && running.contains(&ticket)
            {
                running.retain(|&other| other != ticket);
                let run = Sample { hits: (verdict == Verdict::Interesting).into(), runs: 1 };
                sample = (verdict != Verdict::Skipped).then(|| so_far.plus(run));
            }
        }

        running.into_iter().for_each(|ticket| self.jobs.abandon(ticket));
        Ok(sample)
    }

    /// Does one piece of speculation, or else waits a moment. Returns any news of a job.
    fn work(&mut self) -> Result<Option<(Ticket, News)>, Halt> {
        let patience = if self.speculate()? { Duration::ZERO } else { POLL };
        self.collect(patience)
    }

    /// Waits before the next run on this module, unless that was had long ago.
    pub fn pause(&mut self, time: Duration, next: &Module) -> Result<(), Halt> {
        if self.jobs.test.recalls(&next.to_bytes()) {
            return Ok(());
        }

        let start = Instant::now();
        while start.elapsed() < time {
            self.collect(POLL)?;
        }
        Ok(())
    }

    pub fn drop_tree(&mut self) {
        let tree = self.tree.take();
        self.abandon(tree);
    }

    fn abandon(&self, branch: Option<Box<Node>>) {
        branch.iter().flat_map(|node| node.running()).for_each(|ticket| self.jobs.abandon(ticket));
    }

    fn commit(&mut self, verdict: Verdict) -> Result<(), Halt> {
        let Some(mut root) = self.tree.take() else { return Ok(()) };
        let is_interesting = verdict == Verdict::Interesting;
        self.tree = root.child(is_interesting).take();
        self.strategy = root.after(self.workshop, is_interesting);
        let Some(trial) = &root.trial else { return Ok(()) };
        let candidate = trial.candidate.snapshot.module();
        let is_gain = Rc::ptr_eq(self.strategy.best(), &trial.candidate);

        self.has_seen_boring |= !is_interesting;
        self.statistics.steps += 1;
        self.last_steps.count(verdict);
        match verdict {
            Verdict::NearMiss(clue) => self.clues.push(clue),
            Verdict::Skipped => self.skipped += 1,
            _ => {}
        }

        let record = &mut self.statistics.passes[trial.chief_pass()];
        let pass = record.name;
        record.tests += 1;
        if is_gain {
            record.gains += 1;
            let before = self.history.latest().instruction_count();
            record.instructions_removed += (before - candidate.instruction_count()) as u64;
            if candidate.instruction_count() < before {
                self.last_steps = LastSteps::default();
            }
            self.history.push(candidate.clone());
        }
        self.notify(Event::Step { pass, edits: trial.moves.len(), candidate, verdict })?;
        if is_gain {
            self.notify(Event::Gain { pass, best: candidate })?;
        }
        Ok(())
    }

    fn report(&mut self, note: Note) -> Result<(), Halt> {
        let passes = &self.workshop.passes;
        match note {
            Note::ValidatorRequired => self.notify(Event::ValidatorRequired),
            Note::ValidatorRejected { pass, reason } if self.settings.fail_on_validation_error => {
                Err(Halt::Failed(SearchError::InvalidCandidate { pass: passes[pass].name, reason }))
            }
            Note::ValidatorRejected { pass, reason } => {
                self.statistics.rejected_by_validator += 1;
                self.notify(Event::ValidatorRejected { pass: passes[pass].name, reason: &reason })
            }
            Note::PassPanicked { pass, message } => {
                self.notify(Event::PassPanicked { pass: passes[pass].name, message: &message })
            }
        }
    }

    pub fn notify(&mut self, event: Event<'_>) -> Result<(), Halt> {
        self.count_tests();
        Ok(self.observer.notify(event, &self.statistics)?)
    }

    fn count_tests(&mut self) {
        self.statistics.tests = self.jobs.tally.runs;
        self.statistics.rejected_by_validator += std::mem::take(&mut self.jobs.tally.rejected);
        self.statistics.recalled = self.jobs.tally.recalled;
        self.statistics.timeouts = self.jobs.tally.timeouts;
    }
}
