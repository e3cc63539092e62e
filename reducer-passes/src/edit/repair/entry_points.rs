//! Keeps interface lists and execution modes in step with the code.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::edit::patch::Patch;
use crate::edit::{Edit, Template, Term};
use crate::ir::{Id, Instruction, opcodes};

pub(super) fn mend(before: &Snapshot, after: &Snapshot, patch: &mut Patch<'_>) {
    let was_sound = |instruction: &Instruction<'_>| {
        !before.context().broken_in_input.contains(&instruction.tag)
    };
    for entry_point in after.entry_points().filter(was_sound) {
        mend_interface(after, entry_point, patch);
    }
    let functions: FxHashSet<Id> =
        after.entry_points().map(|entry_point| entry_point.word(2)).collect();
    for mode in after.globals().filter(|i| opcodes::is_execution_mode(i.op)).filter(was_sound) {
        if !functions.contains(&mode.word(1)) {
            patch.remove(mode.position);
        }
    }
    if let (Some(size), None) = (workgroup_size(before), workgroup_size(after)) {
        declare_local_size(before, after, size, patch);
    }
}

fn mend_interface(after: &Snapshot, entry_point: Instruction<'_>, patch: &mut Patch<'_>) {
    if after.interface_is_complete(entry_point) {
        return;
    }
    let listed: Vec<_> = after.listed_interface(entry_point).map(|(_, id)| id).collect();
    let mut to = Template::copy(entry_point);
    to.operands.truncate(to.operands.len() - listed.len());
    let kept = listed.into_iter().filter(|&id| after.belongs_in_interface(id));
    to.operands.extend(kept.chain(after.unlisted_interface(entry_point)).map(Term::Id));
    patch.add(Edit::Rewrite { at: entry_point.position, to });
}

/// The constant that is decorated as the `WorkgroupSize` built-in.
fn workgroup_size(snapshot: &Snapshot) -> Option<Instruction<'_>> {
    let marks = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
    let decoration =
        snapshot.globals().find(|i| i.op == Op::Decorate && i.words_from(2) == marks)?;
    snapshot.definition(decoration.word(1)).filter(|constant| opcodes::is_constant(constant.op))
}

/// The built-in may have been all that gave an entry point its size.
fn declare_local_size(
    before: &Snapshot,
    after: &Snapshot,
    size: Instruction<'_>,
    patch: &mut Patch<'_>,
) {
    use ExecutionModel::{GLCompute, MeshEXT, MeshNV, TaskEXT, TaskNV};
    let Some(last) = after.entry_points().next_back() else { return };
    let extent = |word| {
        before.default_number(size.word(word)).map_or(1, |number| (number.bits as u32).max(1))
    };
    for entry_point in after.entry_points() {
        let model = ExecutionModel::from_u32(entry_point.word(1));
        if matches!(model, Some(GLCompute | MeshEXT | MeshNV | TaskEXT | TaskNV))
            && !after.has_execution_mode(
                entry_point.word(2),
                &[ExecutionMode::LocalSize, ExecutionMode::LocalSizeId],
            )
        {
            let literals = [ExecutionMode::LocalSize as u32, extent(3), extent(4), extent(5)]
                .map(Term::Literal);
            let new = Template::new(
                Op::ExecutionMode,
                [Term::Id(entry_point.word(2))].into_iter().chain(literals),
            );
            patch.add(Edit::Insert { before: last.position + 1, new });
        }
    }
}
