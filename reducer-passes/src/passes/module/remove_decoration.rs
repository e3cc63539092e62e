//! Removes a decoration that does not tie a variable to the pipeline.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::views::{AnyGroupDecorate, OpDecorate, View};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .globals()
        .filter(|&global| is_removable_decoration(snapshot, global))
        .map(|decoration| Opportunity::remove(decoration.position).keeping_loops_finite())
}

fn is_removable_decoration(snapshot: &Snapshot, global: Instruction<'_>) -> bool {
    if let Some(applied) = AnyGroupDecorate::of(global) {
        let mut shared = snapshot.mentions(applied.group()).filter_map(OpDecorate::of);
        return shared.all(|found| may_go(snapshot, found.target(), found.decoration()));
    }

    match global.view() {
        View::OpDecorate(found) => may_go(snapshot, found.target(), found.decoration()),
        View::OpMemberDecorate(found) => may_go(snapshot, found.structure(), found.decoration()),
        _ => false,
    }
}

/// The verifier knows which of the others a module can do without.
fn may_go(snapshot: &Snapshot, target: Id, decoration: Option<Decoration>) -> bool {
    use Decoration::*;

    let Some(decoration) = decoration else { return true };
    let target_op = snapshot.op_of(target);

    match decoration {
        Location | Component | Index | DescriptorSet | Binding | InputAttachmentIndex => false,
        Patch | PerVertexKHR | PerPrimitiveEXT | PerViewNV | PerTaskNV | PassthroughNV => false,
        AliasedPointer | RestrictPointer | XfbBuffer | XfbStride | Stream => false,
        BuiltIn => opcodes::is_constant(target_op),
        Offset | LinkageAttributes => !opcodes::is_variable(target_op),
        Volatile => !snapshot.is_decorated(target, BuiltIn),
        Aliased | Restrict => {
            target_op != Op::FunctionParameter && !is_workgroup_block(snapshot, target)
        }
        _ => true,
    }
}

fn is_workgroup_block(snapshot: &Snapshot, pointer: Id) -> bool {
    snapshot.storage_of(pointer) == Some(StorageClass::Workgroup)
        && snapshot
            .pointee_of(pointer)
            .is_some_and(|contents| snapshot.is_block(contents))
}
