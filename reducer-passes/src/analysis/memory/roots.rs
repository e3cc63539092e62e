//! Which object each pointer points into, and what may write to each object.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::{Lists, Snapshot};
use crate::ir::{Id, Instruction, Position, opcodes};

pub struct Memory {
    roots: Vec<Id>,
    writers: Lists<Position>,
}

impl Memory {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let mut roots = vec![0; snapshot.instruction_count()];
        let mut writers = Vec::new();
        for instruction in snapshot.instructions() {
            let root_of = |id| Some(roots[snapshot.position_of(id)?]).filter(|&root| root != 0);
            if derives_pointer(instruction) {
                roots[instruction.position] = root_of(instruction.word(3)).unwrap_or(0);
                continue;
            }
            if !opcodes::is_pure(instruction.op)
                && !snapshot.layout().is_global(instruction.position)
            {
                let written = instruction
                    .references()
                    .filter_map(|(_, id)| snapshot.position_of(root_of(id)?));
                writers.extend(written.map(|root| (root, instruction.position)));
            }
            if instruction.result_type().is_some_and(|id| snapshot.is_pointer_type(id)) {
                roots[instruction.position] = instruction.result().unwrap_or(0);
            }
        }
        Self { writers: Lists::new(roots.len(), writers.iter().copied()), roots }
    }
}

/// The result points into the same object as the operand in word 3.
fn derives_pointer(instruction: Instruction<'_>) -> bool {
    opcodes::is_access_chain(instruction.op)
        || opcodes::is_pointer_access_chain(instruction.op)
        || matches!(instruction.op, Op::CopyObject | Op::ImageTexelPointer)
}

impl Snapshot {
    /// Where a pointer comes from, past access chains and copies: a variable or parameter, or else
    /// the load, phi or cast that made it.
    pub fn root_of(&self, pointer: Id) -> Option<Instruction<'_>> {
        self.definition(self.memory().roots[self.position_of(pointer)?])
    }

    /// The stores, calls, atomics and unknown instructions that are handed a pointer into `root`.
    pub fn writers_of(&self, root: Instruction<'_>) -> &[Position] {
        self.memory().writers.of(root.position)
    }

    /// The storage class of a pointer value.
    pub fn storage_of(&self, pointer: Id) -> Option<StorageClass> {
        let declaration = self.definition(self.type_of(pointer)?)?;
        let is_pointer = matches!(declaration.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        StorageClass::from_u32(declaration.word(2)).filter(|_| is_pointer)
    }
}
