//! Builds one candidate out of chunks, each from one pass and applied to the result of the last.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::candidate::Candidate;
use reducer_passes::edit::{Edit, Opportunity};
use reducer_passes::ir::opcodes;
use rustc_hash::FxHashSet;

use super::Validator;
use super::chunk::{Chunk, count_fitting, fill};
use super::memory::{Digest, Key, Memory, Move, total_risk};
use super::workshop::{Halt, Note, PassIndex, Workshop};

/// A pass may spend this many attempts times instructions on one chunk before the others get a turn.
const EFFORT: usize = 200_000;
const FEWEST_ATTEMPTS: usize = 24;

/// Says whether an opportunity may be taken, and at what risk if not the usual one.
pub type Select<'a> = &'a dyn Fn(&Snapshot, &Opportunity, Move) -> Option<Move>;

pub struct Draft<'a> {
    workshop: &'a Workshop<'a>,
    memory: &'a Memory,
    /// Asked about every chunk. That is slow, so it is done only to find what it objects to.
    referee: Option<&'a dyn Validator>,
    attempts_left: usize,
    candidate: Rc<Candidate>,
    pub moves: Vec<Move>,
    renumbers: bool,
    pub grows: bool,
    refused_later: FxHashSet<Key>,
    setbacks: Setbacks,
}

/// What drafting has shown, whatever the test will say.
#[derive(Default)]
pub struct Setbacks {
    /// What gave no candidate from the draft's starting point.
    pub refused: FxHashSet<Key>,
    /// The passes that were passed over for giving only refusals, at great cost.
    pub fruitless: Vec<PassIndex>,
    pub panic: Option<Note>,
}

/// A candidate that awaits its verdict.
pub struct Trial {
    pub candidate: Rc<Candidate>,
    pub moves: Vec<Move>,
    /// The estimated chance that it is interesting.
    pub chance: f32,
    pub digest: Digest,
    /// The validator has yet to see it.
    pub is_unvalidated: bool,
    pub grows: bool,
    /// What gave no candidate along the way, which counts only if this one is accepted.
    pub refused_later: FxHashSet<Key>,
}

impl Trial {
    /// The pass that takes the greatest risk.
    pub fn chief_pass(&self) -> PassIndex {
        let runs = self.moves.chunk_by(|a, b| a.key.pass == b.key.pass);
        runs.max_by(|a, b| total_risk(a).total_cmp(&total_risk(b))).map_or(0, |run| run[0].key.pass)
    }
}

#[derive(PartialEq, Eq)]
pub enum Progress {
    Extended,
    /// The pass has nothing more to offer.
    Exhausted,
    /// Its next opportunity is too risky to share this candidate.
    Full,
}

impl<'a> Draft<'a> {
    pub fn new(
        workshop: &'a Workshop<'a>,
        memory: &'a Memory,
        start: Rc<Candidate>,
        referee: Option<&'a dyn Validator>,
    ) -> Self {
        Self {
            workshop,
            memory,
            referee,
            attempts_left: 0,
            candidate: start,
            moves: Vec::new(),
            renumbers: false,
            grows: false,
            refused_later: FxHashSet::default(),
            setbacks: Setbacks::default(),
        }
    }

    /// There is no trial if the draft took no move.
    pub fn finish(self, chance: f32) -> (Option<Trial>, Setbacks) {
        let Self { candidate, moves, renumbers, grows, refused_later, setbacks, .. } = self;
        let trial = (!moves.is_empty()).then(|| {
            let digest = Digest::of(&candidate.snapshot);
            let digest = if renumbers { digest.without_shape() } else { digest };
            Trial { candidate, moves, chance, digest, is_unvalidated: false, grows, refused_later }
        });
        (trial, setbacks)
    }

    /// Adds one chunk of the pass, so that the risk of the whole draft comes to about `budget`.
    pub fn extend(
        &mut self,
        pass: PassIndex,
        select: Select<'_>,
        budget: f32,
    ) -> Result<Progress, Halt> {
        if self.memory.panicked.contains(&pass) || self.setbacks.fruitless.contains(&pass) {
            return Ok(Progress::Exhausted);
        }
        catch_unwind(AssertUnwindSafe(|| self.add_chunk(pass, select, budget))).unwrap_or_else(
            |payload| {
                let text = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
                let message = text.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default();
                self.setbacks.panic = Some(Note::PassPanicked { pass, message });
                Ok(Progress::Full)
            },
        )
    }

