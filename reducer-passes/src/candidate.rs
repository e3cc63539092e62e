//! The way from a chunk of opportunities to a module that is worth a test.

use std::sync::{Arc, OnceLock};

use crate::analysis::hazards::HazardKind;
use crate::analysis::{Complexity, Snapshot, hazards};
use crate::edit;
use crate::edit::{Edited, Opportunity};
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
    /// It may add undefined behaviour.
    Undefined(HazardKind),
}

impl Candidate {
    pub fn input(module: impl Into<Arc<Module>>, policy: Policy) -> Self {
        Self::of(Snapshot::new(module, policy))
    }

    /// The candidate for a module that the same reduction made earlier.
    pub fn restore(&self, module: Arc<Module>) -> Self {
        Self::of(self.snapshot.successor(module))
    }

    /// Applies the chunk, and says which of its opportunities took effect.
    ///
    /// What the chunk leaves unused may be the very trigger of the bug, so it is swept only when
    /// the module would otherwise be refused for it. Later steps offer to remove it.
    pub fn attempt(&self, chunk: &[Opportunity]) -> Result<(Self, Vec<bool>), Refusal> {
        let Edited { snapshot, took_effect } =
            edit::apply(&self.snapshot, chunk).ok_or(Refusal::NoEffect)?;
        let unswept = Self::of(snapshot);

        match self.admit(&unswept, chunk) {
            Ok(()) => Ok((unswept, took_effect)),
            Err(refusal @ (Refusal::NotSimpler | Refusal::Undefined(_))) => {
                let swept =
                    Self::of(edit::sweep(&self.snapshot, &unswept.snapshot).ok_or(refusal)?);
                self.admit(&swept, chunk)?;
                Ok((swept, took_effect))
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn of(snapshot: Snapshot) -> Self {
        let complexity = Complexity::of(&snapshot);
        Self { snapshot, complexity, findings: OnceLock::new() }
    }

    fn admit(&self, next: &Self, chunk: &[Opportunity]) -> Result<(), Refusal> {
        let may_grow = chunk.iter().any(|opportunity| opportunity.grows);
        if next.complexity >= self.complexity && !may_grow {
            return Err(Refusal::NotSimpler);
        }

        if let Some(fault) = next.findings().first_new_since(self.findings()) {
            return Err(Refusal::Invalid(fault));
        }

        let keeps_values = chunk.iter().all(|opportunity| opportunity.keeps_values);
        if self.snapshot.policy().keep_defined
            && !keeps_values
            && let Some(kind) = hazards::first_new(&self.snapshot, &next.snapshot)
        {
            return Err(Refusal::Undefined(kind));
        }
        Ok(())
    }

    fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| Findings::of(&self.snapshot))
    }
}
