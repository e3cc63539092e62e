//! The order in which one module is simpler than another.

use rspirv::spirv::Op;

use super::snapshot::Snapshot;
use crate::collections::Idx;
use crate::ir::views::AnyNumberType;
use crate::ir::{Instruction, Role, opcodes};

/// Compared field by field. Every accepted step lowers it, and natural numbers cannot fall for
/// ever, so every reduction ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complexity {
    /// One would hang the GPU of whoever tries the result, so an exit is worth a few instructions.
    pub endless_loops: usize,
    instructions: usize,
    global_variables: usize,
    instructions_in_functions: usize,
    /// Nesting, natural loops, early exits, specialisation constants and unusual widths.
    irregularities: usize,
    words: usize,
    literals: u64,
    /// The positions of what operands refer to: an operand defined earlier is simpler.
    operands: u64,
    version: u32,
    bound: u32,
}

impl Complexity {
    pub fn of(snapshot: &Snapshot) -> Self {
        let function_sizes = snapshot.functions().iter().map(|function| function.span.len());
        let mut total = Self {
            endless_loops: snapshot.endless_loops().possible.len(),
            instructions: snapshot.instruction_count(),
            instructions_in_functions: function_sizes.sum(),
            irregularities: control_flow_irregularities(snapshot),
            words: snapshot.words().len(),
            version: snapshot.version().0,
            bound: snapshot.header().bound,
            ..Self::default()
        };

        for instruction in snapshot.instructions() {
            if opcodes::is_variable(instruction.op) && snapshot.is_global(instruction.position) {
                total.global_variables += 1;
            }
            total.irregularities += irregularities(snapshot, instruction);
            total.literals += literals(snapshot, instruction);
            total.operands += operand_positions(snapshot, instruction);
        }

        total
    }
}

fn control_flow_irregularities(snapshot: &Snapshot) -> usize {
    let constructs = snapshot.constructs().all.iter();
    let nesting: usize = constructs.map(|construct| construct.depth).sum();

    let loops = snapshot.loops().all.iter();
    let natural_loops = loops.filter(|found| found.merge.is_none()).count();

    nesting + 2 * natural_loops
}

fn irregularities(snapshot: &Snapshot, instruction: Instruction<'_>) -> usize {
    if let Some(number_type) = AnyNumberType::of(instruction) {
        return usize::from(number_type.width() != 32);
    }

    match instruction.op {
        Op::Return | Op::ReturnValue | Op::Switch => 1,
        Op::Unreachable => {
            let block = snapshot.block_of(instruction.position);
            if block.is_some_and(|block| snapshot.is_reachable(block)) {
                2
            } else {
                0
            }
        }
        op if opcodes::is_terminator(op) && !opcodes::is_branch(op) => 2,
        op => usize::from(opcodes::is_spec_constant(op)),
    }
}

fn literals(snapshot: &Snapshot, instruction: Instruction<'_>) -> u64 {
    if instruction.op == Op::Constant
        && let Some(number) = snapshot.number(instruction.id())
    {
        return number.complexity();
    }

    instruction
        .words_and_roles()
        .filter(|(_, role)| matches!(role, Role::Literal | Role::Enumerant(_)))
        .map(|(word, _)| u64::from(word))
        .sum()
}

fn operand_positions(snapshot: &Snapshot, instruction: Instruction<'_>) -> u64 {
    instruction
        .operand_ids()
        .filter_map(|id| snapshot.position_of(id))
        .map(|position| position.index() as u64)
        .sum()
}
