//! `--crash`, `--vulkan` and `--hang`: a command fails as it did on the input.

mod baseline;
mod clues;
mod debugger;
mod failing_command;
mod failure;
mod gdb;
mod learn;
mod line;
mod lldb;
mod mask;
mod message;
mod other_bugs;
mod printed_stacks;
mod same_crash;
mod signature;
mod stack;
mod stack_finder;
mod transcript;

pub use debugger::FailedRun;
pub use failing_command::{Expectation, FailingCommand, Symptom};
pub use failure::Failure;
pub use failure::withhold_input_lines;
pub use learn::{Detail, FailedInput};
pub use other_bugs::{OtherBug, OtherBugs};
pub use same_crash::{FailureComparison, SameCrash};
pub use signature::Signature;
