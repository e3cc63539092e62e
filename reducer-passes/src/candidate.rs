//! The way from a chunk of opportunities to a module that is worth a test.

use std::sync::OnceLock;

use crate::analysis::{Complexity, Snapshot, hazards};
use crate::edit::{self, Opportunity};
use crate::ir::Module;
use crate::policy::Policy;
use crate::verify::{Fault, Findings};

/// The input, or a module that is no less valid than the one it was made from.
pub struct Candidate {
    pub snapshot: Snapshot,
    pub complexity: Complexity,
    findings: OnceLock<Findings>,
}

/// Why a chunk gives no candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoEffect,
    NotSimpler,
    Invalid(Fault),
    /// It may add undefined behaviour, of this kind.
    Undefined(&'static str),
}

impl Candidate {
    pub fn input(module: Module, policy: Policy) -> Self {
        Self::of(Snapshot::new(module, policy))
    }

    /// The candidate for a module that the same reduction made earlier.
    pub fn restore(&self, module: Module) -> Self {
        Self::of(self.snapshot.successor(module))
    }

    fn of(snapshot: Snapshot) -> Self {
        let complexity = Complexity::of(&snapshot);
        Self { snapshot, complexity, findings: OnceLock::new() }
    }

    /// Applies the chunk, and says which of its opportunities took effect.
    ///
    /// What the chunk leaves unused may be the very trigger of the bug, so it is swept only when
    /// the module would otherwise be refused for it. Later steps offer to remove it.
    pub fn attempt(&self, chunk: &[Opportunity]) -> Result<(Self, Vec<bool>), Refusal> {
        let edit::Edited { snapshot, took_effect } =
            edit::apply(&self.snapshot, chunk).ok_or(Refusal::NoEffect)?;
        let unswept = Self::of(snapshot);
        let candidate = match self.admit(&unswept, chunk) {
            Err(refusal @ (Refusal::NotSimpler | Refusal::Undefined(_))) => {
                let swept =
                    Self::of(edit::sweep(&self.snapshot, &unswept.snapshot).ok_or(refusal)?);
                self.admit(&swept, chunk).map(|()| swept)
            }
            verdict => verdict.map(|()| unswept),
        };
        Ok((candidate?, took_effect))
    }

    fn admit(&self, next: &Self, chunk: &[Opportunity]) -> Result<(), Refusal> {
        if next.complexity >= self.complexity && !chunk.iter().any(|found| found.grows) {
            return Err(Refusal::NotSimpler);
        }
        if let Some(fault) = next.findings().first_new_since(self.findings()) {
            return Err(Refusal::Invalid(fault));
        }
        if self.snapshot.policy().keep_defined
            && !chunk.iter().all(|found| found.keeps_values)
            && let Some(rule) = hazards::first_new(&self.snapshot, &next.snapshot)
        {
            return Err(Refusal::Undefined(rule));
        }
        Ok(())
    }

    fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| Findings::of(&self.snapshot))
    }
}
