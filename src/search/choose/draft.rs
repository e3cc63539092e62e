//! Builds one candidate out of chunks, each from one pass and applied to the result of the last.

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{Edit, Opportunity};
use reducer_passes::ir::opcodes;
use reducer_passes::passes::{Guidance, Pass, Property};
use rustc_hash::FxHashSet;

use super::chunk::Chunk;
use super::evidence::Evidence;
use super::losses::OpcodeCounts;
use super::moves::{Anchor, Move, MoveId, count_fitting, total_risk};
use super::proposal::Proposal;
use super::validators::Validators;
use crate::case::ShaderId;
use crate::case::passes::{CaseOpportunity, CasePass, Effect};
use crate::search::candidate::CaseCandidate;
use crate::search::context::{AnyPass, Context, Halt, PassIndex};
use crate::search::interface::{Settings, is_slow_to_validate};
use crate::search::tuning::{EFFORT_FOR_A_CHUNK, FEWEST_ATTEMPTS, RISK_OF_HIDING};

/// The opportunity behind a move, if that is on a module.
pub type OnModule<'a> = Option<(&'a Snapshot, &'a Opportunity)>;

/// Says whether a move may be taken, and at what risk if not the usual one.
pub type Filter<'a> = &'a dyn Fn(OnModule<'_>, Move) -> Option<Move>;

pub struct Draft<'a> {
    context: &'a Context<'a>,
    evidence: &'a Evidence,
    /// Asked about every chunk. That is slow, so it is done only to find what they object to.
    validators: Option<Validators<'a>>,
    /// Leaves out the moves that seem to repeat what made an earlier candidate boring.
    pub avoids_known_losses: bool,
    start: Rc<CaseCandidate>,
    opcodes_at_start: OnceCell<OpcodeCounts>,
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
    /// Those that were left out for a known loss.
    pub doubted: FxHashSet<MoveId>,
    /// The passes that were given up on for offering only such moves, at great cost.
    pub fruitless: Vec<PassIndex>,
    pub panic: Option<(PassIndex, String)>,
    /// Some offers were passed over, since they clashed with others.
    has_clashes: bool,
}

