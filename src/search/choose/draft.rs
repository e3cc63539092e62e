//! Builds one candidate out of chunks, each from one pass and applied to the result of the last.

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::candidate::Candidate;
use reducer_passes::edit::{Edit, Opportunity};
use reducer_passes::ir::opcodes;
use rustc_hash::FxHashSet;

use super::chunk::Chunk;
use super::evidence::Evidence;
use super::moves::{Move, MoveId, count_fitting, total_risk};
use super::proposal::Proposal;
use crate::search::context::{Context, Halt, PassIndex};
use crate::search::interface::Validator;
use crate::search::tuning::{EFFORT_FOR_A_CHUNK, FEWEST_ATTEMPTS};

/// Says whether an opportunity may be taken, and at what risk if not the usual one.
pub type Filter<'a> = &'a dyn Fn(&Snapshot, &Opportunity, Move) -> Option<Move>;

pub struct Draft<'a> {
    context: &'a Context<'a>,
    evidence: &'a Evidence,
    /// Asked about every chunk. That is slow, so it is done only to find what it objects to.
    validator: Option<&'a dyn Validator>,
    /// For the chunk that is being added.
    attempts_left: usize,
    so_far: Proposal,
    obstacles: Obstacles,
}

/// What drafting has shown, whatever the test will say.
#[derive(Default)]
pub struct Obstacles {
    /// The moves that gave no candidate from the draft's starting point.
    pub refused: FxHashSet<MoveId>,
    /// The passes that were given up on for offering only such moves, at great cost.
    pub fruitless: Vec<PassIndex>,
    pub panic: Option<(PassIndex, String)>,
}

/// What came of asking a pass for a chunk.
#[derive(PartialEq, Eq)]
pub enum Extension {
    Added,
    /// The pass has nothing more to offer.
    Exhausted,
    /// Its next move is too risky to share this candidate.
    Full,
}

/// A chunk's result, and which of its opportunities took effect.
type Applied = (Candidate, Vec<bool>);

impl<'a> Draft<'a> {
    pub fn new(
        context: &'a Context<'a>,
        evidence: &'a Evidence,
        start: Rc<Candidate>,
        validator: Option<&'a dyn Validator>,
    ) -> Self {
        let so_far = Proposal {
            candidate: start,
            moves: Vec::new(),
            chance: 1.0,
            grows: false,
            renumbers: false,
            refused_on_the_way: FxHashSet::default(),
        };
        Self {
            context,
            evidence,
            validator,
            attempts_left: 0,
            so_far,
            obstacles: Obstacles::default(),
        }
    }

    pub fn moves(&self) -> &[Move] {
        &self.so_far.moves
    }

    pub fn grows(&self) -> bool {
        self.so_far.grows
    }

    /// There is no proposal if the draft took no move.
    pub fn finish(self, chance: f32) -> (Option<Proposal>, Obstacles) {
        let proposal = Proposal { chance, ..self.so_far };
        (Some(proposal).filter(|proposal| !proposal.moves.is_empty()), self.obstacles)
    }

    /// Adds one chunk of the pass, so that the risk of the whole draft comes to about `budget`.
    /// An empty draft always takes at least one move.
    pub fn extend(
        &mut self,
        pass: PassIndex,
        filter: Filter<'_>,
        budget: f32,
    ) -> Result<Extension, Halt> {
        if self.evidence.panicked.contains(&pass) || self.obstacles.fruitless.contains(&pass) {
            return Ok(Extension::Exhausted);
        }

        let outcome = catch_unwind(AssertUnwindSafe(|| self.add_chunk(pass, filter, budget)));
        outcome.unwrap_or_else(|payload| {
            self.obstacles.panic = Some((pass, panic_message(&*payload)));
            Ok(Extension::Full)
        })
    }

    fn add_chunk(
        &mut self,
        pass: PassIndex,
        filter: Filter<'_>,
        budget: f32,
    ) -> Result<Extension, Halt> {
        let start = self.so_far.candidate.clone();
        let snapshot = &start.snapshot;
        let evidence = self.evidence;
        let finder = &self.context.passes[pass];
        let risk_factor = evidence.risk_factor(pass);
        let refused_on_the_way = self.so_far.refused_on_the_way.clone();

        let found = finder.opportunities_given(snapshot, &|tag| evidence.needed.contains(&tag));
        let mut offers = found.filter_map(|opportunity| {
            let anchor = snapshot.at(opportunity.anchor);
            let id = MoveId { pass, anchor: anchor.tag, variant: opportunity.variant };
            let is_refused = evidence.refused.contains(&id) || refused_on_the_way.contains(&id);
            if is_refused || snapshot.is_pinned(anchor) {
                return None;
            }

            let stated_risk = opportunity.risk.unwrap_or(finder.risk);
            let risk = stated_risk * risk_factor;
            let usual = Move { id, stated_risk, risk, is_removal: opportunity.is_removal() };
            filter(snapshot, &opportunity, usual).map(|planned| (opportunity, planned))
        });

        let is_first_chunk = self.moves().is_empty();
        let room = budget - total_risk(self.moves());
        let mut left_over = Chunk::default();
        self.attempts_left = self.attempts_for(pass);
        while self.attempts_left > 0 {
            self.context.may_go_on()?;
            let mut chunk = left_over.filled(snapshot, &mut offers, room);
            if chunk.is_empty() {
                return Ok(Extension::Exhausted);
            }

            let fitting = count_fitting(&chunk.moves, room).max(is_first_chunk.into());
            if fitting == 0 {
                return Ok(Extension::Full);
            }
            left_over = chunk.split_off(fitting);
            if self.apply_valid_part(&start, chunk)? {
                return Ok(Extension::Added);
            }
        }

        if !is_first_chunk {
            return Ok(Extension::Full);
        }
        self.obstacles.fruitless.push(pass);
        Ok(Extension::Exhausted)
    }

