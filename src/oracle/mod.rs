//! The commands that say whether a module shows the bug: the user's own, and the ready-made ones.

mod attempts;
pub mod command;
pub mod compiler;
pub mod conditions;
pub mod crash;
mod differ;
mod establish;
pub mod failing_pipelines;
pub mod harness;
mod judge;
mod mistakes;
mod named_programs;
mod requirement;
mod runner;
mod script;
mod test_files;

pub use attempts::{Attempts, run_until_it_tells};
pub use differ::Differ;
pub use establish::{Established, Learned, TestCommand, TestSpec, run_until_failure};
pub use judge::Oracle;
pub use mistakes::{NotInteresting, UnreadFormat};
pub use runner::{CANNOT_TELL, Runner, STANDBY_FLAG};
pub use test_files::TestFiles;
