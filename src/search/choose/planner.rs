//! The strategy's proposals, less those that need no test.

use std::rc::Rc;

use reducer_passes::candidate::Candidate;

use super::cache::{CandidateHash, VerdictCache};
use super::forecast::Forecast;
use super::proposal::{Notice, Proposal};
use super::strategy::Strategy;
use crate::search::context::{Context, Halt};
use crate::search::interface::{SLOW_TO_VALIDATE, Settings};

/// A plain value, so that speculation can copy it and feed it guesses.
#[derive(Clone)]
pub struct Planner {
    pub(super) strategy: Strategy,
    cache: VerdictCache,
    forecast: Forecast,
    /// The latest best module, while the validator rejects that as it did the input. Until it
    /// accepts one, it has no say on candidates.
    rejected_best: Option<Rc<Candidate>>,
}

/// A proposal that awaits its test.
pub struct Trial {
    pub proposal: Proposal,
    /// The chance that it is interesting.
    pub forecast: f32,
    /// The validator has yet to see it.
    pub is_unvalidated: bool,
    key: CandidateHash,
}

impl Planner {
    pub fn new(input: Rc<Candidate>, settings: &Settings) -> Self {
        Self {
            rejected_best: settings.validator_rejects_input.then(|| input.clone()),
            strategy: Strategy::new(input, settings.seed),
            cache: VerdictCache::default(),
            forecast: Forecast::default(),
        }
    }

    pub fn best(&self) -> &Rc<Candidate> {
        self.strategy.best()
    }

    pub fn has_lost_bug_to_cosmetics(&self) -> bool {
        self.strategy.has_lost_bug_to_cosmetics()
    }

    /// The next candidate that needs a test; `None` when no pass can gain any more.
    pub fn plan(
        &mut self,
        context: &Context<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Trial>, Halt> {
        self.ask_validator_about_best(context, notices)?;
        let validator = context.validator.filter(|_| self.rejected_best.is_none());

        // Once the validator has rejected a candidate, it is asked about each chunk of the next.
        let mut for_each_chunk = None;
        while let Some(proposal) = self.strategy.propose(context, for_each_chunk, notices)? {
            let candidate = &proposal.candidate.snapshot;
            let key = CandidateHash::of(candidate, proposal.renumbers);
            if let Some(is_interesting) = self.cache.is_interesting(key) {
                self.record(context, &proposal, key, is_interesting);
                continue;
            }

            let unasked = validator.filter(|_| for_each_chunk.is_none());
            let is_slow = context.may_validate_late && candidate.byte_count() > SLOW_TO_VALIDATE;
            if let Some(validator) = unasked.filter(|_| !is_slow)
                && let Some(reason) = validator.objection(&candidate.to_bytes())?
            {
                notices.push(Notice::ValidatorRejected { pass: proposal.chief_pass(), reason });
                for_each_chunk = Some(validator);
                continue;
            }

            let forecast =
                self.forecast.chance(&self.strategy.current().snapshot, candidate, proposal.chance);
            return Ok(Some(Trial {
                proposal,
                forecast,
                is_unvalidated: unasked.is_some() && is_slow,
                key,
            }));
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
        if !is_interesting {
            self.forecast
                .record_failure(&self.strategy.current().snapshot, &proposal.candidate.snapshot);
        }
        self.strategy.learn(&context.passes, proposal, is_interesting);
    }

    fn ask_validator_about_best(
        &mut self,
        context: &Context<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<(), Halt> {
        let best = self.strategy.best();
        let is_new =
            self.rejected_best.as_ref().is_some_and(|rejected| !Rc::ptr_eq(rejected, best));
        let Some(validator) = context.validator.filter(|_| is_new) else { return Ok(()) };

        let is_rejected = validator.objection(&best.snapshot.to_bytes())?.is_some();
        self.rejected_best = is_rejected.then(|| best.clone());
        if !is_rejected {
            notices.push(Notice::ValidatorRequired);
        }
        Ok(())
    }
}

/// For when verdicts have proved untrue.
impl Planner {
    /// Goes on from another module, with what has been learned.
    pub fn moved_to(mut self, best: Rc<Candidate>) -> Self {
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
            forecast: Forecast::default(),
            rejected_best: self.rejected_best.clone(),
        }
    }
}