    fn attempts_for(&self, pass: PassIndex) -> usize {
        if !self.moves().is_empty() {
            // What is refused on the way is forgotten if the test fails, so it must be cheap.
            FEWEST_ATTEMPTS
        } else if self.evidence.is_backed_off(pass) {
            // The others have had their turn.
            usize::MAX
        } else {
            let size = self.so_far.candidate.snapshot.instruction_count();
            (EFFORT_FOR_A_CHUNK / size.max(1)).max(FEWEST_ATTEMPTS)
        }
    }

    /// Applies the chunk, less those of its moves that bisection shows to spoil it. This costs no
    /// tests. Returns whether any move was left.
    fn apply_valid_part(&mut self, start: &Candidate, chunk: Chunk) -> Result<bool, Halt> {
        // Each attempt takes linear time, so settle for a part rather than search a huge chunk.
        let mut patience = 8 + 2 * chunk.len().ilog2();
        let needed_at_start = OnceCell::new();
        let mut kept = Chunk::default();
        let mut result = None;

        let mut pending = vec![chunk];
        while let Some(part) = pending.pop() {
            if self.attempts_left == 0 || patience == 0 && result.is_some() {
                break;
            }
            self.context.may_go_on()?;
            self.attempts_left -= 1;
            patience = patience.saturating_sub(1);

            let kept_before = kept.len();
            kept.extend(part.into_offers());
            if let Some(applied) = self.attempt(start, &kept, &needed_at_start)? {
                result = Some(applied);
                continue;
            }

            let mut part = kept.split_off(kept_before);
            match part.moves[..] {
                [spoiler] => self.refuse(spoiler.id, self.moves().is_empty() && kept.is_empty()),
                _ => pending.extend([part.split_off(part.len() / 2), part]),
            }
        }

        let Some(applied) = result else { return Ok(false) };
        self.adopt(kept, applied);
        Ok(true)
    }

    fn refuse(&mut self, id: MoveId, is_at_start: bool) {
        if is_at_start {
            self.obstacles.refused.insert(id);
        } else {
            self.so_far.refused_on_the_way.insert(id);
        }
    }

    fn adopt(&mut self, chunk: Chunk, (candidate, took_effect): Applied) {
        self.so_far.candidate = Rc::new(candidate);
        for ((opportunity, taken), took_effect) in chunk.into_offers().zip(took_effect) {
            if took_effect {
                self.so_far.renumbers |= opportunity.edits.contains(&Edit::Renumber);
                self.so_far.grows |= opportunity.grows;
                self.so_far.moves.push(taken);
            }
        }
    }

    /// `None` if the chunk gives no candidate that is worth a test.
    fn attempt(
        &self,
        start: &Candidate,
        chunk: &Chunk,
        needed_at_start: &OnceCell<usize>,
    ) -> Result<Option<Applied>, Halt> {
        let Ok((candidate, took_effect)) = start.attempt(&chunk.opportunities) else {
            return Ok(None);
        };

        // What the bug is known to need may go in passing, with nothing in its place.
        if self.should_keep_all_needed(chunk)
            && self.count_needed(&candidate)
                < *needed_at_start.get_or_init(|| self.count_needed(start))
        {
            return Ok(None);
        }

        if let Some(validator) = self.validator
            && validator.objection(&candidate.snapshot.to_bytes())?.is_some()
        {
            return Ok(None);
        }
        Ok(Some((candidate, took_effect)))
    }

    /// The chunk neither replaces anything, nor means to try a needed instruction again.
    fn should_keep_all_needed(&self, chunk: &Chunk) -> bool {
        let needed = &self.evidence.needed;
        let is_retry = |planned: &Move| planned.is_removal && needed.contains(&planned.id.anchor);
        !needed.is_empty()
            && chunk.opportunities.iter().all(Opportunity::hands_nothing_over)
            && !chunk.moves.iter().any(is_retry)
    }

    fn count_needed(&self, candidate: &Candidate) -> usize {
        let needed =
            candidate.snapshot.instructions().filter(|i| self.evidence.needed.contains(&i.tag));
        // Of a construct, the bug may need just one exit.
        needed.filter(|instruction| !opcodes::is_merge(instruction.op)).count()
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
    literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default()
}
