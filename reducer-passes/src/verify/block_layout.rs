//! Offsets and strides: present where memory is shared with the host, and absent elsewhere.
//!
//! Sizes are not added up, because no edit makes a member larger without scaling the offsets.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Findings;
use crate::analysis::Snapshot;
use crate::analysis::values::Components;
use crate::ir::views::{AnyArrayType, OpTypePointer, OpTypeStruct};
use crate::ir::{Id, Version};
use crate::policy::{BlockLayout, Rules};

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    check_buffers(snapshot, rules.layout, findings);

    // From version 1.5, Vulkan forbids explicit layout in function and private memory.
    if rules.vulkan && snapshot.version() >= Version::one_dot(5) {
        check_private_memory(snapshot, findings);
    }
}

fn check_buffers(snapshot: &Snapshot, layout: BlockLayout, findings: &mut Findings) {
    let buffers = snapshot
        .every_global::<OpTypePointer>()
        .filter(|&pointer| is_laid_out(snapshot, pointer));
    let mut needs_layout: FxHashSet<Id> = buffers.map(OpTypePointer::pointee).collect();
    check_uniform_strides(snapshot, layout, findings);

    let has_untyped_pointers =
        snapshot.globals().any(|global| global.op == Op::TypeUntypedPointerKHR);

    // Users come after what they use, so a backward walk carries the need down to the parts.
    for declaration in snapshot.globals().rev() {
        let id = declaration.id();

        if declaration.op == Op::TypeStruct && snapshot.type_properties(id).has_runtime_array {
            findings.expect(
                snapshot.is_block(id),
                "a struct with a runtime array is not a block",
                declaration,
            );
        }
        if !needs_layout.contains(&id) && !has_untyped_pointers {
            continue;
        }

        if let Some(structure) = OpTypeStruct::of(declaration) {
            check_members(snapshot, structure, layout, findings);
            needs_layout.extend(structure.members().iter());
        } else if let Some(array) = AnyArrayType::of(declaration) {
            let has_stride = snapshot.is_decorated(id, Decoration::ArrayStride);
            let holds_blocks = snapshot.is_block(snapshot.without_arrays(id));
            findings.expect(
                has_stride || holds_blocks,
                "an array in a buffer has no stride",
                declaration,
            );
            needs_layout.insert(array.element_type());
        }
    }
}

/// Short of the scalar layout, an array in a uniform block has its elements 16 bytes apart.
fn check_uniform_strides(snapshot: &Snapshot, layout: BlockLayout, findings: &mut Findings) {
    let blocks = (snapshot.every_global::<OpTypePointer>())
        .filter(|pointer| {
            layout < BlockLayout::Scalar && pointer.storage_class() == Some(StorageClass::Uniform)
        })
        .map(|pointer| snapshot.without_arrays(pointer.pointee()))
        .filter(|&block| snapshot.is_decorated(block, Decoration::Block))
        .filter_map(|block| snapshot.defined_by::<OpTypeStruct>(block));

    for block in blocks {
        let mut strides = block
            .members()
            .iter()
            .filter_map(|member| snapshot.decoration(member, Decoration::ArrayStride));
        findings.require(
            strides.all(|stride| stride.is_multiple_of(16)),
            "an array in a uniform block is too tight",
            *block,
        );
    }
}

fn is_laid_out(snapshot: &Snapshot, pointer: OpTypePointer<'_>) -> bool {
    use StorageClass::*;

    match pointer.storage_class() {
        Some(
            Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | ShaderRecordBufferKHR,
        ) => true,
        Some(Workgroup) => snapshot.is_block(pointer.pointee()),
        _ => false,
    }
}

fn check_members(
    snapshot: &Snapshot,
    structure: OpTypeStruct<'_>,
    layout: BlockLayout,
    findings: &mut Findings,
) {
    let decorations: FxHashMap<_, u32> = snapshot
        .member_decorations(structure.id())
        .map(|found| ((found.member(), found.decoration()), found.value()))
        .collect();
    let at = *structure;

    for (member, of_type) in (0..).zip(structure.members().iter()) {
        let value_of = |decoration| decorations.get(&(member, Some(decoration))).copied();
        let has = |decoration| value_of(decoration).is_some();

        findings.expect(has(Decoration::Offset), "a member of a buffer has no offset", at);

        let has_order = has(Decoration::RowMajor) || has(Decoration::ColMajor);
        let has_stride = has(Decoration::MatrixStride);
        if snapshot.op_of(snapshot.without_arrays(of_type)) == Op::TypeMatrix {
            findings.expect(has_stride, "a matrix in a buffer has no stride", at);
            findings.expect(has_order, "a matrix in a buffer has no order", at);
        } else {
            findings.expect(
                !has_order && !has_stride,
                "a member is laid out like a matrix and is none",
                at,
            );
        }

        if let Some(offset) = value_of(Decoration::Offset)
            && let Some(components) = snapshot.components(of_type)
            && (1..=Components::MAX_COUNT).contains(&components.count)
        {
            findings.require(is_aligned(offset, components, layout), "a member is misaligned", at);
        }
    }
}

fn is_aligned(offset: u32, components: Components, layout: BlockLayout) -> bool {
    let component_size = components.scalar.width.div_ceil(8);
    let size = component_size * components.count;
    let straddles = if size <= 16 {
        offset % 16 + size > 16
    } else {
        !offset.is_multiple_of(16)
    };

    match layout {
        BlockLayout::Standard => {
            offset.is_multiple_of(component_size * components.count.next_power_of_two())
        }
        BlockLayout::Relaxed => offset.is_multiple_of(component_size) && !straddles,
        BlockLayout::Scalar => offset.is_multiple_of(component_size),
        BlockLayout::Unchecked => true,
    }
}

fn check_private_memory(snapshot: &Snapshot, findings: &mut Findings) {
    let mut laid_out: FxHashSet<Id> = FxHashSet::default();

    for declaration in snapshot.globals() {
        let has_laid_out_part = declaration.operand_ids().any(|part| laid_out.contains(&part));

        if let Some(pointer) = OpTypePointer::of(declaration) {
            let is_private = matches!(
                pointer.storage_class(),
                Some(StorageClass::Function | StorageClass::Private)
            );
            findings.expect(
                !is_private || !has_laid_out_part,
                "private memory has an explicit layout",
                declaration,
            );
        } else if matches!(declaration.op, Op::TypeStruct | Op::TypeArray)
            && (has_laid_out_part || has_own_layout(snapshot, declaration.id()))
        {
            laid_out.insert(declaration.id());
        }
    }
}

fn has_own_layout(snapshot: &Snapshot, id: Id) -> bool {
    let has_offsets = snapshot
        .member_decorations(id)
        .any(|found| found.decoration() == Some(Decoration::Offset));
    has_offsets || snapshot.is_block(id) || snapshot.is_decorated(id, Decoration::ArrayStride)
}
