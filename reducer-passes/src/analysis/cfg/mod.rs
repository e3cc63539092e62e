//! Control flow: the graph, dominance, structured constructs, the loop nest and calls.

mod availability;
mod calls;
mod constructs;
mod dominance;
mod loop_nest;
mod schedule;

pub use calls::Calls;
pub use constructs::{Construct, ConstructIndex, ConstructKind, Constructs};
pub use loop_nest::{Loop, LoopIndex, Loops};
pub use schedule::{ExitEdge, ProgramPoint, Schedule};
