//! What orders the accesses of several invocations to one memory.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashMap;

use super::aliases::DirectAccess;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{AnyArrayType, OpDecorate};
use crate::ir::{Id, Instruction, Position, Tag};

pub(super) struct Sharing {
    /// For each instruction, the last barrier before it. Empty if there is none at all.
    last_barriers: FxHashMap<Position, Tag>,
    has_control_stage: bool,
    pub has_mesh_stage: bool,
}

impl Sharing {
    pub fn new(snapshot: &Snapshot) -> Self {
        let (mut last, mut last_barriers) = (None, FxHashMap::default());
        for instruction in snapshot
            .calls()
            .execution_order
            .iter()
            .map(|&position| snapshot.at(position))
        {
            last_barriers.extend(last.map(|tag| (instruction.position, tag)));
            if synchronises(instruction) {
                last = Some(instruction.tag);
            }
        }

        let has_stage = |wanted: &[ExecutionModel]| {
            snapshot
                .entry_points()
                .any(|entry| entry.execution_model().is_some_and(|model| wanted.contains(&model)))
        };

        Self {
            last_barriers,
            has_control_stage: has_stage(&[ExecutionModel::TessellationControl]),
            has_mesh_stage: has_stage(&[ExecutionModel::MeshEXT, ExecutionModel::MeshNV]),
        }
    }

    pub fn barrier_before(&self, position: Position) -> Option<Tag> {
        self.last_barriers.get(&position).copied()
    }

    /// Other invocations can reach it too.
    pub fn is_shared(&self, storage: Option<StorageClass>) -> bool {
        use StorageClass::{Function, Input, Output, Private};

        match storage {
            Some(Output) => self.has_control_stage || self.has_mesh_stage,
            _ => !matches!(storage, Some(Function | Private | Input)),
        }
    }

    /// All that makes the access visible across a barrier. Without one, nothing passes anyway.
    pub fn coherence(
        &self,
        snapshot: &Snapshot,
        at: Instruction<'_>,
        access: DirectAccess<'_>,
    ) -> Vec<u32> {
        if self.last_barriers.is_empty() {
            return Vec::new();
        }

        let is_coherent =
            |decoration| matches!(decoration, Some(Decoration::Coherent | Decoration::Volatile));
        let on_variable = snapshot
            .decorations(access.root.id())
            .any(|found| is_coherent(found.decoration()));
        let block = snapshot
            .pointee_of(access.root.id())
            .map(|contents| element_of(snapshot, contents));
        let on_members = block.into_iter().flat_map(|block| snapshot.member_decorations(block));

        let marks = [
            on_variable.into(),
            on_members.filter(|found| is_coherent(found.decoration())).count() as u32,
        ];
        marks.into_iter().chain(at.enumerants().map(|(_, mask)| mask)).collect()
    }
}

/// A barrier, or what must come before the outputs of a mesh are written.
pub(super) fn synchronises(instruction: Instruction<'_>) -> bool {
    matches!(instruction.op, Op::ControlBarrier | Op::MemoryBarrier | Op::SetMeshOutputsEXT)
}

/// The declarations that say how many invocations there are, and how they see memory.
pub(super) fn settings(snapshot: &Snapshot) -> impl Iterator<Item = Instruction<'_>> {
    let gives_size = |found: OpDecorate<'_>| {
        found.decoration() == Some(Decoration::BuiltIn)
            && found.value() == BuiltIn::WorkgroupSize as u32
    };

    snapshot.globals().filter(move |&global| {
        matches!(global.op, Op::ExecutionMode | Op::ExecutionModeId | Op::MemoryModel)
            || OpDecorate::of(global).is_some_and(gives_size)
    })
}

/// The variable is an array of descriptors.
pub(super) fn has_many_descriptors(snapshot: &Snapshot, variable: Id) -> bool {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};

    matches!(snapshot.storage_of(variable), Some(Uniform | UniformConstant | StorageBuffer))
        && snapshot
            .pointee_of(variable)
            .is_some_and(|contents| element_of(snapshot, contents) != contents)
}

fn element_of(snapshot: &Snapshot, of_type: Id) -> Id {
    snapshot.defined_by(of_type).map_or(of_type, AnyArrayType::element_type)
}
