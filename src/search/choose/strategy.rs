//! The search as a state machine, driven by verdicts.
//!
//! ```text
//!           boring, several moves                     half of the suspects at a time
//! Gathering ─────────────────────▶ Bisecting ◀──┐
//!  ▲   │ ▲                           │   └──────┘
//!  │   │ └───────────────────────────┘ one move is to blame
//!  │   ▼ no turn offers anything
//! EndOfRound ──▶ Finished, if the round gained nothing
//! ```
//!
//! An interesting candidate becomes the current module, in any phase. A move that was to blame is
//! tried again in the next round, so the last round has tried every move on the result, one by one.
//! Of a large result, it only samples the kinds of move that keep failing.

use std::rc::Rc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::ir::{Instruction, Module};
use reducer_passes::passes::Property;
use rustc_hash::FxHashSet;

use super::agenda::{self, Agenda, Pace, Tier, Turn};
use super::draft::{Draft, Obstacles};
use super::evidence::Evidence;
use super::forecast::Guesses;
use super::moves::{Move, chance_of, count_fitting, total_risk};
use super::proposal::{Notice, Proposal};
use super::validators::Validators;
use crate::search::candidate::CaseCandidate;
use crate::search::context::{Context, Halt, PassList};
use crate::search::tuning::{
    FEW_REFUSALS, LARGEST_OPENING, LARGEST_THOROUGH_ROUND, LONGEST_DETOUR,
};

#[derive(Clone, Debug)]
pub enum Phase {
    /// Takes moves that have not failed in this round.
    Gathering,
    /// These suspects lose the bug when they are all applied to the current module.
    Bisecting(Rc<[Move]>),
    /// No turn has anything left for the current module.
    EndOfRound,
    Finished,
}

#[derive(Clone)]
struct Round {
    number: u32,
    has_gained: bool,
    /// The turns before this one have nothing to offer for the current module. `None` is the top.
    resume_at: Option<Turn>,
}

/// The way back from a move that grew the module, should what follows not end smaller.
#[derive(Clone)]
struct Detour {
    best: Rc<CaseCandidate>,
    evidence: Evidence,
    cause: Move,
    steps: u32,
}

/// A move that was refused may be possible once the module has changed, but finding out takes time.
#[derive(Clone)]
struct RefusalAge {
    has_module_changed: bool,
    size_when_cleared: usize,
}

#[derive(Clone)]
pub struct Strategy {
    /// The best module, except during a detour.
    current: Rc<CaseCandidate>,
    phase: Phase,
    round: Round,
    detour: Option<Rc<Detour>>,
    evidence: Evidence,
    refusal_age: RefusalAge,
    /// Until the first gain, moves are taken one at a time. That is what the last round has tried on
    /// a result, so reducing it again changes nothing.
    is_opening: bool,
    /// Varies the size of chunks, for a seed other than 0.
    jitter: Option<Xoshiro256PlusPlus>,
    has_lost_bug_to_cosmetics: bool,
}

impl Strategy {
    pub fn new(input: Rc<CaseCandidate>, seed: u64) -> Self {
        let size = input.case.instruction_count();
        let is_opening = input.case.modules().all(may_be_result);
        Self {
            current: input,
            phase: Phase::Gathering,
            round: Round { number: 0, has_gained: false, resume_at: None },
            detour: None,
            evidence: Evidence::default(),
            refusal_age: RefusalAge { has_module_changed: false, size_when_cleared: size },
            is_opening,
            jitter: (seed != 0).then(|| Xoshiro256PlusPlus::seed_from_u64(seed)),
            has_lost_bug_to_cosmetics: false,
        }
    }

    pub fn current(&self) -> &Rc<CaseCandidate> {
        &self.current
    }

    pub fn best(&self) -> &Rc<CaseCandidate> {
        self.detour.as_ref().map_or(&self.current, |detour| &detour.best)
    }

    #[cfg(test)]
    pub fn phase(&self) -> &Phase {
        &self.phase
    }

    /// A change of names, ids or the like has lost the bug.
    pub fn has_lost_bug_to_cosmetics(&self) -> bool {
        self.has_lost_bug_to_cosmetics
    }

    /// Some kind of move is no longer tried.
    pub fn has_given_up_on_moves(&self) -> bool {
        !self.is_thorough() && self.evidence.has_hopeless_kind()
    }

    fn is_thorough(&self) -> bool {
        self.current
            .case
            .modules()
            .all(|module| module.instruction_count() <= LARGEST_THOROUGH_ROUND)
    }

    /// Makes the next candidate; `None` when no pass can gain any more. With validators, every
    /// chunk is held to them too.
    pub fn propose(
        &mut self,
        context: &Context<'_>,
        validators: Option<Validators<'_>>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Proposal>, Halt> {
        loop {
            context.may_go_on()?;
            let proposal = match self.phase.clone() {
                Phase::Gathering => self.gather(context, validators, notices)?,
                Phase::Bisecting(suspects) => {
                    self.bisect(&suspects, context, validators, notices)?
                }
                Phase::EndOfRound => {
                    self.end_round();
                    None
                }
                Phase::Finished => return Ok(None),
            };
            if proposal.is_some() {
                return Ok(proposal);
            }
        }
    }

