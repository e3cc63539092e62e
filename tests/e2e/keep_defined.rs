//! No candidate of `--keep-defined` traps in a run that watches for undefined behaviour.
//!
//! `SEEDS=10..50` in the environment tries other reductions.

use std::collections::BTreeSet;
use std::sync::Mutex;

use spv_reduce::Reducer;

use crate::interpreter::{self, Trap};
use crate::seeded_shaders::seeds;
use crate::support::Sandbox;

const SHADER: &str = "#version 450
layout(binding = 0) buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[8]; };
int gcd(int a, int b) { while (b != 0) { int rest = a % b; a = b; b = rest; } return a; }
void fill(out int t[4]) { for (int i = 0; i < 4; i++) t[i] = x[i] + 1; }
int sign_of(int v) { if (v < 9) return -1; else return 1; }
void main() {
  int t[4], n = x[2] - 14, wide = x[1] * 9;
  fill(t);
  y[0] = t[wide & 3] << (wide - 80);
  y[n] = 1000 / (t[1] - 8);
  if (x[0] != 3) y[1] = 7 / (x[0] - 3);
  int j = 7;
  do { y[j] += gcd(t[j / 2], n + 3); j -= 2; } while (j != 1);
  y[2] = sign_of(y[7]);
}";

/// The traps of all the candidates of a reduction that keeps one word of the output.
fn traps(module: &[u8], seed: u64, keep_defined: bool) -> BTreeSet<Trap> {
    let before = interpreter::run(module).unwrap();
    let y = &before[before.len() - 8..];
    let wanted = [&y[0], &y[3], &y[7], &y[2]][seed as usize % 4];

    let traps = Mutex::new(BTreeSet::new());
    let test = |candidate: &[u8]| match interpreter::run(candidate) {
        Ok(buffers) => buffers.contains(wanted),
        Err(trap) => {
            traps.lock().unwrap().insert(trap);
            false
        }
    };

    let reduced =
        Reducer::new().seed(seed).keep_defined(keep_defined).reduce(module, test).unwrap();
    assert!(reduced.module.len() < module.len() * 3 / 4);

    traps.into_inner().unwrap()
}

#[test]
fn no_candidate_traps_although_many_do_without_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.compile("in.spv", "comp", SHADER);
    sandbox.tool("spirv-opt", &["--ssa-rewrite", "in.spv", "-o", "phis.spv"]).succeeds();

    let mut unguarded = BTreeSet::new();
    for seed in seeds().flat_map(|round| 4 * round..4 * round + 4) {
        for module in ["in.spv", "phis.spv"].map(|name| sandbox.read(name)) {
            assert_eq!(traps(&module, seed, true), [].into(), "seed {seed}");
            unguarded.extend(traps(&module, seed, false));
        }
    }

    assert!(unguarded.len() >= 4, "{unguarded:?}");
}
