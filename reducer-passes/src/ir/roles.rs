//! Decides what each word of a module is, by walking the grammar.

use rspirv::grammar::{LogicalOperand, OperandQuantifier};
use rspirv::spirv::Op;

use super::{ExtendedSet, Module, OperandKind, Position, Role, enumerant, grammar, opcodes};

/// Fills in the roles, definitions and extended sets of a module whose roles are all unknown.
pub(super) fn assign(module: &mut Module) {
    // These depend on other definitions, which need not come first in an invalid module.
    let mut deferred = Vec::new();
    for position in 0..module.entries.len() {
        let span = module.span(position);
        module.roles[span.start] = Role::Opcode;
        let Some(entry) = grammar::core(module.words[span.start] & 0xffff) else {
            deferred.push(position);
            continue;
        };
        if entry.opcode == Op::Switch {
            deferred.push(position);
            continue;
        }
        let set = module.extended_set(module.at(position));
        let (words, roles) = (&module.words[span.clone()], &mut module.roles[span]);
        Walker { words, roles, next: 1, set }.walk(entry.operands);
        let instruction = module.at(position);
        if let Some(id) = instruction.result() {
            if instruction.op == Op::ExtInstImport {
                let set = ExtendedSet::named(&instruction.text());
                module.extended_sets.insert(id, set);
            }
            module.definitions.define(id, position);
        }
    }
    for position in deferred {
        match module.entries[position].op {
            Op::Switch => assign_switch(module, position),
            _ => guess_result(module, position),
        }
    }
}

/// Case literals are as wide as the selector.
fn assign_switch(module: &mut Module, position: Position) {
    let selector_type = module.type_of(module.at(position).word(1));
    let width = selector_type.and_then(|id| module.definition(id)).map(|int| int.word(2));
    let literal_words = match width {
        Some(width) => width.div_ceil(32).clamp(1, 2) as usize,
        // While a deleted selector awaits repair, the labels show the width.
        None => {
            let cases = module.at(position).words_from(3);
            let narrow = |case: &[u32]| case.len() == 2 && module.op_of(case[1]) == Op::Label;
            if cases.chunks(2).all(narrow) || !cases.len().is_multiple_of(3) { 1 } else { 2 }
        }
    };
    let span = module.span(position);
    for (index, role) in module.roles[span].iter_mut().enumerate().skip(1) {
        let is_id = index < 3 || (index - 3) % (literal_words + 1) == literal_words;
        *role = if is_id { Role::Id } else { Role::Literal };
    }
}

/// An unknown instruction must be what defines an id in result position that nothing else defines.
fn guess_result(module: &mut Module, position: Position) {
    let instruction = module.at(position);
    let (first, second) = (instruction.word(1), instruction.word(2));
    let is_free = |id| id != 0 && id < module.header.bound && module.position_of(id).is_none();
    let is_type = |id| {
        let may_be_type = |i: super::Instruction<'_>| i.is_unknown() && i.result_type().is_none();
        module.definition(id).is_some_and(|i| opcodes::is_type(i.op) || may_be_type(i))
    };
    let start = module.span(position).start;
    if is_type(first) && is_free(second) {
        module.roles[start + 1..start + 3].copy_from_slice(&[Role::ResultType, Role::Result]);
        module.definitions.define(second, position);
    } else if is_free(first) {
        module.roles[start + 1] = Role::Result;
        module.definitions.define(first, position);
    }
}

/// Stops, leaving the remaining words unknown, as soon as it cannot tell what follows.
struct Walker<'a> {
    words: &'a [u32],
    roles: &'a mut [Role],
    next: usize,
    set: Option<ExtendedSet>,
}

impl Walker<'_> {
    fn walk(&mut self, operands: &[LogicalOperand]) -> Option<()> {
        for operand in operands {
            while self.next < self.words.len() {
                self.operand(operand.kind)?;
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
        Some(())
    }

    fn operand(&mut self, kind: OperandKind) -> Option<()> {
        use OperandKind as Kind;
        match kind {
            Kind::IdResultType => self.take(Role::ResultType).map(drop),
            Kind::IdResult => self.take(Role::Result).map(drop),
            Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => self.take(Role::Id).map(drop),
            Kind::PairIdRefIdRef => self.take(Role::Id).and(self.take(Role::Id)).map(drop),
            Kind::PairIdRefLiteralInteger => {
                self.take(Role::Id).and(self.take(Role::Literal)).map(drop)
            }
            Kind::LiteralString => {
                while !self.take(Role::Text)?.to_le_bytes().contains(&0) {}
                Some(())
            }
            Kind::LiteralContextDependentNumber => loop {
                self.take(Role::Literal)?;
            },
            Kind::LiteralExtInstInteger => {
                let number = self.take(Role::Literal)?;
                self.walk(self.set?.operands(number)?).and(None)
            }
            Kind::LiteralSpecConstantOpInteger => {
                let inner = grammar::core(self.take(Role::Literal)?)?;
                // Refusing to nest keeps the recursion shallow.
                let operands =
                    inner.operands.get(2..).filter(|_| inner.opcode != Op::SpecConstantOp);
                self.walk(operands?).and(None)
            }
            _ if enumerant::is_enumerated(kind) => {
                let word = self.take(Role::Enumerant(kind))?;
                for part in enumerant::parts(kind, word) {
                    match enumerant::parameters(part) {
                        Some(parameters) => self.walk(&parameters)?,
                        None if may_have_parameters(kind) => return None,
                        None => {}
                    }
                }
                Some(())
            }
            _ => self.take(Role::Literal).map(drop),
        }
    }

    fn take(&mut self, role: Role) -> Option<u32> {
        *self.roles.get_mut(self.next)? = role;
        self.next += 1;
        Some(self.words[self.next - 1])
    }
}

fn may_have_parameters(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(
        kind,
        Decoration
            | ExecutionMode
            | ImageOperands
            | LoopControl
            | MemoryAccess
            | TensorAddressingOperands
            | TensorOperands
    )
}
