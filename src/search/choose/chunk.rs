//! Opportunities of one pass that are applied together.

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{self, Opportunity};

use super::moves::Move;

/// An opportunity, and the move that it is.
pub type Offer<O> = (O, Move);

pub struct Chunk<O> {
    pub opportunities: Vec<O>,
    pub moves: Vec<Move>,
    /// Filling it used up some that would take no effect beside the others.
    pub has_lost_offers: bool,
}

impl<O> Default for Chunk<O> {
    fn default() -> Self {
        Self { opportunities: Vec::new(), moves: Vec::new(), has_lost_offers: false }
    }
}

impl<O> Chunk<O> {
    pub fn len(&self) -> usize {
        self.moves.len()
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    pub fn into_offers(self) -> impl Iterator<Item = Offer<O>> {
        self.opportunities.into_iter().zip(self.moves)
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        let (opportunities, moves) = (self.opportunities.split_off(at), self.moves.split_off(at));
        Self { opportunities, moves, has_lost_offers: false }
    }
}

impl Chunk<Opportunity> {
    /// Adds offers until those that would take effect have this much risk, and returns only those.
    ///
    /// An offer may have no effect until a later one joins it, so all stay in play to the end.
    pub fn filled(
        mut self,
        snapshot: &Snapshot,
        offers: &mut impl Iterator<Item = Offer<Opportunity>>,
        wanted_risk: f32,
    ) -> Self {
        // Offers that all clash may each be as large as the module.
        let mut edits_left = 1000 + 8 * snapshot.instruction_count();
        let mut effective_risk = 0.0;
        let mut least_length = self.len() + 1;

        loop {
            let mut added_risk = 0.0;
            let mut is_exhausted = false;
            while !is_exhausted
                && (effective_risk + added_risk < wanted_risk || self.len() < least_length)
            {
                let Some((opportunity, planned)) = offers.next() else {
                    is_exhausted = true;
                    break;
                };
                added_risk += planned.risk;
                edits_left = edits_left.saturating_sub(opportunity.edits.len());
                is_exhausted = edits_left == 0;
                self.extend([(opportunity, planned)]);
            }
            if self.is_empty() {
                return self;
            }

            let effective = edit::working_order(snapshot, &self.opportunities);
            effective_risk = effective.iter().map(|&index| self.moves[index].risk).sum();
            if is_exhausted || effective_risk > 0.0 && effective_risk >= wanted_risk {
                return self.picked(effective);
            }

            // Doubling keeps the repeated work linear.
            least_length = 2 * self.len();
        }
    }

    fn picked(self, indices: Vec<usize>) -> Self {
        let mut offers: Vec<_> = self.into_offers().map(Some).collect();
        let mut picked = Self { has_lost_offers: indices.len() < offers.len(), ..Self::default() };
        picked.extend(indices.into_iter().filter_map(|index| offers[index].take()));
        picked
    }
}

impl<O> Extend<Offer<O>> for Chunk<O> {
    fn extend<I: IntoIterator<Item = Offer<O>>>(&mut self, offers: I) {
        for (opportunity, planned) in offers {
            self.opportunities.push(opportunity);
            self.moves.push(planned);
        }
    }
}
