//! Facts about one module. Nothing here recurses on the input, and nothing is ever invalidated.

mod calls;
mod comparison;
mod complexity;
mod constants;
mod constructs;
pub mod dependence;
mod dominators;
mod effects;
mod entry_points;
mod escape;
pub mod evolution;
mod graph;
pub mod hazards;
pub mod indexing;
mod layout;
mod liveness;
mod loops;
mod memory;
pub mod operands;
pub mod orphans;
mod references;
pub mod requirements;
mod schedule;
mod snapshot;
pub mod steering;
mod types;
mod uses;
pub mod variables;

pub use calls::Calls;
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
pub use loops::{Loop, LoopIndex, Loops};
pub use memory::Memory;
pub use schedule::{Exit, Schedule, Time};
pub use snapshot::{Context, Snapshot, implied_capabilities};
pub use types::{Scalar, ScalarKind, TypeFacts};
pub use variables::{Source, Variable, Variables};

/// A hash that is the same in every run.
pub fn fingerprint(value: impl std::hash::Hash) -> u64 {
    use std::hash::BuildHasher;
    rustc_hash::FxBuildHasher.hash_one(value)
}
