//! Chooses the next candidate.
//!
//! A test tells most when it could go either way. So a candidate takes untried opportunities, pass
//! after pass, until their risks add up to even odds. If it loses the bug, its moves are bisected by
//! risk until one is to blame. What failed is tried again, singly, only when all else has been.

use std::rc::Rc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::analysis::Snapshot;
use reducer_passes::candidate::Candidate;
use reducer_passes::edit::{Edit, Opportunity};
use reducer_passes::ir::opcodes;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::count_fitting;
use super::draft::{Draft, Progress};
use super::memory::{Digest, Key, Memory, Move, Verdicts, total_risk};
use super::workshop::{Halt, Note, PassIndex, Workshop};
use super::{SLOW_TO_VALIDATE, Settings, Validator};

/// The risk at which a candidate is as likely as not to keep the bug.
const EVEN_ODDS: f32 = std::f32::consts::LN_2;
/// Keeps the cost of one candidate linear in the module.
const MOST_CHUNKS: usize = 48;
/// How many candidates a move that grows the module is given to pay off.
const LONGEST_DETOUR: u32 = 40;

/// Each tier is used up before the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Untried,
    /// Of a pass that keeps failing, which must not starve the others.
    OutOfLuck,
    /// Late, since each hang costs a timeout and may reset a GPU.
    MayHang,
    Grows,
    /// Failed in an earlier round.
    Retry,
    /// Renumbering, which any later gain would undo.
    Finish,
}

const TIERS: [Tier; 6] =
    [Tier::Untried, Tier::OutOfLuck, Tier::MayHang, Tier::Grows, Tier::Retry, Tier::Finish];

/// A candidate that awaits its verdict.
pub struct Trial {
    pub candidate: Rc<Candidate>,
    pub moves: Vec<Move>,
    /// The estimated chance that it is interesting.
    pub chance: f32,
    digest: Digest,
    /// The validator has yet to see it.
    pub is_unvalidated: bool,
    grows: bool,
    refused_later: FxHashSet<Key>,
}