impl Obstacles {
    /// A move that was left out may have kept its rivals from being tried.
    pub fn may_have_hidden_offers(&self) -> bool {
        let has_left_out = !self.refused.is_empty() || !self.doubted.is_empty();
        self.has_clashes && has_left_out && self.fruitless.is_empty()
    }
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
type Applied = (CaseCandidate, Vec<bool>);

/// Applies a chunk to the draft; `None` if that gives no candidate.
type Attempt<'a, O> = &'a dyn Fn(&Chunk<O>) -> Option<Applied>;

impl<'a> Draft<'a> {
    pub fn new(
        context: &'a Context<'a>,
        evidence: &'a Evidence,
        start: Rc<CaseCandidate>,
        validators: Option<Validators<'a>>,
    ) -> Self {
        let so_far = Proposal {
            candidate: start.clone(),
            moves: Vec::new(),
            chance: 1.0,
            grows: false,
            renumbers: false,
            refused_on_the_way: FxHashSet::default(),
        };
        Self {
            context,
            evidence,
            validators,
            avoids_known_losses: false,
            start,
            opcodes_at_start: OnceCell::new(),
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
        let finder = match self.context.passes[pass] {
            AnyPass::OnCase(finder) => return self.add_on_case((pass, finder), filter, budget),
            AnyPass::OnModule(finder) => finder,
        };

        // Later stages first, since what they stop reading the earlier ones need not write.
        let only = self.context.settings.only_shader;
        for &shader in start.modules.keys().rev().filter(|&&id| only.is_none_or(|only| id == only))
        {
            match self.add_on_module((pass, finder), shader, filter, budget)? {
                Extension::Exhausted => {}
                extension => return Ok(extension),
            }
        }
        Ok(Extension::Exhausted)
    }

    fn add_on_module(
        &mut self,
        (pass, finder): (PassIndex, &Pass),
        shader: ShaderId,
        filter: Filter<'_>,
        budget: f32,
    ) -> Result<Extension, Halt> {
        let start = self.so_far.candidate.clone();
        let snapshot = &start.modules[&shader].snapshot;
        let evidence = self.evidence;
        let settings = self.context.settings;
        let plan = self.planner_for(pass);

        let is_needed = |tag| evidence.needed.contains(&Anchor { shader, tag });
        let trace = finder.has(Property::NeedsTrace).then(|| start.trace(shader)).flatten();
        let found = finder.opportunities_given(snapshot, Guidance { is_needed: &is_needed, trace });
        let mut offers = found.filter_map(|opportunity| {
            let anchor = snapshot.at(opportunity.anchor);
            let is_barred = settings.keeps_results && !opportunity.keeps_values
                || settings.keeps_loops_finite && opportunity.may_hang(snapshot);
            if is_barred || snapshot.is_pinned(anchor) {
                return None;
            }

            let anchor = Some((Anchor { shader, tag: anchor.tag }, anchor.opcode()));
            let usual = plan(anchor, opportunity.variant, opportunity.risk.unwrap_or(finder.risk))?;
            let usual = Move { is_removal: opportunity.is_removal(), ..usual };
            filter(Some((snapshot, &opportunity)), usual).map(|planned| (opportunity, planned))
        });

        let needed_at_start = OnceCell::new();
        let attempt = |chunk: &Chunk<Opportunity>| {
            let (next, took_effect) = start.attempt_on_module(shader, &chunk.opportunities)?;

            // What the bug is known to need may go in passing, with nothing in its place.
            let count = |candidate| count_needed(evidence, candidate, shader);
            let has_lost_needed = should_keep_all_needed(evidence, chunk)
                && count(&next) < *needed_at_start.get_or_init(|| count(&start));
            (!has_lost_needed).then_some((next, took_effect))
        };
        let fill = |chunk: Chunk<Opportunity>, room| chunk.filled(snapshot, &mut offers, room);

        let (extension, taken) = self.add_from(pass, budget, fill, &attempt)?;
        self.so_far.renumbers |= taken.iter().any(|one| one.edits.contains(&Edit::Renumber));
        self.so_far.grows |= taken.iter().any(|one| one.grows);
        Ok(extension)
    }

    fn add_on_case(
        &mut self,
        (pass, finder): (PassIndex, &CasePass),
        filter: Filter<'_>,
        budget: f32,
    ) -> Result<Extension, Halt> {
        let start = self.so_far.candidate.clone();
        let settings = self.context.settings;
        let plan = self.planner_for(pass);

        let found = (finder.find)(&start.view()).into_iter();
        let mut offers = found.filter(|found| allows(settings, found)).filter_map(|opportunity| {
            let usual = plan(None, opportunity.variant, opportunity.risk.unwrap_or(finder.risk))?;
            filter(None, usual).map(|planned| (opportunity, planned))
        });

        let attempt = |chunk: &Chunk<CaseOpportunity>| {
            Some((start.attempt_on_case(&chunk.opportunities)?, vec![true; chunk.len()]))
        };
        let fill = |mut chunk: Chunk<CaseOpportunity>, _| {
            chunk.extend(&mut offers);
            chunk
        };
        Ok(self.add_from(pass, budget, fill, &attempt)?.0)
    }

    /// Makes a move of an anchor with its opcode, a variant and a stated risk, unless it has been
    /// refused.
    fn planner_for(
        &self,
        pass: PassIndex,
    ) -> impl Fn(Option<(Anchor, u32)>, u64, f32) -> Option<Move> + use<'a> {
        let evidence = self.evidence;
        let scale = if self.context.settings.referee.is_some() { RISK_OF_HIDING } else { 1.0 };
        let refused_on_the_way = self.so_far.refused_on_the_way.clone();

        move |anchor, variant, stated_risk| {
            let (anchor, opcode) = anchor.unzip();
            let id = MoveId { pass, anchor, variant };
            let is_refused = evidence.refused.contains(&id) || refused_on_the_way.contains(&id);
            (!is_refused).then(|| evidence.assess(id, opcode, stated_risk, scale))
        }
    }

    /// `fill` adds offers to a chunk until it has some risk. Also returns what took effect.
    fn add_from<O>(
        &mut self,
        pass: PassIndex,
        budget: f32,
        mut fill: impl FnMut(Chunk<O>, f32) -> Chunk<O>,
        attempt: Attempt<'_, O>,
    ) -> Result<(Extension, Vec<O>), Halt> {
        let is_first_chunk = self.moves().is_empty();
        let room = budget - total_risk(self.moves());
        let mut left_over = Chunk::default();
        self.attempts_left = self.attempts_for(pass);
        while self.attempts_left > 0 {
            self.context.may_go_on()?;
            let mut chunk = fill(left_over, room);
            self.obstacles.has_clashes |= chunk.has_lost_offers;
            if chunk.is_empty() {
                return Ok((Extension::Exhausted, Vec::new()));
            }

            let fitting = count_fitting(&chunk.moves, room).max(is_first_chunk.into());
            if fitting == 0 {
                return Ok((Extension::Full, Vec::new()));
            }
            left_over = chunk.split_off(fitting);
            if let Some(taken) = self.apply_valid_part(chunk, attempt)? {
                return Ok((Extension::Added, taken));
            }
        }

        if !is_first_chunk {
            return Ok((Extension::Full, Vec::new()));
        }
        self.obstacles.fruitless.push(pass);
        Ok((Extension::Exhausted, Vec::new()))
    }

