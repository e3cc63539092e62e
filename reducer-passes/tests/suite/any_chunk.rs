//! Any chunk of any pass gives either no candidate or one that the real `spirv-val` accepts.
//!
//! `PROPTEST_CASES=2000` in the environment looks for longer.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;
use reducer_passes::passes::{PASSES, Pass, Property};
use reducer_passes::policy::Policy;

use crate::{case_files, tools};

const DEFAULT_CASES: u32 = 12;
const MAX_EARLIER_STEPS: usize = 5;

/// Where a chunk starts in a pass's list, and how long it is.
type ChunkChoice = (Index, Index);

fn compile(name: &str, flags: &[&str]) -> Module {
    let source = std::fs::read_to_string(tools::test_data("modules").join(name)).unwrap();
    let (_, stage) = name.rsplit_once('.').unwrap();

    tools::compile_glsl(&source, stage, flags)
}

/// Every third is reduced under `--keep-defined`.
fn shaders() -> Vec<Candidate> {
    let plain = [compile("histogram.comp", &[]), compile("material.frag", &[])];

    let mut modules: Vec<Module> = plain.iter().map(tools::in_phi_form).collect();
    modules.extend(plain);
    modules.push(compile("histogram.comp", &["-g", "--target-env", "vulkan1.3"]));
    modules.push(compile("material.frag", &["--target-env", "vulkan1.2"]));

    let numbered = modules.into_iter().enumerate();
    numbered
        .map(|(number, module)| input(module, number % 3 == 2))
        .collect()
}

fn input(module: Module, keep_defined: bool) -> Candidate {
    let policy = Policy { keep_defined, ..tools::strict_policy(&module) };
    Candidate::input(module, policy)
}

fn apply(pass: &Pass, from: &Candidate, (start, length): ChunkChoice) -> Option<Candidate> {
    let all: Vec<_> = tools::opportunities(pass, &from.snapshot).collect();
    let rest = &all[start.index(all.len().max(1))..];

    // Short chunks are the likelier to pass the verifier, so each length is halved until one does.
    let mut length = length.index(rest.len() + 1) + 1;
    while length > 0 {
        if let Ok((result, _)) = from.attempt(&rest[..length.min(rest.len())]) {
            return Some(result);
        }
        length /= 2;
    }
    None
}

/// Earlier steps make the odd shapes that a pass meets in a real reduction.
fn after_steps(shader: &Candidate, steps: &[(Index, ChunkChoice)]) -> Option<Candidate> {
    let mut current = None;

    for &(pass, chunk) in steps {
        let from = current.as_ref().unwrap_or(shader);
        current = apply(pass.get(PASSES), from, chunk).or(current);
    }
    current
}

fn runner() -> TestRunner {
    let cases =
        std::env::var("PROPTEST_CASES").map_or(DEFAULT_CASES, |count| count.parse().unwrap());

    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Returns whether any chunk gave a candidate.
fn check_pass(pass: &Pass, shaders: &[Candidate]) -> bool {
    let keep_defined = pass.has(Property::EnablesOthers);
    let own_inputs = case_files::inputs_for(pass).into_iter();
    let own_inputs: Vec<_> = own_inputs.map(|module| input(module, keep_defined)).collect();

    let earlier_steps = prop::collection::vec(any::<(Index, ChunkChoice)>(), 0..=MAX_EARLIER_STEPS);
    let strategy = (any::<Index>(), earlier_steps, any::<ChunkChoice>());
    let has_fired = Cell::new(false);

    let outcome = runner().run(&strategy, |(module, steps, chunk)| {
        let shader = module.get(shaders);
        let reduced = after_steps(shader, &steps);

        for from in [reduced.as_ref().unwrap_or(shader), module.get(&own_inputs)] {
            let Some(result) = apply(pass, from, chunk) else { continue };
            has_fired.set(true);

            if let Err(error) = tools::validate(&result.snapshot) {
                prop_assert!(false, "{error}\n{}", tools::disassemble(&result.snapshot));
            }
        }
        Ok(())
    });

    outcome.unwrap_or_else(|error| panic!("{}: {error}", pass.name));
    has_fired.get()
}

#[test]
fn every_chunk_of_every_pass_keeps_a_module_valid() {
    let shaders = shaders();

    for pass in PASSES {
        assert!(check_pass(pass, &shaders), "{} never gave a candidate", pass.name);
    }
}
