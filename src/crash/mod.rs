//! The ready-made tests: the same crash, a hang, and two outputs that differ.

mod differ;
mod hang;
mod message;
mod probe;
mod same_crash;
mod signature;
mod stack;

pub use differ::Differ;
pub use hang::Hang;
pub use probe::{Probe, Symptom};
pub use same_crash::SameCrash;
pub use signature::Signature;

use crate::oracle::command::CommandTemplate;
use crate::oracle::mistakes;
use crate::oracle::process::Finished;

/// Why a run on the input gives nothing to reduce, with its last words and a remedy.
fn explain(command: &CommandTemplate, run: &Finished, problem: &str, remedy: &str) -> String {
    let output = match run.excerpt() {
        excerpt if excerpt.is_empty() => String::new(),
        excerpt => format!(". Its output ends:\n{excerpt}"),
    };
    let remedy = mistakes::diagnose(&command.to_string(), run).unwrap_or_else(|| remedy.into());
    format!("the input is not interesting: {problem}{output}\nhint: {remedy}")
}
