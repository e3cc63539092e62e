//! What loops do: how they end, what they count, and what their iterations share.

pub mod dependence;
mod endless;
pub mod evolution;
mod exits;
mod liveness;
mod subscripts;

pub use dependence::{ConflictMember, ConflictSet};
pub use endless::EndlessLoops;
pub use exits::LoopExits;
pub use liveness::Liveness;
