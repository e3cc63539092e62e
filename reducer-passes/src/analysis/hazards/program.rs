//! A module with all that the hazard analysis knows about it.

use rspirv::spirv::StorageClass;

use super::aliases::AliasClasses;
use super::find;
use super::flow::LiveFlow;
use super::hazard::{Guard, Hazard, HazardKind};
use crate::analysis::cache::CacheKey;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::ir::{Instruction, Position, opcodes};
use crate::semantics::SideEffect;

#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    pub snapshot: &'a Snapshot,
    pub flow: &'a LiveFlow,
    pub aliases: &'a AliasClasses,
    pub hazards: &'a [Hazard],
}

impl<'a> Program<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let (flow, aliases, hazards) = snapshot.cached(CacheKey::Hazards, |snapshot| {
            let flow = LiveFlow::new(snapshot);
            let aliases = AliasClasses::new(snapshot, &flow);
            let hazards = find::all(snapshot, &flow, &aliases);
            (flow, aliases, hazards)
        });

        Self { snapshot, flow, aliases, hazards }
    }

    pub fn live_code(self) -> impl Iterator<Item = (BlockIndex, Instruction<'a>)> {
        self.flow.live_code(self.snapshot)
    }

    /// The hazards that matter, given the module whose runs are known to be defined. If nothing in
    /// that tells invocations apart, they all did the same, so there was only one, and no race.
    pub fn hazards_given(self, defined: &Snapshot) -> impl Iterator<Item = &'a Hazard> + use<'a> {
        let may_race = tells_invocations_apart(defined);
        self.hazards
            .iter()
            .filter(move |hazard| may_race || hazard.kind != HazardKind::DataRace)
    }
}

impl Snapshot {
    /// What would make hazards plainly safe, each with the instruction that it belongs to.
    pub fn hazard_guards(&self) -> impl Iterator<Item = (Position, Guard)> {
        Program::of(self).hazards.iter().filter_map(|hazard| hazard.guard)
    }
}

/// The module reads an input, or has an atomic or subgroup operation.
fn tells_invocations_apart(snapshot: &Snapshot) -> bool {
    let is_input = |id| snapshot.storage_of(id) == Some(StorageClass::Input);

    snapshot.code().any(|instruction| {
        snapshot.behaviour(instruction).side_effect == SideEffect::Atomic
            || opcodes::is_convergent(instruction.op)
            || instruction.operand_ids().any(is_input)
    })
}
