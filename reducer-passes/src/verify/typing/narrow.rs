//! Without the capability for arithmetic, 8- and 16-bit values may only be moved and converted.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::Snapshot;
use crate::ir::{Id, Instruction, opcodes};

pub(super) fn has_storage_only_types(snapshot: &Snapshot) -> bool {
    snapshot
        .globals()
        .any(|global| opcodes::is_type(global.op) && is_storage_only(snapshot, global.id()))
}

pub(super) fn only_moves_narrow_values(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    use StorageClass::{Function, Private, Workgroup};

    let operand_types = instruction
        .operands()
        .filter(|&(word, _)| !instruction.only_mentions(word))
        .filter_map(|(_, id)| snapshot.type_of(id));
    let mut narrow_types = operand_types
        .chain(instruction.result_type())
        .filter(|&id| is_storage_only(snapshot, id));

    match instruction.op {
        Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert => {
            narrow_types.all(|id| snapshot.components(id).is_some())
        }
        Op::Variable => {
            let is_internal = matches!(
                snapshot.storage_of(instruction.id()),
                Some(Function | Private | Workgroup)
            );
            let is_narrow = snapshot
                .pointee(instruction.type_id())
                .is_some_and(|id| is_storage_only(snapshot, id));
            !(is_internal && is_narrow)
        }
        _ => narrow_types.next().is_none(),
    }
}

fn is_storage_only(snapshot: &Snapshot, of_type: Id) -> bool {
    snapshot.type_properties(of_type).is_storage_only
}
