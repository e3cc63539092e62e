//! Chooses the next candidate from the verdicts so far.
//!
//! If a candidate loses the bug, its moves are bisected by risk until one is to blame. What failed
//! is tried again in the next round, and the search ends with a round that gains nothing.

use std::rc::Rc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::candidate::Candidate;
use reducer_passes::ir::opcodes;
use rustc_hash::FxHashSet;

use super::agenda::{self, Agenda, Stage, Tier};
use super::chunk::count_fitting;
use super::draft::{Draft, Setbacks, Trial};
use super::forecast::Forecast;
use super::memory::{Key, Memory, Move, Verdicts, chance_of, total_risk};
use super::workshop::{Halt, Note, Workshop};
use super::{SLOW_TO_VALIDATE, Settings, Validator};

const FEW_REFUSALS: usize = 200;
/// How many candidates a move that grows the module is given to pay off.
const LONGEST_DETOUR: u32 = 40;

/// The way back from a move that grew the module.
#[derive(Clone)]
struct Detour {
    best: Rc<Candidate>,
    memory: Memory,
    cause: Move,
    trials: u32,
}

#[derive(Clone)]
pub struct Strategy {
    /// The best module, except during a detour.
    current: Rc<Candidate>,
    detour: Option<Rc<Detour>>,
    memory: Memory,
    verdicts: Verdicts,
    forecast: Forecast,
    /// Moves that lose the bug when they are all applied to `current`.
    suspects: Rc<[Move]>,
    /// The stages before this one have nothing to offer for `current`.
    stage: Stage,
    round: u32,
    gained_in_round: bool,
    /// The module has changed since some opportunity was refused.
    has_stale_refusals: bool,
    size_at_last_amnesty: usize,
    /// Set until the first gain for an input that may be an earlier result. Single moves repeat the
    /// last round of the run that made it, so a result is not reduced any further.
    moves_singly: bool,
    validator_is_binding: bool,
    validator_has_seen_current: bool,
    jitter: Option<Xoshiro256PlusPlus>,
    /// A move that hardly ever matters to a bug has lost this one.
    pub has_seen_oddity: bool,
}

impl Strategy {
    pub fn new(input: Rc<Candidate>, settings: &Settings) -> Self {
        let size = input.snapshot.instruction_count();
        let names = input.snapshot.globals().filter(|global| opcodes::is_name(global.op)).count();
        let is_like_a_result = size <= 300 && names <= 3;
        Self {
            current: input,
            detour: None,
            memory: Memory::default(),
            verdicts: Verdicts::default(),
            forecast: Forecast::default(),
            suspects: Rc::default(),
            stage: 0,
            round: 0,
            gained_in_round: false,
            has_stale_refusals: false,
            size_at_last_amnesty: size,
            moves_singly: is_like_a_result,
            validator_is_binding: !settings.validator_rejects_input,
            validator_has_seen_current: true,
            jitter: (settings.seed != 0).then(|| Xoshiro256PlusPlus::seed_from_u64(settings.seed)),
            has_seen_oddity: false,
        }
    }

    pub fn best(&self) -> &Rc<Candidate> {
        self.detour.as_ref().map_or(&self.current, |detour| &detour.best)
    }

    /// Goes on from another module, with what has been learned.
    pub fn moved_to(mut self, best: Rc<Candidate>) -> Self {
        if let Some(detour) = self.detour.take() {
            self.memory = detour.memory.clone();
        }
        self.verdicts.forget_interesting();
        self.memory.refused.clear();
        self.suspects = Rc::default();
        self.advance_to(best);
        self.gained_in_round = true;
        self
    }

    /// Starts again from the best module, and keeps nothing that a boring verdict taught.
    pub fn afresh(&self, settings: &Settings) -> Self {
        let mut fresh = Self::new(self.best().clone(), settings);
        fresh.moves_singly = false;
        fresh.memory.panicked = self.memory.panicked.clone();
        fresh.validator_is_binding = self.validator_is_binding;
        fresh
    }

