//! Memory: what pointers point into, what reads and writes it, and what local variables hold.

mod accesses;
mod effects;
mod escape;
mod roots;
mod variables;

pub use accesses::PointerUse;
pub use effects::Effect;
pub use roots::AccessPath;
pub use variables::{ReachingDefinition, TrackedVariable, VariableAccess};
