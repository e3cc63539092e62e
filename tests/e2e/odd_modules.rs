//! Whatever parses can be reduced: no pass panics on a damaged module.
//!
//! `SEEDS=10..50` in the environment tries other damage. `fuzz/` searches for longer.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::ir::Module;

use crate::seeded_shaders::seeds;
use crate::support::{PARTICLES, Sandbox, repository};

/// Overwrites a few operands, and leaves the framing whole.
fn damaged(seed: u64) -> Vec<u8> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let module = Module::parse(PARTICLES).unwrap();
    let mut words = Vec::new();
    for instruction in module.instructions() {
        let start = words.len();
        words.extend(instruction.words);
        if instruction.words.len() > 1 && random.random_ratio(1, 30) {
            let at = random.random_range(start + 1..words.len());
            words[at] =
                [random.random_range(0..module.header().bound), u32::MAX][usize::from(at % 8 == 0)];
        }
    }
    PARTICLES[..20].iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
}

#[test]
fn damaged_modules_reduce() {
    let sandbox = Sandbox::with_test(r#"cmp -s "$1" in.spv || cksum <"$1" | grep -q '[0-3] '"#);
    for seed in seeds().flat_map(|round| 3 * round..3 * round + 3) {
        sandbox.write("in.spv", damaged(seed));
        let flags =
            [["--validator=builtin"], ["--no-validate"], ["--keep-defined"]][seed as usize % 3];
        sandbox.reduce(&[flags[0], "--step-limit=150"]).succeeds().never_says("panic");
        assert!(sandbox.read("out.spv").len() < PARTICLES.len());
        sandbox.run(&["inspect", "in.spv"]).succeeds();
    }
}

#[test]
fn what_the_fuzzer_found_stays_fixed() {
    let findings = std::fs::read_dir(repository("tests/fuzz-findings")).unwrap();
    let modules: Vec<_> =
        findings.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    assert!(!modules.is_empty());
    for module in modules {
        assert!(reducer_passes::exercise(&module));
    }
}