    fn attempts_for(&self, pass: PassIndex) -> usize {
        if !self.moves().is_empty() {
            // What is refused on the way is forgotten if the test fails, so it must be cheap.
            FEWEST_ATTEMPTS
        } else if self.evidence.is_backed_off(pass) {
            // The others have had their turn.
            usize::MAX
        } else {
            let size = self.so_far.candidate.case.instruction_count();
            (EFFORT_FOR_A_CHUNK / size.max(1)).max(FEWEST_ATTEMPTS)
        }
    }

    /// Applies the chunk, less those of its moves that bisection shows to spoil it. This costs no
    /// tests. Returns the opportunities that took effect, unless none was left.
    fn apply_valid_part<O>(
        &mut self,
        chunk: Chunk<O>,
        attempt: Attempt<'_, O>,
    ) -> Result<Option<Vec<O>>, Halt> {
        // Each attempt takes linear time, so settle for a part rather than search a huge chunk.
        let mut patience = 8 + 2 * chunk.len().ilog2();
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
            let applied = attempt(&kept);
            let is_doubted = applied.as_ref().is_some_and(|(next, _)| self.repeats_a_loss(next));
            if let Some(applied) = applied.filter(|_| !is_doubted)
                && self.passes_validators(&applied.0)?
            {
                result = Some(applied);
                continue;
            }

            let mut part = kept.split_off(kept_before);
            match part.moves[..] {
                [spoiler] if is_doubted && self.moves().is_empty() && kept.is_empty() => {
                    self.obstacles.doubted.insert(spoiler.id);
                }
                [spoiler] => self.refuse(spoiler.id, self.moves().is_empty() && kept.is_empty()),
                _ => pending.extend([part.split_off(part.len() / 2), part]),
            }
        }

        Ok(result.map(|applied| self.adopt(kept, applied)))
    }

    fn repeats_a_loss(&self, next: &CaseCandidate) -> bool {
        let start = || self.opcodes_at_start.get_or_init(|| OpcodeCounts::of(&self.start.case));

        // On a large module, finding the move to leave out takes longer than a few tests.
        self.avoids_known_losses
            && !self.start.case.modules().any(is_slow_to_validate)
            && self.evidence.losses.are_repeated_by(start(), &next.case)
    }

    fn refuse(&mut self, id: MoveId, is_at_start: bool) {
        if is_at_start {
            self.obstacles.refused.insert(id);
        } else {
            self.so_far.refused_on_the_way.insert(id);
        }
    }

    fn adopt<O>(&mut self, chunk: Chunk<O>, (candidate, took_effect): Applied) -> Vec<O> {
        let effective = chunk.into_offers().zip(took_effect).filter(|&(_, has)| has);
        let (opportunities, moves): (Vec<_>, Vec<_>) = effective.map(|(offer, _)| offer).unzip();

        self.so_far.candidate = Rc::new(candidate);
        self.so_far.moves.extend(moves);
        opportunities
    }

    fn passes_validators(&self, next: &CaseCandidate) -> Result<bool, Halt> {
        let Some(validators) = self.validators else { return Ok(true) };
        Ok(validators.objection(&self.so_far.candidate, next)?.is_none())
    }
}

fn allows(settings: &Settings, opportunity: &CaseOpportunity) -> bool {
    let policy = &settings.policy;
    let greatest_effect = if settings.keeps_results {
        Effect::None
    } else if policy.keep_defined || settings.keeps_loops_finite {
        Effect::OtherResults
    } else {
        Effect::OtherInputs
    };

    opportunity.effect <= greatest_effect
        && !(policy.keep_interface && opportunity.changes_interface)
        && !(settings.keeps_specialization && opportunity.changes_specialization)
}

/// The chunk neither replaces anything, nor means to try a needed instruction again.
fn should_keep_all_needed(evidence: &Evidence, chunk: &Chunk<Opportunity>) -> bool {
    let needed = &evidence.needed;
    let is_retry = |planned: &Move| {
        planned.is_removal && planned.id.anchor.is_some_and(|anchor| needed.contains(&anchor))
    };
    !needed.is_empty()
        && chunk.opportunities.iter().all(Opportunity::hands_nothing_over)
        && !chunk.moves.iter().any(is_retry)
}

fn count_needed(evidence: &Evidence, candidate: &CaseCandidate, shader: ShaderId) -> usize {
    let instructions = candidate.modules[&shader].snapshot.instructions();
    let needed = instructions.filter(|i| evidence.needed.contains(&Anchor { shader, tag: i.tag }));
    // Of a construct, the bug may need just one exit.
    needed.filter(|instruction| !opcodes::is_merge(instruction.op)).count()
}

fn panic_message(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
    literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default()
}