    pub fn guess(&self, proposal: &Proposal) -> Guesses {
        let is_bisecting = matches!(self.phase, Phase::Bisecting(_));
        Guesses::new(&self.current.case, proposal, &self.evidence.losses, is_bisecting)
    }

    /// Takes the verdict on the last proposal.
    pub fn learn(&mut self, passes: &PassList, proposal: &Proposal, is_interesting: bool) {
        if let Some(detour) = &mut self.detour {
            Rc::make_mut(detour).steps += 1;
        }

        if !is_interesting {
            self.evidence.losses.record_failure(&self.current.case, &proposal.candidate.case);
        }

        let suspects = match (&self.phase, is_interesting) {
            // These moves are cleared, so the blame lies with the rest.
            (Phase::Bisecting(suspects), true) => {
                let cleared: FxHashSet<_> = proposal.moves.iter().map(|taken| taken.id).collect();
                suspects.iter().filter(|suspect| !cleared.contains(&suspect.id)).copied().collect()
            }
            // Should bisection fail to narrow the suspects, it must still end.
            (Phase::Bisecting(suspects), false) if proposal.moves.len() >= suspects.len() => {
                proposal.moves[..1].to_vec()
            }
            (_, false) => proposal.moves.clone(),
            (_, true) => Vec::new(),
        };

        if is_interesting {
            self.accept(proposal);
        }
        match suspects[..] {
            [culprit] => self.blame(passes, culprit),
            _ => self.suspect(&suspects),
        }
    }

    fn gather(
        &mut self,
        context: &Context<'_>,
        validators: Option<Validators<'_>>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Proposal>, Halt> {
        let passes = &context.passes;
        if let Some(turn) = self.round.resume_at.or(Turn::first(passes)) {
            self.before_tier(turn.tier);
        }
        // That may have sent the round back to the top.
        let Some(turn) = self.round.resume_at.or(Turn::first(passes)) else {
            self.phase = Phase::EndOfRound;
            return Ok(None);
        };

        let scale = self.chunk_scale();
        let pace = if self.is_opening && self.detour.is_none() {
            Pace::Singly
        } else {
            Pace::Chunked(scale)
        };
        let agenda = Agenda {
            passes,
            evidence: &self.evidence,
            round: self.round.number,
            may_renumber: !self.round.has_gained,
            is_thorough: self.is_thorough(),
        };
        let mut draft = Draft::new(context, &self.evidence, self.current.clone(), validators);
        let chance = agenda.gather(&mut draft, turn, pace)?;

        let (proposal, obstacles) = draft.finish(chance);
        let may_offer_more = obstacles.may_have_hidden_offers();
        if !self.note(obstacles, notices) {
            return Ok(None);
        }
        if proposal.is_none() && !may_offer_more {
            match turn.next(passes) {
                Some(next) => self.round.resume_at = Some(next),
                None => self.phase = Phase::EndOfRound,
            }
        }
        Ok(proposal)
    }

    /// The costly tiers come last, so what may offer cheaper moves again comes before them.
    fn before_tier(&mut self, tier: Tier) {
        let is_costly = tier >= Tier::Grows;
        let has_few_refusals = self.evidence.refused.len() < FEW_REFUSALS;
        if is_costly && has_few_refusals && self.refusal_age.has_module_changed {
            self.clear_refusals();
        } else if self
            .detour
            .as_ref()
            .is_some_and(|detour| is_costly || detour.steps >= LONGEST_DETOUR)
        {
            self.abandon_detour();
        }
    }

    /// Proposes the first half of the suspects, by risk.
    fn bisect(
        &mut self,
        suspects: &[Move],
        context: &Context<'_>,
        validators: Option<Validators<'_>>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Proposal>, Halt> {
        let half_of_risk = total_risk(suspects) * self.chunk_scale() / 2.0;
        let half = count_fitting(suspects, half_of_risk).min(suspects.len() - 1).max(1);
        let (front, back) = suspects.split_at(half);

        let mut draft = Draft::new(context, &self.evidence, self.current.clone(), validators);
        agenda::retake(&mut draft, front)?;

        // The chance that the front holds, given that all of them together do not.
        let all_hold = chance_of(suspects);
        let chance = (chance_of(draft.moves()) - all_hold) / (1.0 - all_hold).max(f32::EPSILON);

        let (proposal, obstacles) = draft.finish(chance);
        if !self.note(obstacles, notices) {
            return Ok(None);
        }
        if proposal.is_none() {
            self.evidence.refused.extend(front.iter().map(|impossible| impossible.id));
            self.suspect(back);
        }
        Ok(proposal)
    }

