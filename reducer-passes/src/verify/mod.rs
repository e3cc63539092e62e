//! The built-in verifier.

use crate::ir::Module;
use crate::policy::Rules;

/// The strictest rules that the module passes, as far as the built-in verifier can tell.
pub fn strictest_rules(_module: &Module) -> Rules {
    Rules::default()
}

/// The first thing wrong with the module under these rules, as a sentence.
pub fn first_fault(_module: &Module, _rules: Rules) -> Option<String> {
    None
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault;

pub struct Findings;

impl Findings {
    pub fn of(_snapshot: &crate::analysis::Snapshot) -> Self {
        Self
    }

    pub fn first_new_since(&self, _earlier: &Self) -> Option<Fault> {
        None
    }
}
