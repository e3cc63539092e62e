//! The decorations, integer constants and type sizes of a module, which need not be valid.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::ir::{Id, Instruction, Module, opcodes};

/// An id, or one member of a struct.
type Target = (Id, Option<u32>);

pub(super) struct Declarations<'a> {
    pub module: &'a Module,
    /// Each decoration with its first operand.
    decorations: FxHashMap<Target, Vec<(u32, u32)>>,
    integers: FxHashMap<Id, u32>,
    sizes: FxHashMap<Id, u64>,
}

impl<'a> Declarations<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut found = Self {
            module,
            decorations: FxHashMap::default(),
            integers: FxHashMap::default(),
            sizes: FxHashMap::default(),
        };
        for instruction in module.instructions().take_while(|i| i.op != Op::Function) {
            found.note_decorations(instruction);
            let Some(id) = instruction.result() else { continue };
            if opcodes::is_type(instruction.op) {
                found.sizes.insert(id, found.measure(instruction));
            } else if let Some(value) = found.evaluate(instruction) {
                found.integers.insert(id, value);
            }
        }
        found
    }

    /// The first operand of a decoration, or 0 if it has none.
    pub fn decoration(&self, id: Id, member: Option<u32>, wanted: Decoration) -> Option<u32> {
        let all = self.decorations.get(&(id, member))?;
        all.iter().find(|(decoration, _)| *decoration == wanted as u32).map(|&(_, value)| value)
    }

    pub fn has(&self, id: Id, wanted: Decoration) -> bool {
        self.decoration(id, None, wanted).is_some()
    }

    /// The value of a constant, with specialisation constants at their defaults.
    pub fn integer(&self, id: Id) -> Option<u32> {
        self.integers.get(&id).copied()
    }

    /// Bytes up to the end of a type. A runtime array has none, and without offsets nothing is padded.
    pub fn size(&self, type_id: Id) -> u64 {
        self.sizes.get(&type_id).copied().unwrap_or(0)
    }

    /// The type that `word` of a declaration names. It comes earlier, so walks over types end.
    pub fn part(&self, whole: Instruction<'_>, word: usize) -> Option<Instruction<'a>> {
        self.module.definition(whole.word(word)).filter(|part| part.position < whole.position)
    }

    /// The type of what a variable holds.
    pub fn contents(&self, variable: Instruction<'_>) -> Option<Instruction<'a>> {
        match variable.op {
            Op::UntypedVariableKHR => self.part(variable, 4),
            _ => self.part(self.part(variable, 1)?, 3),
        }
    }

    fn note_decorations(&mut self, instruction: Instruction<'_>) {
        let word = |index| instruction.word(index);
        let of_group = || self.decorations.get(&(word(1), None)).cloned().unwrap_or_default();
        let rest = instruction.words_from(2);
        let (targets, decorations): (Vec<Target>, _) = match instruction.op {
            Op::Decorate => (vec![(word(1), None)], vec![(word(2), word(3))]),
            Op::MemberDecorate => (vec![(word(1), Some(word(2)))], vec![(word(3), word(4))]),
            Op::GroupDecorate => (rest.iter().map(|&id| (id, None)).collect(), of_group()),
            Op::GroupMemberDecorate => {
                (rest.chunks_exact(2).map(|pair| (pair[0], Some(pair[1]))).collect(), of_group())
            }
            _ => return,
        };
        for target in targets {
            let known = self.decorations.entry(target).or_default();
            known.extend(&decorations);
            // Groups that decorate one another would otherwise double the list each time.
            known.sort_by_key(|&(decoration, _)| decoration);
            known.dedup_by_key(|(decoration, _)| *decoration);
        }
    }

    fn evaluate(&self, constant: Instruction<'_>) -> Option<u32> {
        match constant.op {
            Op::Constant | Op::SpecConstant => Some(constant.word(3)),
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstantOp => self.evaluate_operation(constant),
            _ => None,
        }
    }

    /// The operations that front ends use for array lengths.
    fn evaluate_operation(&self, constant: Instruction<'_>) -> Option<u32> {
        let operand = |index: usize| self.integer(constant.word(4 + index));
        match Op::from_u32(constant.word(3))? {
            Op::IAdd => Some(operand(0)?.wrapping_add(operand(1)?)),
            Op::ISub => Some(operand(0)?.wrapping_sub(operand(1)?)),
            Op::IMul => Some(operand(0)?.wrapping_mul(operand(1)?)),
            Op::UDiv | Op::SDiv => operand(0)?.checked_div(operand(1)?),
            Op::ShiftLeftLogical => operand(0)?.checked_shl(operand(1)?),
            Op::ShiftRightLogical => operand(0)?.checked_shr(operand(1)?),
            Op::Select => operand(if operand(0)? != 0 { 1 } else { 2 }),
            Op::CompositeExtract => {
                self.integer(self.part(constant, 4)?.word(3 + constant.word(5) as usize))
            }
            _ => None,
        }
    }

    fn measure(&self, declaration: Instruction<'_>) -> u64 {
        let word = |index| declaration.word(index);
        match declaration.op {
            Op::TypeBool => 4,
            Op::TypePointer | Op::TypeUntypedPointerKHR => 8,
            Op::TypeInt | Op::TypeFloat => u64::from(word(2) / 8),
            Op::TypeVector | Op::TypeMatrix => self.size(word(2)).saturating_mul(word(3).into()),
            Op::TypeArray => {
                let stride = self.decoration(word(1), None, Decoration::ArrayStride);
                let stride = stride.map_or(self.size(word(2)), u64::from);
                stride.saturating_mul(self.integer(word(3)).unwrap_or(1).into())
            }
            Op::TypeStruct => {
                (0..).zip(declaration.words_from(2)).fold(0, |end, (member, &type_id)| {
                    let offset = self.decoration(word(1), Some(member), Decoration::Offset);
                    let size = self.member_size(word(1), member, type_id);
                    end.max(offset.map_or(end, u64::from).saturating_add(size))
                })
            }
            _ => 0,
        }
    }

    fn member_size(&self, whole: Id, member: u32, type_id: Id) -> u64 {
        let decoration = |wanted| self.decoration(whole, Some(member), wanted);
        let matrix = self.module.definition(type_id).filter(|part| part.op == Op::TypeMatrix);
        let (Some(matrix), Some(stride)) = (matrix, decoration(Decoration::MatrixStride)) else {
            return self.size(type_id);
        };
        let rows = self.part(matrix, 2).map_or(0, |column| column.word(3));
        let lines = if decoration(Decoration::RowMajor).is_some() { rows } else { matrix.word(3) };
        u64::from(stride) * u64::from(lines)
    }
}
