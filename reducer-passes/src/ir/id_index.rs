//! Finds the instruction that defines an id.

use rustc_hash::FxHashMap;

use super::{Id, Position};

const ABSENT: u32 = u32::MAX;

/// A table for small ids and a map for the rest, so memory never follows the header's bound.
#[derive(Clone, Debug, Default)]
pub(super) struct IdIndex {
    dense: Vec<u32>,
    sparse: FxHashMap<Id, u32>,
}

impl IdIndex {
    pub fn new(bound: Id, instructions: usize) -> Self {
        let size = (bound as usize).min(instructions * 4 + 1024);
        Self { dense: vec![ABSENT; size], sparse: FxHashMap::default() }
    }

    /// The first definition wins, as it does in the validator.
    pub fn define(&mut self, id: Id, position: Position) {
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_insert(ABSENT),
        };
        if *slot == ABSENT {
            *slot = position as u32;
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<Position> {
        let position = *self.dense.get(id as usize).or_else(|| self.sparse.get(&id))?;
        (position != ABSENT).then_some(position as Position)
    }
}
