//! Tells whether an edit may add undefined behaviour.
//!
//! A hazard is an instruction that is undefined for some inputs, and that is not plainly safe. The
//! input is taken to be well defined, so a hazard is acceptable for as long as nothing that decides
//! its fate has changed: its critical operands, all that they are computed from, and the branches
//! that lead to it.

mod aliases;
mod bounds;
mod compare;
mod dependences;
mod find;
mod flow;
mod hazard;
mod impact;
mod initialisation;
mod node;
mod program;
mod sharing;
mod slices;

pub use compare::first_new;
pub use hazard::{Guard, HazardKind};
pub use slices::HazardSlice;
