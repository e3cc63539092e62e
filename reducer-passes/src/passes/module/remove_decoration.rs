//! Removes a decoration that does not tie a variable to the pipeline.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::{Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_decoration = |op| {
        opcodes::is_id_decoration(op)
            || opcodes::is_member_decoration(op)
            || matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate)
    };
    let decorations = snapshot.globals().filter(move |global| is_decoration(global.op));
    decorations
        .filter(|&decoration| may_go(snapshot, decoration))
        .map(|decoration| Opportunity::remove(decoration.position).keeping_loops_finite())
}

/// The verifier knows which of the others a module can do without.
fn may_go(snapshot: &Snapshot, decoration: Instruction<'_>) -> bool {
    use Decoration::*;
    let target = decoration.word(1);
    if matches!(decoration.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
        return snapshot
            .mentions(target)
            .all(|(shared, _)| !opcodes::is_id_decoration(shared.op) || may_go(snapshot, shared));
    }
    let is_variable = opcodes::is_variable(snapshot.op_of(target));
    let pointee = snapshot.type_of(target).and_then(|pointer| snapshot.pointee(pointer));
    match Decoration::from_u32(
        decoration.word(2 + usize::from(opcodes::is_member_decoration(decoration.op))),
    ) {
        Some(BuiltIn) => opcodes::is_constant(snapshot.op_of(target)),
        Some(Location | Component | Index | DescriptorSet | Binding | InputAttachmentIndex) => {
            false
        }
        Some(Patch | PerVertexKHR | PerPrimitiveEXT | PerViewNV | PerTaskNV | PassthroughNV) => {
            false
        }
        Some(AliasedPointer | RestrictPointer | XfbBuffer | XfbStride | Stream) => false,
        Some(Offset | LinkageAttributes) => !is_variable,
        Some(Volatile) => !snapshot.is_decorated(target, BuiltIn),
        Some(Aliased | Restrict) => {
            snapshot.op_of(target) != Op::FunctionParameter
                && !pointee.is_some_and(|held| {
                    snapshot.is_block(held)
                        && snapshot.storage_of(target) == Some(StorageClass::Workgroup)
                })
        }
        _ => true,
    }
}
