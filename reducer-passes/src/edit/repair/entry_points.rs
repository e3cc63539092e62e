//! Keeps interface lists and execution modes in step with the code.

use rspirv::spirv::{BuiltIn, Decoration};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::edit::change::Edit;
use crate::edit::patch::Patch;
use crate::edit::term::{Template, Term};
use crate::ir::views::{OpComposite, OpDecorate, OpEntryPoint, OpExecutionMode};
use crate::ir::{Id, opcodes};

pub(super) fn repair(before: &Snapshot, after: &Snapshot, patch: &mut Patch<'_>) {
    let was_sound = |tag| !after.input().broken.contains(&tag);

    for entry_point in after.entry_points() {
        if was_sound(entry_point.tag) && !after.interface_is_complete(entry_point) {
            patch.add(complete_interface(after, entry_point));
        }
    }

    let functions: FxHashSet<Id> = after.entry_points().map(OpEntryPoint::function).collect();
    for mode in after.every_global::<OpExecutionMode>() {
        if was_sound(mode.tag) && !functions.contains(&mode.function()) {
            patch.remove(mode.position);
        }
    }

    // The built-in may have been all that gave an entry point its size.
    if let Some(size) = built_in_workgroup_size(before)
        && built_in_workgroup_size(after).is_none()
    {
        declare_local_size(after, size, patch);
    }
}

fn complete_interface(after: &Snapshot, entry_point: OpEntryPoint<'_>) -> Edit {
    let first_listed = entry_point
        .interface()
        .next()
        .map_or(entry_point.end(), |(word, _)| word);

    let listed = entry_point.interface().map(|(_, id)| id);
    let kept = listed.filter(|&id| after.belongs_in_interface(id));
    let variables = kept.chain(after.unlisted_interface(entry_point));

    let complete = Template::copy(*entry_point)
        .truncated(first_listed)
        .extended(variables.map(Term::Id));
    Edit::rewrite(entry_point.position, complete)
}

/// The value of the constant that is decorated as `WorkgroupSize`.
fn built_in_workgroup_size(snapshot: &Snapshot) -> Option<[u32; 3]> {
    let decoration = snapshot.every_global::<OpDecorate>().find(|found| {
        found.decoration() == Some(Decoration::BuiltIn)
            && found.value() == BuiltIn::WorkgroupSize as u32
    })?;
    let constant = snapshot
        .definition(decoration.target())
        .filter(|target| opcodes::is_constant(target.op))?;

    let extent = |axis| {
        let part = OpComposite::of(constant)?.constituents().get(axis)?;
        Some(snapshot.default_number(part)?.bits as u32)
    };
    Some(std::array::from_fn(|axis| extent(axis).unwrap_or(1).max(1)))
}

fn declare_local_size(after: &Snapshot, size: [u32; 3], patch: &mut Patch<'_>) {
    let Some(last) = after.entry_points().next_back() else { return };

    for entry_point in after.entry_points() {
        if entry_point.has_workgroups() && !after.has_local_size(entry_point.function()) {
            patch.add(Edit::insert(
                last.position + 1,
                Template::local_size(entry_point.function(), size),
            ));
        }
    }
}
