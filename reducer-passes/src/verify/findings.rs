//! What the verifier has to say about one module.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::analysis::fingerprint;
use crate::ir::{Instruction, Module, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub rule: &'static str,
    pub position: Position,
    /// The module is invalid, and not just beyond what the verifier can judge.
    pub is_certain: bool,
}

impl Fault {
    pub fn describe(&self, module: &Module) -> String {
        if self.position >= module.instruction_count() {
            return self.rule.into();
        }
        let instruction = module.at(self.position);
        let result = instruction.result().map_or(String::new(), |id| format!("%{id} = "));
        format!("{} (instruction {}: {result}Op{:?})", self.rule, self.position + 1, instruction.op)
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    /// By a key that is the same for the same fault in a later version of the module.
    faults: FxHashMap<u64, Fault>,
    /// Stands for all that the user has asked to keep unchanged.
    pub(super) pinned: u64,
}

impl Findings {
    pub fn first_new_since(&self, earlier: &Self) -> Option<Fault> {
        if self.pinned != earlier.pinned {
            return Some(Fault {
                rule: "something that must be kept has changed",
                position: Position::MAX,
                is_certain: false,
            });
        }
        let new = self.faults.iter().filter(|(key, _)| !earlier.faults.contains_key(key));
        new.map(|(_, fault)| *fault).min_by_key(|fault| (fault.position, fault.rule))
    }

    pub(super) fn certain(&self) -> impl Iterator<Item = &Fault> {
        self.faults.values().filter(|fault| fault.is_certain)
    }

    /// Records a fault of this instruction unless the rule `holds`. The rule is worded as the fault.
    #[inline]
    pub(super) fn require(&mut self, holds: bool, rule: &'static str, at: Instruction<'_>) {
        if !holds {
            let fault = Fault { rule, position: at.position, is_certain: true };
            self.faults.insert(fingerprint((rule, at.tag)), fault);
        }
    }

    /// The same for a rule about the module as a whole.
    pub(super) fn require_of_module(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.faults.insert(
                fingerprint(rule),
                Fault { rule, position: Position::MAX, is_certain: true },
            );
        }
    }

    /// Like `require`, for a rule that has exceptions or that only drivers rely on.
    pub(super) fn expect(&mut self, holds: bool, rule: &'static str, at: Instruction<'_>) {
        if !holds {
            self.assume(rule, at.position, at.tag);
        }
    }

    /// Records that the module is valid only if `what` is, wherever it stands.
    pub(super) fn assume(&mut self, rule: &'static str, position: Position, what: impl Hash) {
        self.faults.entry(fingerprint((rule, what))).or_insert(Fault {
            rule,
            position,
            is_certain: false,
        });
    }
}
