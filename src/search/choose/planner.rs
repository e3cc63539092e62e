//! The strategy's proposals, less those that need no test.

use std::rc::Rc;

use super::cache::{CandidateHash, VerdictCache};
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
}

/// A proposal that awaits its test.
pub struct Trial {
    pub proposal: Proposal,
    /// The chance that it is interesting.
    pub forecast: f32,
    /// The shaders that their validators have yet to see.
    pub unvalidated: Vec<ShaderId>,
    key: CandidateHash,
}

impl Planner {
    pub fn new(input: Rc<CaseCandidate>, context: &Context<'_>) -> Self {
        Self {
            rejected: Rejected::of_input(&input, context.validities),
            strategy: Strategy::new(input, context.settings.seed),
            cache: VerdictCache::default(),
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

    /// The next candidate that needs a test; `None` when no pass can gain any more, or the best
    /// module has proved invalid.
    pub fn plan(
        &mut self,
        context: &Context<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Trial>, Halt> {
        if self.rejected.ask_again(self.strategy.best(), context.validities)? {
            notices.push(Notice::ValidatorRequired);
        }
        let rejected = self.rejected.clone();
        let validators = Validators { validities: context.validities, rejected: &rejected };

        // Once a validator has rejected a candidate, they are asked about each chunk of the next.
        let mut for_each_chunk = None;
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
            let (unvalidated, quick): (Vec<_>, Vec<_>) =
                due.into_iter().filter(|_| for_each_chunk.is_none()).partition(is_slow);
            if let Some(reason) = first_objection(context.validities, case, &quick)? {
                // The fault may be that of a large gain which has yet to be validated.
                let best = &self.strategy.best().case;
                let is_large = best.shaders.len() == 1 && best.modules().any(is_slow_to_validate);
                if is_large && first_objection(context.validities, best, &quick)?.is_some() {
                    return Ok(None);
                }

                notices.push(Notice::ValidatorRejected { pass: proposal.chief_pass(), reason });
                for_each_chunk = Some(validators);
                continue;
            }

            let forecast = self.strategy.forecast(&proposal);
            return Ok(Some(Trial { proposal, forecast, unvalidated, key }));
        }
        Ok(None)
    }

    /// Takes the verdict on the last trial.
    pub fn learn(&mut self, context: &Context<'_>, trial: &Trial, is_interesting: bool) {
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
            rejected: self.rejected.clone(),
        }
    }
}