    /// Forgets which moves failed, since with a flaky test they may have been unlucky.
    pub fn without_blame(mut self) -> Self {
        self.memory.failed.clear();
        self.memory.needed.clear();
        self
    }

    /// The next candidate that needs a test; `None` when no pass can gain any more.
    pub fn propose(
        &mut self,
        workshop: &Workshop<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Trial>, Halt> {
        self.consult_doubted_validator(workshop, notes)?;
        let validator = workshop.validator.filter(|_| self.validator_is_binding);
        let mut referee = None;
        loop {
            let Some(trial) = self.plan(workshop, referee, notes)? else { return Ok(None) };
            if let Some(is_interesting) = self.verdicts.get(trial.digest) {
                self.learn(workshop, &trial, is_interesting);
                continue;
            }
            let Some(validator) = validator.filter(|_| referee.is_none()) else {
                return Ok(Some(trial));
            };
            if workshop.may_validate_late
                && trial.candidate.snapshot.byte_count() > SLOW_TO_VALIDATE
            {
                return Ok(Some(Trial { is_unvalidated: true, ..trial }));
            }
            let Some(reason) = validator.objection(&trial.candidate.snapshot.to_bytes())? else {
                return Ok(Some(trial));
            };
            notes.push(Note::ValidatorRejected { pass: trial.chief_pass(), reason });
            referee = Some(validator);
        }
    }

    pub fn learn(&mut self, workshop: &Workshop<'_>, trial: &Trial, is_interesting: bool) {
        self.verdicts.insert(trial.digest, is_interesting);
        if let Some(detour) = &mut self.detour {
            Rc::make_mut(detour).trials += 1;
        }
        if is_interesting {
            self.accept(workshop, trial);
        } else {
            self.forecast.record_failure(&self.current.snapshot, &trial.candidate.snapshot);
            // Should bisection fail to narrow the suspects, it must still end.
            let is_stuck = (1..=trial.moves.len()).contains(&self.suspects.len());
            self.suspect(workshop, if is_stuck { &trial.moves[..1] } else { &trial.moves });
        }
    }

    fn accept(&mut self, workshop: &Workshop<'_>, trial: &Trial) {
        if trial.candidate.complexity < self.best().complexity {
            self.detour = None;
            self.gained_in_round = true;
            self.moves_singly = false;
        } else if trial.grows && self.detour.is_none() {
            let (best, memory) = (self.current.clone(), self.memory.clone());
            self.detour = Some(Rc::new(Detour { best, memory, cause: trial.moves[0], trials: 0 }));
            // The point of a detour is to make possible what was not.
            self.memory.failed.retain(|key, _| key.anchor != trial.moves[0].key.anchor);
        }
        self.memory.record_success(&trial.moves);
        self.memory.refused.extend(&trial.refused_later);
        self.advance_to(trial.candidate.clone());
        if !self.suspects.is_empty() {
            let cleared: FxHashSet<Key> = trial.moves.iter().map(|taken| taken.key).collect();
            let rest = self.suspects.iter().filter(|suspect| !cleared.contains(&suspect.key));
            self.suspect(workshop, &rest.copied().collect::<Vec<_>>());
        }
    }

    fn advance_to(&mut self, candidate: Rc<Candidate>) {
        self.current = candidate;
        self.stage = 0;
        self.has_stale_refusals = true;
        self.validator_has_seen_current = false;
        if self.current.snapshot.instruction_count() * 4 <= self.size_at_last_amnesty * 3 {
            self.forgive_refusals();
        }
    }

    fn forgive_refusals(&mut self) {
        self.memory.refused.clear();
        self.has_stale_refusals = false;
        self.size_at_last_amnesty = self.current.snapshot.instruction_count();
        self.stage = 0;
    }

    fn suspect(&mut self, workshop: &Workshop<'_>, moves: &[Move]) {
        let &[culprit] = moves else { return self.suspects = moves.into() };
        self.suspects = Rc::default();
        self.memory.record_failure(culprit, self.round);
        self.has_seen_oddity |= workshop.passes[culprit.key.pass].risk <= 0.02;
    }

    fn consult_doubted_validator(
        &mut self,
        workshop: &Workshop<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<(), Halt> {
        if let Some(validator) = workshop.validator.filter(|_| !self.validator_is_binding)
            && !std::mem::replace(&mut self.validator_has_seen_current, true)
            && validator.objection(&self.best().snapshot.to_bytes())?.is_none()
        {
            self.validator_is_binding = true;
            notes.push(Note::ValidatorRequired);
        }
        Ok(())
    }

    fn plan(
        &mut self,
        workshop: &Workshop<'_>,
        referee: Option<&dyn Validator>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Trial>, Halt> {
        loop {
            workshop.may_go_on()?;
            if self.suspects.is_empty() && !self.open_next_pass(workshop) {
                return Ok(None);
            }
            let boldness = self.jitter.as_mut().map_or(1.0, |rng| rng.random_range(0.6..1.4));
            let half = count_fitting(&self.suspects, total_risk(&self.suspects) * boldness / 2.0)
                .min(self.suspects.len().saturating_sub(1))
                .max(1);
            let mut draft = Draft::new(workshop, &self.memory, self.current.clone(), referee);
            let chance = match self.suspects.get(..half) {
                Some(front) => {
                    agenda::replay(&mut draft, front)?;
                    let (all, part) = (chance_of(&self.suspects), chance_of(&draft.moves));
                    (part - all) / (1.0 - all).max(f32::EPSILON)
                }
                None => Agenda {
                    workshop,
                    memory: &self.memory,
                    round: self.round,
                    may_finish: !self.gained_in_round,
                    moves_singly: self.moves_singly && self.detour.is_none(),
                    boldness,
                }
                .gather(&mut draft, self.stage)?,
            };
            let (trial, Setbacks { refused, fruitless, panic }) = draft.finish(chance);
            self.memory.refused.extend(refused);
            fruitless.into_iter().for_each(|pass| self.memory.put_out_of_luck(pass));
            if let Some(note @ Note::PassPanicked { pass, .. }) = panic {
                self.memory.panicked.insert(pass);
                notes.push(note);
            } else if let Some(trial) = trial {
                let chance =
                    self.forecast.chance(&self.current.snapshot, &trial.candidate.snapshot, chance);
                return Ok(Some(Trial { chance, ..trial }));
            } else if self.suspects.is_empty() {
                self.stage += 1;
            } else {
                self.memory.refused.extend(self.suspects[..half].iter().map(|idle| idle.key));
                self.suspects = self.suspects[half..].into();
            }
        }
    }

    /// Deals with the end of a tier, a detour or a round; `false` at the end of the search.
    fn open_next_pass(&mut self, workshop: &Workshop<'_>) -> bool {
        let tier = agenda::tier_at(workshop, self.stage);
        let is_past_untried = tier.is_none_or(|tier| tier >= Tier::Grows);
        // Trying many refusals again takes long, so that waits for the end of the round.
        let is_cheap = self.memory.refused.len() < FEW_REFUSALS;
        if self.has_stale_refusals && tier.is_none_or(|_| is_past_untried && is_cheap) {
            self.forgive_refusals();
        } else if let Some(detour) =
            self.detour.take_if(|detour| is_past_untried || detour.trials >= LONGEST_DETOUR)
        {
            let Detour { best, memory, cause, .. } = Rc::unwrap_or_clone(detour);
            self.memory.panicked = std::mem::replace(&mut self.memory, memory).panicked;
            self.memory.record_failure(cause, self.round);
            (self.current, self.stage) = (best, 0);
        } else if tier.is_none() {
            self.round += 1;
            self.stage = 0;
            return std::mem::take(&mut self.gained_in_round);
        }
        true
    }
}
