//! Any chunk of any pass gives either no candidate or one that the real `spirv-val` accepts.
//!
//! `PROPTEST_CASES=2000` in the environment looks for longer.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;
use reducer_passes::passes::{PASSES, Pass, Property};
use reducer_passes::policy::Policy;
use reducer_passes::verify;

use crate::{case_files, tools};

fn shaders() -> Vec<Module> {
    let compile = |name: &str, flags: &[&str]| {
        let source = std::fs::read_to_string(tools::test_data("modules").join(name)).unwrap();
        tools::compile_glsl(&source, name.rsplit('.').next().unwrap(), flags)
    };
    let plain = [compile("histogram.comp", &[]), compile("material.frag", &[])];
    let others = [
        compile("histogram.comp", &["-g", "--target-env", "vulkan1.3"]),
        compile("material.frag", &["--target-env", "vulkan1.2"]),
    ];
    plain.iter().map(tools::in_phi_form).chain(plain.clone()).chain(others).collect()
}

fn input(module: Module, keep_defined: bool) -> Candidate {
    let rules = Some(verify::strictest_rules(&module));
    let policy = Policy { rules, keep_defined, ..Policy::default() };
    Candidate::input(module, policy)
}

fn apply(pass: &Pass, from: &Candidate, (start, length): (Index, Index)) -> Option<Candidate> {
    let all: Vec<_> = pass.opportunities(&from.snapshot).collect();
    let rest = &all[start.index(all.len().max(1))..];
    // Short chunks are the likelier to pass the verifier, so each length is halved until one does.
    let lengths = std::iter::successors(Some(length.index(rest.len() + 1) + 1), |n| Some(n / 2));
    let mut lengths = lengths.take_while(|&length| length > 0);
    lengths.find_map(|length| Some(from.attempt(&rest[..length.min(rest.len())]).ok()?.0))
}

#[test]
fn every_chunk_of_every_pass_keeps_a_module_valid() {
    let shaders: Vec<_> =
        (0..).zip(shaders()).map(|(index, module)| input(module, index % 3 == 2)).collect();
    let fired = RefCell::new(BTreeSet::new());
    for pass in PASSES {
        let cases: Vec<_> = case_files::inputs_for(pass)
            .into_iter()
            .map(|module| input(module, pass.has(Property::EnablesOthers)))
            .collect();
        let count = std::env::var("PROPTEST_CASES").map_or(12, |count| count.parse().unwrap());
        let config = Config {
            cases: count,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let chunk = || any::<(Index, Index)>();
        // Earlier steps make the odd shapes that a pass meets in a real reduction.
        let earlier = prop::collection::vec((any::<Index>(), chunk()), 0..6);
        let strategy = (any::<Index>(), earlier, chunk());
        let outcome = TestRunner::new(config).run(&strategy, |(module, earlier, last)| {
            let mut current = None;
            let shader = module.get(&shaders);
            for (other, chunk) in earlier {
                current =
                    apply(other.get(PASSES), current.as_ref().unwrap_or(shader), chunk).or(current);
            }
            for from in [current.as_ref().unwrap_or(shader), module.get(&cases)] {
                let Some(result) = apply(pass, from, last) else { continue };
                fired.borrow_mut().insert(pass.name);
                if let Err(error) = tools::validate(&result.snapshot) {
                    prop_assert!(false, "{error}\n{}", tools::disassemble(&result.snapshot));
                }
            }
            Ok(())
        });
        outcome.unwrap_or_else(|error| panic!("{}: {error}", pass.name));
    }
    let idle: Vec<_> =
        PASSES.iter().map(|p| p.name).filter(|name| !fired.borrow().contains(name)).collect();
    assert_eq!(idle, [""; 0]);
}
