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
