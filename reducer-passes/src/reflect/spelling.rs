//! One instruction as text, with what the module says of its place in the source.

use std::fmt::Write;

use rspirv::spirv::Op;

use crate::ir::views::{OpExtInst, OpLine, OpVariable};
use crate::ir::{Instruction, Module, Position, Role};

/// Much as `spirv-dis --raw-id` would. A name and a line of the source follow in brackets.
pub fn spell_instruction(module: &Module, position: Position) -> String {
    let instruction = module.at(position);
    let is_its_name = |name: &Instruction<'_>| name.referenced_ids().next() == instruction.result();
    let name = module.all(Op::Name).find(is_its_name).map(Instruction::text_lossy);

    let notes: Vec<_> = name
        .into_iter()
        .chain(source_line(module, position))
        .filter(|note| !note.is_empty())
        .collect();
    match &notes[..] {
        [] => words_of(module, instruction),
        _ => format!("{} ({})", words_of(module, instruction), notes.join(", ")),
    }
}

fn words_of(module: &Module, instruction: Instruction<'_>) -> String {
    let mut text = instruction
        .result()
        .map(|result| format!("{result} = "))
        .unwrap_or_default();
    let _ = match instruction.is_unknown() {
        true => write!(text, "opcode {}", instruction.opcode()),
        false => write!(text, "Op{:?}", instruction.op),
    };

    let class = OpVariable::of(instruction).and_then(OpVariable::storage_class);
    let function = OpExtInst::of(instruction).and_then(|_| module.glsl_op(instruction));

    for (word, role) in instruction.words_and_roles() {
        let _ = match (role, class, function) {
            (Role::Opcode | Role::Result, ..) => Ok(()),
            (Role::Id | Role::ResultType, ..) => write!(text, " %{word}"),
            (_, Some(class), _) => write!(text, " {class:?}"),
            (_, _, Some(function)) => write!(text, " {function:?}"),
            _ => write!(text, " {word}"),
        };
    }

    text
}

fn source_line(module: &Module, position: Position) -> Option<String> {
    let before = module.instructions().take_while(|earlier| earlier.position < position);
    let marker = before
        .filter(|earlier| matches!(earlier.op, Op::Line | Op::NoLine | Op::Label))
        .last()?;
    let line = OpLine::of(marker)?;

    Some(format!("{}:{}", module.definition(line.file())?.text_lossy(), line.line()))
}