    fn end_round(&mut self) {
        self.phase = Phase::Gathering;
        if self.refusal_age.has_module_changed {
            self.clear_refusals();
        } else if self.round.has_gained {
            self.evidence.start_round();
            self.round =
                Round { number: self.round.number + 1, has_gained: false, resume_at: None };
        } else {
            self.phase = Phase::Finished;
        }
    }

    /// Returns false if a pass has panicked, which spoils the draft.
    fn note(&mut self, obstacles: Obstacles, notices: &mut Vec<Notice>) -> bool {
        self.evidence.refused.extend(obstacles.refused);
        self.evidence.doubted.extend(obstacles.doubted);
        for pass in obstacles.fruitless {
            self.evidence.back_off(pass);
        }

        let Some((pass, message)) = obstacles.panic else { return true };
        self.evidence.panicked.insert(pass);
        notices.push(Notice::PassPanicked { pass, message });
        false
    }

    fn accept(&mut self, proposal: &Proposal) {
        if proposal.candidate.complexity() < self.best().complexity() {
            self.detour = None;
            self.round.has_gained = true;
            self.is_opening = false;
        } else if proposal.grows && self.detour.is_none() {
            self.start_detour(proposal.moves[0]);
        }

        self.evidence.record_success(&proposal.moves);
        self.evidence.refused.extend(&proposal.refused_on_the_way);
        self.advance_to(proposal.candidate.clone());
    }

    fn advance_to(&mut self, candidate: Rc<CaseCandidate>) {
        self.current = candidate;
        self.round.resume_at = None;
        self.refusal_age.has_module_changed = true;

        let has_lost_a_quarter =
            self.current.case.instruction_count() * 4 <= self.refusal_age.size_when_cleared * 3;
        if has_lost_a_quarter {
            self.clear_refusals();
        }
    }

    fn suspect(&mut self, suspects: &[Move]) {
        self.phase =
            if suspects.is_empty() { Phase::Gathering } else { Phase::Bisecting(suspects.into()) };
    }

    fn blame(&mut self, passes: &PassList, culprit: Move) {
        self.phase = Phase::Gathering;
        self.evidence.record_failure(culprit, self.round.number);
        self.has_lost_bug_to_cosmetics |= passes[culprit.id.pass].has(Property::Cosmetic);
    }

    fn clear_refusals(&mut self) {
        self.evidence.refused.clear();
        let size_when_cleared = self.current.case.instruction_count();
        self.refusal_age = RefusalAge { has_module_changed: false, size_when_cleared };
        self.round.resume_at = None;
    }

    fn start_detour(&mut self, cause: Move) {
        let detour =
            Detour { best: self.current.clone(), evidence: self.evidence.clone(), cause, steps: 0 };
        self.detour = Some(Rc::new(detour));

        // The point of a detour is to make possible what was not.
        self.evidence.failed.retain(|id, _| id.anchor != cause.id.anchor);
    }

    fn abandon_detour(&mut self) {
        let Some(detour) = self.detour.take() else { return };
        let Detour { best, mut evidence, cause, .. } = Rc::unwrap_or_clone(detour);
        evidence.panicked = std::mem::take(&mut self.evidence.panicked);
        evidence.record_failure(cause, self.round.number);

        self.evidence = evidence;
        self.current = best;
        self.round.resume_at = None;
    }

    fn chunk_scale(&mut self) -> f32 {
        self.jitter.as_mut().map_or(1.0, |rng| rng.random_range(0.6..1.4))
    }
}

/// No compiler numbers its ids in the order of their definitions, as the last pass does.
fn may_be_result(module: &Module) -> bool {
    let mut ids = module.instructions().filter_map(Instruction::result).zip(1..);
    let size = module.instruction_count();

    size <= LARGEST_THOROUGH_ROUND
        || size <= LARGEST_OPENING && ids.all(|(id, place)| id.0 == place)
}

/// For when verdicts have proved untrue.
impl Strategy {
    /// Goes on from another module, with what has been learned.
    pub fn move_to(&mut self, best: Rc<CaseCandidate>) {
        if let Some(detour) = self.detour.take() {
            self.evidence = detour.evidence.clone();
        }
        self.evidence.refused.clear();
        self.phase = Phase::Gathering;
        self.round.has_gained = true;
        self.advance_to(best);
    }

    /// Forgets which moves failed, since with a flaky test they may have been unlucky.
    pub fn forget_blame(&mut self) {
        self.evidence.forget_blame();
    }

    /// Starts again from the best module, and keeps nothing that a verdict taught.
    pub fn restarted(&self, seed: u64) -> Self {
        let mut fresh = Self::new(self.best().clone(), seed);
        fresh.is_opening = false;
        fresh.evidence.panicked = self.evidence.panicked.clone();
        fresh
    }
}
