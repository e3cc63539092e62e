//! What the verifier has to say about one module.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::collections::{Idx, fingerprint};
use crate::ir::{Instruction, Module, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub rule: &'static str,
    /// `None` for a fault of the module as a whole.
    pub position: Option<Position>,
    /// The module is invalid, and not just beyond what the verifier can judge.
    pub is_certain: bool,
}

impl Fault {
    pub fn describe(&self, module: &Module) -> String {
        let Some(position) = self.position.filter(|&at| module.positions().contains(at)) else {
            return self.rule.into();
        };

        let instruction = module.at(position);
        let number = position.index() + 1;
        let result = instruction.result().map_or(String::new(), |id| format!("{id} = "));
        format!("{} (instruction {number}: {result}Op{:?})", self.rule, instruction.op)
    }

    /// The earliest in the module. Those of the whole module come last.
    pub(super) fn first(faults: impl Iterator<Item = Self>) -> Option<Self> {
        faults.min_by_key(|fault| (fault.position.is_none(), fault.position, fault.rule))
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    /// By a key that is the same for the same fault in a later version of the module.
    faults: FxHashMap<u64, Fault>,
    /// A fingerprint of all that the user has asked to keep unchanged.
    pinned: u64,
}

impl Findings {
    pub(super) fn with_pinned(pinned: u64) -> Self {
        Self { faults: FxHashMap::default(), pinned }
    }

    pub fn first_new_since(&self, earlier: &Self) -> Option<Fault> {
        if self.pinned != earlier.pinned {
            let rule = "something that must be kept has changed";
            return Some(Fault { rule, position: None, is_certain: false });
        }

        let new = self.faults.iter().filter(|(key, _)| !earlier.faults.contains_key(key));
        Fault::first(new.map(|(_, &fault)| fault))
    }

    pub(super) fn certain(&self) -> impl Iterator<Item = Fault> {
        self.faults.values().copied().filter(|fault| fault.is_certain)
    }

    /// Records a fault of this instruction unless the rule `holds`. It is worded as the fault.
    #[inline]
    pub(super) fn require(&mut self, holds: bool, rule: &'static str, at: Instruction<'_>) {
        if !holds {
            let fault = Fault { rule, position: Some(at.position), is_certain: true };
            self.faults.insert(fingerprint((rule, at.tag)), fault);
        }
    }

    /// The same for a rule about the module as a whole.
    pub(super) fn require_of_module(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            let fault = Fault { rule, position: None, is_certain: true };
            self.faults.insert(fingerprint(rule), fault);
        }
    }

    /// Like `require`, for a rule that has exceptions or that only drivers rely on.
    #[inline]
    pub(super) fn expect(&mut self, holds: bool, rule: &'static str, at: Instruction<'_>) {
        if !holds {
            self.assume(rule, at.position, at.tag);
        }
    }

    /// Records that the module is valid only if `what` is, wherever it stands.
    pub(super) fn assume(&mut self, rule: &'static str, position: Position, what: impl Hash) {
        let fault = Fault { rule, position: Some(position), is_certain: false };
        self.faults.entry(fingerprint((rule, what))).or_insert(fault);
    }
}
