//! The order in which one module is simpler than another.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::ir::{Instruction, Role, opcodes};

/// Compared field by field. Every accepted step lowers it, and natural numbers cannot fall for
/// ever, so every reduction ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complexity {
    instructions: usize,
    global_variables: usize,
    instructions_in_functions: usize,
    /// Nesting, natural loops, early exits, specialisation constants and unusual widths.
    oddities: usize,
    words: usize,
    literals: u64,
    /// The positions of what operands refer to: an operand defined earlier is simpler.
    operands: u64,
    version: u32,
    bound: u32,
}

impl Complexity {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut total = Self {
            instructions: snapshot.instruction_count(),
            instructions_in_functions: snapshot
                .functions()
                .iter()
                .map(|function| function.span.len())
                .sum(),
            oddities: snapshot
                .constructs()
                .all
                .iter()
                .map(|construct| construct.depth)
                .sum::<usize>()
                + 2 * snapshot.loops().all.iter().filter(|found| found.merge.is_none()).count(),
            words: snapshot.words().len(),
            version: snapshot.version().0,
            bound: snapshot.header().bound,
            ..Self::default()
        };
        for instruction in snapshot.instructions() {
            let is_global = snapshot.layout().is_global(instruction.position);
            total.global_variables +=
                usize::from(is_global && opcodes::is_variable(instruction.op));
            total.oddities += oddities(snapshot, instruction);
            total.literals += literals(snapshot, instruction);
            let definitions = instruction.operands().filter_map(|(_, id)| snapshot.position_of(id));
            total.operands += definitions.map(|position| position as u64).sum::<u64>();
        }
        total
    }
}

fn oddities(snapshot: &Snapshot, instruction: Instruction<'_>) -> usize {
    let is_reachable = || {
        snapshot
            .layout()
            .block_of(instruction.position)
            .is_some_and(|block| snapshot.dominators().is_reachable(block))
    };
    match instruction.op {
        Op::Return | Op::ReturnValue | Op::Switch => 1,
        Op::Unreachable => 2 * usize::from(is_reachable()),
        Op::TypeInt | Op::TypeFloat => usize::from(instruction.word(2) != 32),
        op if opcodes::is_terminator(op) && !opcodes::is_branch(op) => 2,
        op => usize::from(opcodes::is_spec_constant(op)),
    }
}

fn literals(snapshot: &Snapshot, instruction: Instruction<'_>) -> u64 {
    if let (Op::Constant, Some(number)) = (instruction.op, snapshot.number(instruction.word(2))) {
        return number.oddness();
    }
    let words = instruction.words.iter().zip(instruction.roles);
    words
        .filter(|(_, role)| matches!(role, Role::Literal | Role::Enumerant(_)))
        .map(|(&word, _)| u64::from(word))
        .sum()
}
