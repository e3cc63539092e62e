//! Puts one module through everything, for the fuzzer and for the tests of what it found.

use crate::candidate::Candidate;
use crate::ir::Module;
use crate::passes::PASSES;
use crate::policy::Policy;
use crate::{reflect, verify};

const CHUNK_SIZE: usize = 3;

/// Runs every analysis and the first chunks of every pass; `false` if the bytes do not parse.
///
/// Three bits of the generator word choose the policy.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(module) = Module::parse(bytes) else { return false };
    reflect::outline(&module);

    let choice = module.header().generator;
    let rules = verify::strictest_rules(&module);
    let policy = Policy {
        rules: (choice & 1 == 0).then_some(rules),
        keep_defined: choice & 2 != 0,
        keep_interface: choice & 4 != 0,
        ..Policy::default()
    };

    let input = Candidate::input(module, policy);
    for pass in PASSES {
        let chunk: Vec<_> = pass.opportunities(&input.snapshot).take(CHUNK_SIZE).collect();
        _ = input.attempt(&chunk);
    }
    true
}
