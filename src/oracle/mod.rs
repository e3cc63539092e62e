//! The commands that say whether a module shows the bug: the user's own, and the ready-made ones.

mod attempts;
pub mod command;
pub mod conditions;
pub mod crash;
mod differ;
mod establish;
mod judge;
mod mistakes;
mod named_programs;
mod requirement;
mod runner;
mod script;

pub use attempts::{Attempts, run_until_it_tells};
pub use differ::Differ;
pub use establish::{Established, Learned, TestCommand, TestSpec, run_until_failure};
pub use judge::Oracle;
pub use mistakes::NotInteresting;
pub use runner::{CANNOT_TELL, Runner, TestFile};
