//! Decides what each word of a module is, by walking the grammar.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;

use super::grammar::ExtendedSet;
use super::ids::{Id, Position, WordIndex};
use super::instruction::{Instruction, Role};
use super::module::Module;
use super::views::{OpSwitch, OpTypeInt};
use super::{enumerant, grammar, opcodes};

/// Fills in the roles, definitions and extended sets of a module whose roles are all unknown.
pub(super) fn assign(module: &mut Module) {
    // These depend on other definitions, which need not come first in an invalid module.
    let mut deferred = Vec::new();

    for position in module.positions() {
        let start = module.word_range(position).start;
        module.roles[start] = Role::Opcode;

        match grammar::core(module.words[start] & 0xffff) {
            Some(entry) if entry.opcode != Op::Switch => {
                assign_known(module, position, entry.operands)
            }
            _ => deferred.push(position),
        }
    }

    for position in deferred {
        match module.op_at(position) {
            Op::Switch => assign_switch(module, position),
            _ => guess_result(module, position),
        }
    }
}

fn assign_known(module: &mut Module, position: Position, operands: &[LogicalOperand]) {
    let set = module.extended_set(module.at(position));
    let range = module.word_range(position);
    let mut walker = OperandWalker {
        words: &module.words[range.clone()],
        roles: &mut module.roles[range],
        next: 1,
        set,
    };
    walker.walk(operands);

    let instruction = module.at(position);
    let Some(id) = instruction.result() else { return };
    if instruction.op == Op::ExtInstImport {
        let set = ExtendedSet::named(&instruction.text());
        module.extended_sets.insert(id, set);
    }
    module.definitions.define(id, position);
}

fn assign_switch(module: &mut Module, position: Position) {
    let literal_words = case_literal_words(module, module.at(position));
    let range = module.word_range(position);

    let selector_and_default = [Role::Id; 2].into_iter();
    let case = std::iter::repeat_n(Role::Literal, literal_words).chain([Role::Id]);
    let roles = selector_and_default.chain(case.cycle());

    for (slot, role) in module.roles[range].iter_mut().skip(1).zip(roles) {
        *slot = role;
    }
}

/// Case literals are as wide as the selector.
fn case_literal_words(module: &Module, switch: Instruction<'_>) -> usize {
    let selector_type = module.type_of(switch.id_at(OpSwitch::SELECTOR));
    if let Some(integer) = selector_type.and_then(|id| module.definition(id)) {
        return integer.word(OpTypeInt::WIDTH).div_ceil(32).clamp(1, 2) as usize;
    }

    // While a deleted selector awaits repair, the labels show the width.
    let cases = switch.words_from(OpSwitch::DEFAULT + 1);
    let is_narrow =
        |case: &[u32]| matches!(case, &[_, label] if module.op_of(Id(label)) == Op::Label);
    let is_wide = cases.len().is_multiple_of(3) && !cases.chunks(2).all(is_narrow);
    if is_wide { 2 } else { 1 }
}

/// An unknown instruction must be what defines an id in result position that nothing else defines.
fn guess_result(module: &mut Module, position: Position) {
    let instruction = module.at(position);
    let first = instruction.id_at(WordIndex::RESULT_TYPE);
    let second = instruction.id_at(WordIndex::RESULT);

    let is_free =
        |id: Id| id != Id::NONE && id.0 < module.header.bound && module.position_of(id).is_none();
    let may_be_type = |definition: Instruction<'_>| {
        opcodes::is_type(definition.op)
            || definition.is_unknown() && definition.result_type().is_none()
    };

    let start = module.word_range(position).start;
    if module.definition(first).is_some_and(may_be_type) && is_free(second) {
        module.roles[start + 1] = Role::ResultType;
        module.roles[start + 2] = Role::Result;
        module.definitions.define(second, position);
    } else if is_free(first) {
        module.roles[start + 1] = Role::Result;
        module.definitions.define(first, position);
    }
}

/// Stops with `None`, leaving the remaining words unknown, as soon as it cannot tell what follows.
struct OperandWalker<'a> {
    words: &'a [u32],
    roles: &'a mut [Role],
    next: usize,
    set: Option<ExtendedSet>,
}

impl OperandWalker<'_> {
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
            Kind::IdResultType => self.skip(Role::ResultType),
            Kind::IdResult => self.skip(Role::Result),
            Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => self.skip(Role::Id),
            Kind::PairIdRefIdRef => {
                self.skip(Role::Id)?;
                self.skip(Role::Id)
            }
            Kind::PairIdRefLiteralInteger => {
                self.skip(Role::Id)?;
                self.skip(Role::Literal)
            }
            Kind::LiteralString => {
                while !self.take(Role::Text)?.to_le_bytes().contains(&0) {}
                Some(())
            }
            Kind::LiteralContextDependentNumber => loop {
                self.skip(Role::Literal)?;
            },
            Kind::LiteralExtInstInteger => {
                let number = self.take(Role::Literal)?;
                self.walk(self.set?.operands(number)?)?;
                None
            }
            Kind::LiteralSpecConstantOpInteger => {
                let inner = grammar::core(self.take(Role::Literal)?)?;
                // Refusing to nest keeps the recursion shallow.
                if inner.opcode != Op::SpecConstantOp {
                    let after_result = inner.operands.get(2..)?;
                    self.walk(after_result)?;
                }
                None
            }
            _ if enumerant::is_enumerated(kind) => self.enumerant(kind),
            _ => self.skip(Role::Literal),
        }
    }

    fn enumerant(&mut self, kind: OperandKind) -> Option<()> {
        let word = self.take(Role::Enumerant(kind))?;

        for part in enumerant::parts(kind, word) {
            match part {
                Some(known) => self.walk(&known.additional_operands())?,
                None if may_have_parameters(kind) => return None,
                None => {}
            }
        }
        Some(())
    }

    fn skip(&mut self, role: Role) -> Option<()> {
        self.take(role).map(drop)
    }

    fn take(&mut self, role: Role) -> Option<u32> {
        *self.roles.get_mut(self.next)? = role;
        let word = self.words[self.next];
        self.next += 1;
        Some(word)
    }
}

fn may_have_parameters(kind: OperandKind) -> bool {
    use OperandKind as Kind;

    matches!(
        kind,
        Kind::Decoration
            | Kind::ExecutionMode
            | Kind::ImageOperands
            | Kind::LoopControl
            | Kind::MemoryAccess
            | Kind::TensorAddressingOperands
            | Kind::TensorOperands
    )
}
