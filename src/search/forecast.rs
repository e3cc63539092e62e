//! Guesses a verdict from the opcodes that a candidate loses. Only speculation relies on this.
//!
//! Most bugs need a few instances of a few opcodes. Each boring candidate fell below such a number
//! for one of the opcodes that it lost, and later gains rule out more and more of them.

use std::collections::VecDeque;
use std::rc::Rc;

use reducer_passes::ir::Module;
use rustc_hash::FxHashMap;

const MOST_FAILURES: usize = 64;

type Census = FxHashMap<u32, u32>;

fn census(module: &Module) -> Census {
    let mut counts = Census::default();
    module
        .instructions()
        .for_each(|instruction| *counts.entry(instruction.opcode()).or_default() += 1);
    counts
}

fn count(census: &Census, opcode: u32) -> u32 {
    census.get(&opcode).copied().unwrap_or(0)
}

#[derive(Clone, Default)]
pub struct Forecast {
    /// For each of the latest boring candidates, the opcodes that it lost and how many were left.
    failures: VecDeque<Rc<[(u32, u32)]>>,
}

impl Forecast {
    pub fn record_failure(&mut self, current: &Module, candidate: &Module) {
        let left = census(candidate);
        let lost = census(current).into_iter().filter(|&(opcode, had)| count(&left, opcode) < had);
        self.failures.push_front(lost.map(|(opcode, _)| (opcode, count(&left, opcode))).collect());
        self.failures.truncate(MOST_FAILURES);
    }

    /// Corrects a chance that was derived from risks alone. The weights are a logistic fit to
    /// the verdicts of several dozen reductions.
    pub fn chance(&self, current: &Module, candidate: &Module, prior: f32) -> f32 {
        let (prior, alike) = (prior.clamp(0.03, 0.97), self.resemblance(current, candidate));
        let logit = 0.75 * (prior / (1.0 - prior)).ln() + 1.0 - alike - 1.7 * alike * alike;
        1.0 / (1.0 + (-logit).exp())
    }

    /// From 0 to 1, how surely the candidate repeats the loss that made an earlier one boring.
    fn resemblance(&self, current: &Module, candidate: &Module) -> f32 {
        let (now, then) = (census(current), census(candidate));
        let share = |losses: &Rc<[(u32, u32)]>| {
            let weight_of = |is_lost_in: &dyn Fn(u32, u32) -> bool| {
                let open = losses.iter().filter(|&&(opcode, left)| count(&now, opcode) > left);
                let chosen = open.filter(|&&(opcode, left)| is_lost_in(opcode, left));
                // A bug is far likelier to need one instance than many.
                chosen.map(|&(_, left)| (1.0 + left as f32).powi(-2)).sum::<f32>()
            };
            weight_of(&|opcode, left| count(&then, opcode) <= left)
                / (weight_of(&|_, _| true) + 0.02)
        };
        self.failures.iter().map(share).fold(0.0, f32::max)
    }
}