    fn add_chunk(
        &mut self,
        pass: PassIndex,
        select: Select<'_>,
        budget: f32,
    ) -> Result<Progress, Halt> {
        let (start, memory) = (self.candidate.clone(), self.memory);
        let (snapshot, finder) = (&start.snapshot, self.workshop.passes[pass]);
        let (correction, refused_later) = (memory.correction(pass), self.refused_later.clone());
        let found = finder.opportunities_given(snapshot, &|tag| memory.needed.contains(&tag));
        let mut offers = found.filter_map(|opportunity| {
            let anchor = snapshot.at(opportunity.anchor);
            let key = Key { pass, anchor: anchor.tag, variant: opportunity.variant };
            if memory.refused.contains(&key)
                || refused_later.contains(&key)
                || snapshot.is_pinned(anchor)
            {
                return None;
            }
            let stated_risk = opportunity.risk.unwrap_or(finder.risk);
            let is_removal = opportunity.is_removal();
            let usual = Move { key, stated_risk, risk: stated_risk * correction, is_removal };
            select(snapshot, &opportunity, usual).map(|planned| (opportunity, planned))
        });
        let room = budget - total_risk(&self.moves);
        let mut spare = Chunk::default();
        self.attempts_left = match memory.is_out_of_luck(pass) {
            // What is refused along the way is forgotten if the test fails, so it must be cheap.
            _ if !self.moves.is_empty() => FEWEST_ATTEMPTS,
            true => usize::MAX,
            false => (EFFORT / snapshot.instruction_count().max(1)).max(FEWEST_ATTEMPTS),
        };
        while self.attempts_left > 0 {
            self.workshop.may_go_on()?;
            let mut chunk = fill(snapshot, spare, &mut offers, room);
            if chunk.moves.is_empty() {
                return Ok(Progress::Exhausted);
            }
            let fitting = count_fitting(&chunk.moves, room).max(self.moves.is_empty().into());
            if fitting == 0 {
                return Ok(Progress::Full);
            }
            spare = chunk.split_off(fitting);
            if self.apply_valid_part(&start, chunk)? {
                return Ok(Progress::Extended);
            }
        }
        if !self.moves.is_empty() {
            return Ok(Progress::Full);
        }
        self.setbacks.fruitless.push(pass);
        Ok(Progress::Exhausted)
    }

    /// Applies the chunk, without those of its opportunities that bisection shows to spoil it.
    fn apply_valid_part(&mut self, start: &Candidate, chunk: Chunk) -> Result<bool, Halt> {
        // Each attempt takes linear time, so settle for a part rather than search a huge chunk.
        let mut patience = 8 + 2 * chunk.moves.len().ilog2();
        let (mut kept, mut result, mut pending) = (Chunk::default(), None, vec![chunk]);
        while let Some(part) = pending.pop() {
            if self.attempts_left == 0 || patience == 0 && result.is_some() {
                break;
            }
            self.workshop.may_go_on()?;
            self.attempts_left -= 1;
            patience = patience.saturating_sub(1);
            let before = kept.moves.len();
            part.into_items().for_each(|item| kept.push(item));
            if let Some(applied) = self.attempt(start, &kept)? {
                result = Some(applied);
                continue;
            }
            let mut part = kept.split_off(before);
            if let [spoiler] = part.moves[..] {
                let is_at_start = self.moves.is_empty() && before == 0;
                if is_at_start { &mut self.setbacks.refused } else { &mut self.refused_later }
                    .insert(spoiler.key);
            } else {
                pending.extend([part.split_off(part.moves.len() / 2), part]);
            }
        }
        let Some((candidate, took_effect)) = result else { return Ok(false) };
        self.candidate = Rc::new(candidate);
        for ((opportunity, taken), _) in kept.into_items().zip(took_effect).filter(|item| item.1) {
            self.renumbers |= opportunity.edits.contains(&Edit::Renumber);
            self.grows |= opportunity.grows;
            self.moves.push(taken);
        }
        Ok(true)
    }

    fn attempt(
        &self,
        start: &Candidate,
        chunk: &Chunk,
    ) -> Result<Option<(Candidate, Vec<bool>)>, Halt> {
        let Ok((candidate, took_effect)) = start.attempt(&chunk.opportunities) else {
            return Ok(None);
        };
        if self.is_hopeless(start, chunk, &candidate) {
            return Ok(None);
        }
        let objection =
            self.referee.map(|referee| referee.objection(&candidate.snapshot.to_bytes()));
        Ok(objection.transpose()?.flatten().is_none().then_some((candidate, took_effect)))
    }

    /// Something that the bug is known to need has gone in passing, with nothing in its place.
    fn is_hopeless(&self, start: &Candidate, chunk: &Chunk, result: &Candidate) -> bool {
        let needed = &self.memory.needed;
        let count = |candidate: &Candidate| {
            // Of a construct, the bug may need just one exit.
            let all = candidate.snapshot.instructions();
            all.filter(|i| needed.contains(&i.tag) && !opcodes::is_merge(i.op)).count()
        };
        let retried = chunk.moves.iter().filter(|m| m.is_removal && needed.contains(&m.key.anchor));
        !needed.is_empty()
            && chunk.opportunities.iter().all(Opportunity::only_deletes)
            && retried.count() == 0
            && count(result) < count(start)
    }
}
