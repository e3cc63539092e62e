//! What scalar evolution has found out.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::polynomial::{Atom, Polynomial};
use crate::analysis::cfg::LoopIndex;
use crate::analysis::layout::BlockIndex;
use crate::collections::Table;
use crate::ir::Id;

/// Through how many levels of loops a value is followed.
pub(super) const MAX_NEST: usize = 4;

#[derive(Default)]
pub(super) struct EvolutionTables {
    /// Values that are not here are constants or unknowns.
    pub values: FxHashMap<Id, Polynomial>,
    /// What a loop carries, in terms of its iteration count.
    pub solutions: FxHashMap<Atom, (LoopIndex, Polynomial)>,
    /// What a loop carried into its last iteration.
    pub final_values: FxHashMap<Atom, (LoopIndex, Polynomial)>,
    pub induction_variables: Table<LoopIndex, Vec<InductionVariable>>,
    pub counted_exits: Table<LoopIndex, Option<CountedExit>>,
}

/// A phi or variable that a loop steps by a constant.
#[derive(Clone, Debug)]
pub struct InductionVariable {
    pub atom: Atom,
    pub initial: Polynomial,
    pub step: i64,
}

/// How often a loop takes its back edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BackEdgeCount {
    Constant(u64),
    /// `to - from`, but none at all if there is a `guard` and `from guard to` does not hold.
    Distance {
        from: Polynomial,
        to: Polynomial,
        guard: Option<Op>,
    },
}

impl BackEdgeCount {
    pub(super) fn as_constant(&self) -> Option<u64> {
        match *self {
            Self::Constant(count) => Some(count),
            Self::Distance { .. } => None,
        }
    }
}

/// The only exit of a loop, where that is tested in every iteration and has a known count.
#[derive(Clone)]
pub(super) struct CountedExit {
    pub back_edges: BackEdgeCount,
    /// The block whose branch decides.
    pub test: BlockIndex,
    /// Its successor that stays in the loop.
    pub stay: BlockIndex,
}
