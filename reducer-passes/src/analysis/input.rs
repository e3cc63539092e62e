//! The first snapshot of a reduction, which notes what later ones may not be blamed for.

use std::sync::Arc;

use super::module::dead_code;
use super::snapshot::{InputFacts, Snapshot};
use crate::ir::views::View;
use crate::ir::{Instruction, Module};
use crate::policy::Policy;

impl Snapshot {
    /// Of a module that is only looked at.
    pub fn plain(module: Arc<Module>) -> Self {
        Self::with_input(module, Policy::default(), Arc::default())
    }

    pub fn new(module: impl Into<Arc<Module>>, policy: Policy) -> Self {
        let mut snapshot = Self::with_input(module.into(), policy, Arc::default());

        let broken = snapshot
            .instructions()
            .filter(|&instruction| looks_broken(&snapshot, instruction));
        let facts = InputFacts {
            dead: dead_code::roots(&snapshot),
            broken: broken.map(|instruction| instruction.tag).collect(),
            capabilities: snapshot.capabilities().iter().copied().collect(),
            extensions: snapshot.extensions().collect(),
        };

        snapshot.input = Arc::new(facts);
        snapshot
    }
}

/// Repair would change this instruction even if no edit were made.
fn looks_broken(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    if snapshot.has_bad_reference(instruction)
        || snapshot.forward_references(instruction).next().is_some()
    {
        return true;
    }

    match instruction.view() {
        View::OpPhi(phi) => !snapshot.phi_fits_block(phi),
        View::OpEntryPoint(entry_point) => !snapshot.interface_is_complete(entry_point),
        View::OpExecutionMode(mode) => !snapshot.is_entry_point(mode.function()),
        _ => false,
    }
}
