//! The way from a chunk of opportunities to a module that is worth a test.

use std::sync::OnceLock;

use crate::analysis::{Complexity, Snapshot};
use crate::edit::{self, Opportunity};
use crate::hazards::{self, Survey};
use crate::ir::Module;
use crate::policy::Policy;
use crate::verify::{Fault, Findings};

/// The input, or a module that is no less valid than the one it was made from.
pub struct Candidate {
    pub snapshot: Snapshot,
    pub complexity: Complexity,
    findings: Findings,
    hazards: OnceLock<Survey>,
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
        let (complexity, findings) = (Complexity::of(&snapshot), Findings::of(&snapshot));
        Self { snapshot, complexity, findings, hazards: OnceLock::new() }
    }

    /// Applies the chunk, and says which of its opportunities took effect.
    ///
    /// What the chunk leaves unused may be the very trigger of the bug, so it is swept only when
    /// the module would otherwise be no simpler. Later steps offer to remove it.
    pub fn attempt(&self, chunk: &[Opportunity]) -> Result<(Self, Vec<bool>), Refusal> {
        let edit::Edited { mut snapshot, took_effect } =
            edit::apply(&self.snapshot, chunk).ok_or(Refusal::NoEffect)?;
        let mut complexity = Complexity::of(&snapshot);
        if complexity >= self.complexity && !chunk.iter().any(|opportunity| opportunity.grows) {
            snapshot = edit::sweep(&self.snapshot, &snapshot).ok_or(Refusal::NotSimpler)?;
            complexity = Complexity::of(&snapshot);
            if complexity >= self.complexity {
                return Err(Refusal::NotSimpler);
            }
        }
        let findings = Findings::of(&snapshot);
        if let Some(fault) = findings.first_new_since(&self.findings) {
            return Err(Refusal::Invalid(fault));
        }
        let hazards = OnceLock::new();
        if snapshot.policy().keep_defined && !chunk.iter().all(|found| found.keeps_values) {
            let before = (&self.snapshot, self.hazards.get_or_init(|| Survey::of(&self.snapshot)));
            let after = (&snapshot, hazards.get_or_init(|| Survey::of(&snapshot)));
            hazards::first_new(before, after)
                .map_or(Ok(()), |rule| Err(Refusal::Undefined(rule)))?;
        }
        Ok((Self { snapshot, complexity, findings, hazards }, took_effect))
    }
}
