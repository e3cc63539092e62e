//! Scalar evolution: each integer as a polynomial in unknowns and in the iteration counts of loops.
//!
//! One walk through the schedule gives each value an expression in which whatever a loop carries,
//! be it in a phi or in a variable, is still an unknown. Those are solved as each loop ends.

mod back_edges;
mod build;
mod exit_test;
mod instructions;
mod polynomial;
mod queries;
mod recurrences;
mod tables;

pub use back_edges::after_steps;
pub use instructions::arithmetic;
pub use polynomial::{Atom, Polynomial, Product, Recurrence};
pub use queries::ScalarEvolution;
pub use tables::{BackEdgeCount, InductionVariable};
