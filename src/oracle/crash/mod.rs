//! `--crash`, `--vulkan` and `--hang`: a command fails as it did on the input.

mod baseline;
mod clues;
mod debugger;
mod failure;
mod line;
mod message;
mod printed_stacks;
mod probe;
mod same_crash;
mod signature;
mod stack;
mod transcript;

pub use failure::Failure;
pub use probe::{Expectation, Probe, Specimen, Symptom, Thoroughness};
pub use same_crash::{Comparison, SameCrash};
pub use signature::Signature;

fn fixed(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the pattern is fixed")
}
