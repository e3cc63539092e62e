//! Memory: what pointers point into, what reads and writes it, and what local variables hold.
//!
//! What each opcode does comes from the table in `semantics/behaviour.rs`, and from nowhere else.

mod accesses;
mod escape;
mod ordering;
mod roots;
mod variables;

pub use accesses::Access;
pub use ordering::Effect;
pub use roots::AccessPath;
pub use variables::{ReachingDefinition, TrackedVariable, VariableAccess};