impl Trial {
    /// The pass that takes the greatest risk.
    pub fn chief_pass(&self) -> PassIndex {
        let runs = self.moves.chunk_by(|a, b| a.key.pass == b.key.pass);
        runs.max_by(|a, b| total_risk(a).total_cmp(&total_risk(b))).map_or(0, |run| run[0].key.pass)
    }
}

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
    /// Moves that lose the bug when they are all applied to `current`.
    suspects: Rc<[Move]>,
    /// How many pairs of tier and pass have nothing to offer for `current`.
    exhausted: usize,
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
            suspects: Rc::default(),
            exhausted: 0,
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
            self.suspect(workshop, &trial.moves);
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
        self.exhausted = 0;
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
        self.exhausted = 0;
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
            let stretch = self.jitter.as_mut().map_or(1.0, |rng| rng.random_range(0.6..1.4));
            let half = count_fitting(&self.suspects, total_risk(&self.suspects) * stretch / 2.0)
                .min(self.suspects.len().saturating_sub(1))
                .max(1);
            let mut draft = Draft::new(workshop, &self.memory, self.current.clone(), referee);
            let chance = match self.suspects.get(..half) {
                Some(front) => {
                    replay(&mut draft, front)?;
                    1.0 - total_risk(&draft.moves) / total_risk(&self.suspects)
                }
                None => self.gather(&mut draft, workshop, EVEN_ODDS * stretch)?,
            };
            let Draft {
                candidate,
                moves,
                renumbers,
                grows,
                refused_at_start,
                refused_later,
                fruitless,
                panic,
                ..
            } = draft;
            self.memory.refused.extend(refused_at_start);
            fruitless.into_iter().for_each(|pass| self.memory.put_out_of_luck(pass));
            if let Some(note @ Note::PassPanicked { pass, .. }) = panic {
                self.memory.panicked.insert(pass);
                notes.push(note);
            } else if !moves.is_empty() {
                let digest = Digest::of(&candidate.snapshot);
                let digest = if renumbers { digest.without_shape() } else { digest };
                let chance = chance.clamp(0.03, 0.97);
                return Ok(Some(Trial {
                    candidate,
                    moves,
                    chance,
                    digest,
                    is_unvalidated: false,
                    grows,
                    refused_later,
                }));
            } else if self.suspects.is_empty() {
                self.exhausted += 1;
            } else {
                self.memory.refused.extend(self.suspects[..half].iter().map(|idle| idle.key));
                self.suspects = self.suspects[half..].into();
            }
        }
    }

    /// Deals with the end of a tier, a detour or a round; `false` at the end of the search.
    fn open_next_pass(&mut self, workshop: &Workshop<'_>) -> bool {
        let tier = self.exhausted.checked_div(workshop.passes.len()).and_then(|at| TIERS.get(at));
        let is_past_untried = tier.is_none_or(|&tier| tier >= Tier::Grows);
        if is_past_untried && self.has_stale_refusals {
            self.forgive_refusals();
        } else if let Some(detour) =
            self.detour.take_if(|detour| is_past_untried || detour.trials >= LONGEST_DETOUR)
        {
            let Detour { best, memory, cause, .. } = Rc::unwrap_or_clone(detour);
            self.memory.panicked = std::mem::replace(&mut self.memory, memory).panicked;
            self.memory.record_failure(cause, self.round);
            (self.current, self.exhausted) = (best, 0);
        } else if tier.is_none() {
            self.round += 1;
            self.exhausted = 0;
            return std::mem::take(&mut self.gained_in_round);
        }
        true
    }

    /// Starts with the first pass that has something to offer, and adds what else fits. Returns
    /// the chance that the draft keeps the bug.
    fn gather(
        &self,
        draft: &mut Draft<'_>,
        workshop: &Workshop<'_>,
        budget: f32,
    ) -> Result<f32, Halt> {
        let pass_count = workshop.passes.len();
        let first_tier = TIERS[self.exhausted / pass_count];
        let has_retries_that_gain = first_tier == Tier::Retry && self.memory.retries_gained > 1;
        let is_single = first_tier >= Tier::Grows && !has_retries_that_gain
            || self.moves_singly && self.detour.is_none();
        let budget = if is_single { 0.0 } else { budget };
        let extend = |draft: &mut Draft<'_>, stage: usize| {
            let select = |snapshot: &Snapshot, opportunity: &Opportunity, planned: Move| {
                let tier = self.tier_of(snapshot, opportunity, planned.key);
                let risk = match tier.filter(|&tier| tier == TIERS[stage / pass_count])? {
                    _ if opportunity.grows => 4.0 * EVEN_ODDS,
                    Tier::Retry => 1.0 / (1.0 + self.memory.retries_gained as f32),
                    _ => planned.risk,
                };
                Some(Move { risk, ..planned })
            };
            draft.extend(stage % pass_count, &select, budget)
        };
        let mut progress = extend(draft, self.exhausted)?;
        for _ in 1..MOST_CHUNKS {
            if is_single || progress != Progress::Extended {
                break;
            }
            let mut stages = 0..(first_tier as usize + 1) * pass_count;
            progress = Progress::Exhausted;
            while let Some(stage) = stages.next().filter(|_| progress == Progress::Exhausted) {
                progress = extend(draft, stage)?;
            }
        }
        Ok(match first_tier {
            Tier::Retry if is_single => 0.0,
            Tier::Grows => 0.8,
            _ => (-total_risk(&draft.moves)).exp(),
        })
    }

    /// `None` for what has failed in this round.
    fn tier_of(&self, snapshot: &Snapshot, opportunity: &Opportunity, key: Key) -> Option<Tier> {
        match self.memory.failed.get(&key) {
            Some(&round) => (round < self.round).then_some(Tier::Retry),
            None if opportunity.edits == [Edit::Renumber] => {
                (!self.gained_in_round).then_some(Tier::Finish)
            }
            None if opportunity.grows => Some(Tier::Grows),
            None if opportunity.may_hang(snapshot) => Some(Tier::MayHang),
            None if self.memory.is_out_of_luck(key.pass) => Some(Tier::OutOfLuck),
            None => Some(Tier::Untried),
        }
    }
}

/// Finds these moves again, in the draft's module, and takes them.
fn replay(draft: &mut Draft<'_>, moves: &[Move]) -> Result<(), Halt> {
    for run in moves.chunk_by(|a, b| a.key.pass == b.key.pass) {
        let mut wanted: FxHashMap<Key, Move> = run.iter().map(|&m| (m.key, m)).collect();
        for _ in 0..MOST_CHUNKS {
            let before = draft.moves.len();
            let select =
                |_: &Snapshot, _: &Opportunity, found: Move| wanted.get(&found.key).copied();
            let progress = draft.extend(run[0].key.pass, &select, f32::INFINITY)?;
            draft.moves[before..].iter().for_each(|taken| _ = wanted.remove(&taken.key));
            if progress != Progress::Extended || wanted.is_empty() {
                break;
            }
        }
    }
    Ok(())
}
