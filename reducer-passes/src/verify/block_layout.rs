//! Offsets and strides: present where memory is shared with the host, and absent elsewhere.
//!
//! Sizes are not added up, because no edit makes a member larger without scaling the offsets.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Findings;
use crate::analysis::Snapshot;
use crate::ir::{Id, Instruction, Version};
use crate::policy::{BlockLayout, Rules};

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    // Users come after what they use, so a backward walk carries the need down to the parts.
    let mut needs_layout: FxHashSet<Id> = FxHashSet::default();
    let pointers = snapshot.all(Op::TypePointer).filter(|&pointer| is_laid_out(snapshot, pointer));
    needs_layout.extend(pointers.map(|pointer| pointer.word(3)));
    let is_untyped = snapshot.all(Op::TypeUntypedPointerKHR).next().is_some();
    for declaration in snapshot.globals().rev() {
        let id = declaration.word(1);
        if declaration.op == Op::TypeStruct && snapshot.facts(id).has_runtime_array {
            findings.expect(
                snapshot.is_block(id),
                "a struct with a runtime array is not a block",
                declaration,
            );
        }
        if !needs_layout.contains(&id) && !is_untyped {
            continue;
        }
        match declaration.op {
            Op::TypeStruct => {
                check_members(snapshot, declaration, rules, findings);
                needs_layout.extend(declaration.words_from(2));
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let has_stride = snapshot.is_decorated(id, Decoration::ArrayStride)
                    || snapshot.is_block(snapshot.without_arrays(id));
                findings.expect(has_stride, "an array in a buffer has no stride", declaration);
                needs_layout.insert(declaration.word(2));
            }
            _ => {}
        }
    }
    if rules.vulkan {
        check_private_memory(snapshot, findings);
    }
}

fn is_laid_out(snapshot: &Snapshot, pointer: Instruction<'_>) -> bool {
    use StorageClass::*;
    match StorageClass::from_u32(pointer.word(2)) {
        Some(
            Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | ShaderRecordBufferKHR,
        ) => true,
        Some(Workgroup) => snapshot.is_block(pointer.word(3)),
        _ => false,
    }
}

fn check_members(
    snapshot: &Snapshot,
    structure: Instruction<'_>,
    rules: Rules,
    findings: &mut Findings,
) {
    let decorations: FxHashMap<(u32, u32), u32> = snapshot
        .member_decorations(structure.word(1))
        .map(|found| ((found.word(2), found.word(3)), found.word(4)))
        .collect();
    for (index, &member) in (0..).zip(structure.words_from(2)) {
        let decoration =
            |decoration: Decoration| decorations.get(&(index, decoration as u32)).copied();
        let offset = decoration(Decoration::Offset);
        findings.expect(offset.is_some(), "a member of a buffer has no offset", structure);
        let is_matrix = snapshot.op_of(snapshot.without_arrays(member)) == Op::TypeMatrix;
        let has_order =
            decoration(Decoration::RowMajor).or(decoration(Decoration::ColMajor)).is_some();
        let has_stride = decoration(Decoration::MatrixStride).is_some();
        findings.expect(!is_matrix || has_stride, "a matrix in a buffer has no stride", structure);
        findings.expect(!is_matrix || has_order, "a matrix in a buffer has no order", structure);
        findings.expect(
            is_matrix || !has_order && !has_stride,
            "a member is laid out like a matrix and is none",
            structure,
        );
        if let (Some(offset), Some((scalar, count @ 1..=16))) =
            (offset, snapshot.components(member))
        {
            findings.require(
                is_aligned(offset, scalar.width.div_ceil(8), count, rules.layout),
                "a member is misaligned",
                structure,
            );
        }
    }
}

fn is_aligned(offset: u32, component_size: u32, count: u32, layout: BlockLayout) -> bool {
    let size = component_size * count;
    let straddles = if size <= 16 { offset % 16 + size > 16 } else { !offset.is_multiple_of(16) };
    match layout {
        BlockLayout::Standard => offset.is_multiple_of(component_size * count.next_power_of_two()),
        BlockLayout::Relaxed => offset.is_multiple_of(component_size) && !straddles,
        BlockLayout::Scalar => offset.is_multiple_of(component_size),
        BlockLayout::Unchecked => true,
    }
}

/// From version 1.5, Vulkan forbids explicit layout in function and private memory.
fn check_private_memory(snapshot: &Snapshot, findings: &mut Findings) {
    if snapshot.version() < Version::one_dot(5) {
        return;
    }
    let mut has_layout: FxHashSet<Id> = FxHashSet::default();
    for declaration in snapshot.globals() {
        let id = declaration.word(1);
        let has_offsets = || {
            snapshot.member_decorations(id).any(|found| found.word(3) == Decoration::Offset as u32)
        };
        let part_has_layout = declaration.operands().any(|(_, part)| has_layout.contains(&part));
        match declaration.op {
            Op::TypeStruct | Op::TypeArray
                if (part_has_layout
                    || has_offsets()
                    || snapshot.is_block(id)
                    || snapshot.is_decorated(id, Decoration::ArrayStride)) =>
            {
                has_layout.insert(id);
            }
            Op::TypePointer
                if [StorageClass::Function as u32, StorageClass::Private as u32]
                    .contains(&declaration.word(2)) =>
            {
                findings.expect(
                    !part_has_layout,
                    "private memory has an explicit layout",
                    declaration,
                );
            }
            _ => {}
        }
    }
}
