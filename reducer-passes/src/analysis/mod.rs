//! Facts about one module. Nothing here recurses on the input, and nothing is ever invalidated.

use cfg::calls;
mod comparison;
mod complexity;
use cfg::constructs;
pub use loops::dependence;
use values::constants;
mod dominators;
pub use loops::evolution;
use memory::effects;
use memory::escape;
mod graph;
pub mod hazards;
pub use values::indexing;
mod layout;
use loops::liveness;
mod cfg;
mod loops;
mod memory;
mod module;
mod values;
use cfg::schedule;
pub use module::orphans;
pub use module::requirements;
pub use values::operands;
mod snapshot;
pub use loops::steering;
pub use memory::variables;
use values::types;
use values::uses;

pub use calls::Calls;
pub use cfg::loops::{Loop, LoopIndex, Loops};
pub use comparison::Comparison;
pub use complexity::Complexity;
pub use constants::Number;
pub use constructs::{Construct, ConstructIndex, ConstructKind, Constructs};
pub use dominators::DominatorTree;
pub use effects::Effect;
pub use escape::PointerUse;
pub use graph::{Graph, Lists, representative};
pub use layout::{Block, BlockIndex, Function, FunctionIndex, Layout};
pub use liveness::Liveness;
pub use memory::roots::Memory;
pub use schedule::{Exit, Schedule, Time};
pub use snapshot::{Context, Snapshot, implied_capabilities};
pub use types::{Scalar, ScalarKind, TypeFacts};
pub use variables::{Source, Variable, Variables};

/// A hash that is the same in every run.
pub fn fingerprint(value: impl std::hash::Hash) -> u64 {
    use std::hash::BuildHasher;
    rustc_hash::FxBuildHasher.hash_one(value)
}
