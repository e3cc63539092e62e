//! The strategy's proposals, less those that need no test.

use std::rc::Rc;

use super::cache::{CandidateHash, VerdictCache};
use super::forecast::{Forecaster, Guesses};
use super::proposal::{Notice, Proposal};
use super::strategy::Strategy;
use super::validators::{Rejected, Validators};
use crate::case::ShaderId;
use crate::search::candidate::CaseCandidate;
use crate::search::context::{Context, Halt};
use crate::search::interface::{first_objection, is_slow_to_validate};

/// A plain value, so that speculation can copy it and feed it guesses.
#[derive(Clone)]
pub struct Planner {
    pub(super) strategy: Strategy,
    cache: VerdictCache,
    rejected: Rejected,
    forecaster: Forecaster,
}

/// A proposal that awaits its test.
pub struct Trial {
    pub proposal: Proposal,
    /// The chance that it is interesting.
    pub forecast: f32,
    /// The shaders that their validators have to see before the test does.
    pub to_validate_first: Vec<ShaderId>,
    /// Those that they need see only if it is interesting.
    pub to_validate_later: Vec<ShaderId>,
    key: CandidateHash,
    guesses: Guesses,
}

impl Planner {
    pub fn new(input: Rc<CaseCandidate>, context: &Context<'_>) -> Self {
        Self {
            rejected: Rejected::of_input(&input, context.validities),
            strategy: Strategy::new(input, context.settings.seed),
            cache: VerdictCache::default(),
            forecaster: Forecaster::default(),
        }
    }

    pub fn best(&self) -> &Rc<CaseCandidate> {
        self.strategy.best()
    }

    pub fn has_lost_bug_to_cosmetics(&self) -> bool {
        self.strategy.has_lost_bug_to_cosmetics()
    }

    pub fn has_given_up_on_moves(&self) -> bool {
        self.strategy.has_given_up_on_moves()
    }

    /// The next candidate that needs a test; `None` when no pass can gain any more.
    pub fn plan(
        &mut self,
        context: &Context<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Trial>, Halt> {
        if self.rejected.ask_again(self.strategy.best(), context.validities)? {
            notices.push(Notice::ValidatorRequired);
        }
        self.next_trial(context, false, notices)
    }

    /// Takes the place of the last trial, which a validator has rejected for this reason. Also `None`
    /// if the best module proves invalid.
    pub fn plan_around(
        &mut self,
        context: &Context<'_>,
        rejected: &Trial,
        reason: String,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Trial>, Halt> {
        // The fault may be that of a large gain which has yet to be validated.
        let best = &self.strategy.best().case;
        let is_large = best.shaders.len() == 1 && best.modules().any(is_slow_to_validate);
        if is_large
            && first_objection(context.validities, best, &rejected.to_validate_first)?.is_some()
        {
            return Ok(None);
        }

        notices.push(Notice::ValidatorRejected { pass: rejected.proposal.chief_pass(), reason });
        self.next_trial(context, true, notices)
    }

    fn next_trial(
        &mut self,
        context: &Context<'_>,
        validates_each_chunk: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Trial>, Halt> {
        let rejected = self.rejected.clone();
        let validators = Validators { validities: context.validities, rejected: &rejected };

        let for_each_chunk = validates_each_chunk.then_some(validators);
        while let Some(proposal) = self.strategy.propose(context, for_each_chunk, notices)? {
            let case = &proposal.candidate.case;
            let key = CandidateHash::of(case, proposal.renumbers);
            if let Some(is_interesting) = self.cache.is_interesting(key) {
                self.record(context, &proposal, key, is_interesting);
                continue;
            }

            let current = self.strategy.current();
            let due = validators.due(current, &proposal.candidate);
            let is_slow = |id: &ShaderId| {
                !context.settings.fail_on_validation_error
                    && is_slow_to_validate(&case.shaders[id].module)
            };
            let (to_validate_later, to_validate_first) =
                due.into_iter().filter(|_| !validates_each_chunk).partition(is_slow);

            let guesses = self.strategy.guess(&proposal);
            return Ok(Some(Trial {
                proposal,
                forecast: self.forecaster.chance(guesses),
                guesses,
                to_validate_first,
                to_validate_later,
                key,
            }));
        }
        Ok(None)
    }

    /// Takes the verdict on the last trial.
    pub fn learn(&mut self, context: &Context<'_>, trial: &Trial, is_interesting: bool) {
        self.forecaster.learn(trial.guesses, is_interesting);
        self.record(context, &trial.proposal, trial.key, is_interesting);
    }

    fn record(
        &mut self,
        context: &Context<'_>,
        proposal: &Proposal,
        key: CandidateHash,
        is_interesting: bool,
    ) {
        self.cache.insert(key, is_interesting);
        self.strategy.learn(&context.passes, proposal, is_interesting);
    }
}

/// For when verdicts have proved untrue.
impl Planner {
    /// Goes on from another module, with what has been learned.
    pub fn moved_to(mut self, best: Rc<CaseCandidate>) -> Self {
        self.cache.forget_interesting();
        self.strategy.move_to(best);
        self
    }

    /// Forgets which moves failed, since with a flaky test they may have been unlucky.
    pub fn without_blame(mut self) -> Self {
        self.strategy.forget_blame();
        self
    }

    /// Starts again from the best module, and keeps nothing that a verdict taught.
    pub fn restarted(&self, seed: u64) -> Self {
        Self {
            strategy: self.strategy.restarted(seed),
            cache: VerdictCache::default(),
            forecaster: Forecaster::default(),
            rejected: self.rejected.clone(),
        }
    }
}
