//! Groups the pointers that may name the same memory, and lists what writes to each group.

use rspirv::spirv::Op;

use super::flow::Flow;
use crate::analysis::{Lists, Snapshot, representative};
use crate::ir::{Id, Instruction, Position, opcodes};

/// Stands for a group: the position of one of its variables, parameters or computed pointers.
pub type Object = Position;

pub struct Objects {
    groups: Vec<Object>,
    writers: Lists<Position>,
}

impl Objects {
    pub fn new(snapshot: &Snapshot, flow: &Flow) -> Self {
        let root = |id: Id| snapshot.root_of(id).map(|root| root.position);
        let mut groups: Vec<Object> = (0..snapshot.instruction_count()).collect();
        let mut join = |first: Option<Position>, second: Option<Position>| {
            if let Some((first, second)) = first.zip(second) {
                let (first, second) =
                    (representative(&mut groups, first), representative(&mut groups, second));
                groups[first.max(second)] = first.min(second);
            }
        };
        for (_, instruction) in flow.code(snapshot) {
            if instruction.op == Op::FunctionCall {
                for (parameter, argument) in bindings(snapshot, instruction) {
                    join(root(parameter.word(2)), root(argument));
                }
            } else if let Some(made) = instruction.result().and_then(root) {
                instruction.operands().for_each(|(_, id)| join(Some(made), root(id)));
            }
        }
        // A group is named by its first member, so one pass in order finds each name.
        for position in 0..groups.len() {
            groups[position] = groups[groups[position]];
        }
        let writes: Vec<_> = flow
            .code(snapshot)
            .flat_map(|(_, i)| {
                written_pointers(snapshot, i).map(move |pointer| (pointer, i.position))
            })
            .filter_map(|(pointer, writer)| Some((groups[root(pointer)?], writer)))
            .collect();
        Self { writers: Lists::new(groups.len(), writes.iter().copied()), groups }
    }

    pub fn of(&self, snapshot: &Snapshot, pointer: Id) -> Option<Object> {
        snapshot.root_of(pointer).map(|root| self.groups[root.position])
    }

    pub fn writers(&self, object: Object) -> &[Position] {
        self.writers.of(object)
    }
}

/// Each parameter of the callee, with its argument.
pub fn bindings<'a>(
    snapshot: &'a Snapshot,
    call: Instruction<'a>,
) -> impl Iterator<Item = (Instruction<'a>, Id)> {
    let callee = snapshot.function_with_id(call.word(3)).map(|index| &snapshot.functions()[index]);
    let parameters = callee.into_iter().flat_map(|callee| snapshot.parameters(callee));
    parameters.zip(call.words_from(4).iter().copied())
}

/// The pointers through which the instruction itself reads or writes. A call only passes them on.
pub fn used_pointers<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = (usize, Id)> {
    let makes_pointer = instruction.op != Op::Load
        && instruction.result_type().is_some_and(|id| snapshot.is_pointer_type(id));
    let touches = !makes_pointer && !matches!(instruction.op, Op::FunctionCall | Op::ArrayLength);
    instruction.operands().filter(move |&(_, id)| touches && snapshot.root_of(id).is_some())
}

pub fn read_pointers<'a>(snapshot: &'a Snapshot, i: Instruction<'a>) -> impl Iterator<Item = Id> {
    let only_writes =
        move |word| matches!(i.op, Op::Store | Op::CopyMemory | Op::AtomicStore) && word == 1;
    used_pointers(snapshot, i).filter(move |&(word, _)| !only_writes(word)).map(|(_, id)| id)
}

pub fn written_pointers<'a>(
    snapshot: &'a Snapshot,
    i: Instruction<'a>,
) -> impl Iterator<Item = Id> {
    let writes = move |word| match i.op {
        Op::Store | Op::CopyMemory | Op::CopyMemorySized => word == 1,
        op => !opcodes::is_pure(op) && !matches!(op, Op::Load | Op::AtomicLoad),
    };
    used_pointers(snapshot, i).filter(move |&(word, _)| writes(word)).map(|(_, id)| id)
}
