//! Words and instructions that do not exist yet. Passes describe them; only a patch gives them ids.

use rspirv::spirv::{ExecutionMode, Op, SelectionControl, StorageClass};

use crate::analysis::Snapshot;
use crate::analysis::values::Components;
use crate::ir::{Id, Instruction, Role, WordIndex};
use crate::semantics::{Number, Scalar, ScalarKind};

/// One word of a new or changed instruction.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Literal(u32),
    /// A use of an existing id. It follows `Edit::ReplaceUses`.
    Id(Id),
    /// A new id. Within one opportunity, the same number is the same id.
    Fresh(usize),
    /// The id of a type, constant or undef, which is declared unless the module has one like it.
    /// The template leaves out the result id.
    Declared(Box<Template>),
}

impl From<Id> for Term {
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

impl Term {
    /// One word of an existing instruction. A result is a literal, since it is not a use.
    pub fn of(instruction: Instruction<'_>, word: WordIndex) -> Self {
        match instruction.role(word) {
            Role::Id | Role::ResultType => Self::Id(instruction.id_at(word)),
            _ => Self::Literal(instruction.word(word)),
        }
    }

    /// An id where it is defined, named or decorated, which `Edit::ReplaceUses` leaves alone.
    pub fn verbatim(id: Id) -> Self {
        Self::Literal(id.0)
    }

    pub fn declared(op: Op, operands: impl IntoIterator<Item = Term>) -> Self {
        Self::Declared(Box::new(Template::new(op, operands)))
    }

    pub fn void_type() -> Self {
        Self::declared(Op::TypeVoid, [])
    }

    pub fn scalar_type(scalar: Scalar) -> Self {
        let width = Self::Literal(scalar.width);

        match scalar.kind {
            ScalarKind::Bool => Self::declared(Op::TypeBool, []),
            ScalarKind::Signed => Self::declared(Op::TypeInt, [width, Self::Literal(1)]),
            ScalarKind::Unsigned => Self::declared(Op::TypeInt, [width, Self::Literal(0)]),
            ScalarKind::Float => Self::declared(Op::TypeFloat, [width]),
        }
    }

    pub fn pointer_type(class: StorageClass, pointee: Id) -> Self {
        Self::declared(Op::TypePointer, [Self::Literal(class as u32), pointee.into()])
    }

    pub fn function_type(return_type: Term, parameter_types: impl Iterator<Item = Id>) -> Self {
        let parameter_types = parameter_types.map(Self::Id);
        Self::declared(Op::TypeFunction, [return_type].into_iter().chain(parameter_types))
    }

    pub fn number(number: Number) -> Self {
        let mut operands = vec![Self::scalar_type(number.scalar)];

        let op = match number.scalar.kind {
            ScalarKind::Bool if number.is_zero() => Op::ConstantFalse,
            ScalarKind::Bool => Op::ConstantTrue,
            _ => {
                operands.extend(number.words().into_iter().map(Self::Literal));
                Op::Constant
            }
        };
        Self::declared(op, operands)
    }

    pub fn boolean(value: bool) -> Self {
        Self::number(Number::new(Scalar::BOOL, value.into()))
    }

    pub fn composite(of_type: Id, constituents: impl IntoIterator<Item = Term>) -> Self {
        Self::declared(Op::ConstantComposite, [of_type.into()].into_iter().chain(constituents))
    }

    /// Zero, false or null, if the type has such a value.
    pub fn zero(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        if !snapshot.has_zero(of_type) {
            return None;
        }

        Some(match snapshot.scalar(of_type) {
            Some(scalar) => Self::number(Number::zero(scalar)),
            None => Self::declared(Op::ConstantNull, [of_type.into()]),
        })
    }

    /// One or true, in each component of a scalar or vector.
    pub fn one(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        if !snapshot.has_zero(of_type) {
            return None;
        }

        let Components { scalar, count } = snapshot.components(of_type)?;
        let one = Self::number(Number::one(scalar));
        match count {
            1 => Some(one),
            2..=Components::MAX_COUNT => Some(Self::composite(of_type, vec![one; count as usize])),
            _ => None,
        }
    }

    pub fn undef(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        snapshot
            .has_zero(of_type)
            .then(|| Self::declared(Op::Undef, [of_type.into()]))
    }
}

/// An instruction, as its opcode and the words that follow.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub op: Op,
    pub operands: Vec<Term>,
}

impl Template {
    pub fn new(op: Op, operands: impl IntoIterator<Item = Term>) -> Self {
        Self { op, operands: operands.into_iter().collect() }
    }

    /// An instruction with a result type and a result.
    pub fn value(
        op: Op,
        of_type: impl Into<Term>,
        result: Term,
        operands: impl IntoIterator<Item = Term>,
    ) -> Self {
        Self::new(op, [of_type.into(), result].into_iter().chain(operands))
    }

    /// An instruction with the result and result type of `like`.
    pub fn redefining(
        like: Instruction<'_>,
        op: Op,
        operands: impl IntoIterator<Item = Term>,
    ) -> Self {
        Self::value(op, like.type_id(), Term::verbatim(like.id()), operands)
    }

    /// A copy of an instruction, with its result and its ids passed through `rename`.
    pub fn renamed(
        instruction: Instruction<'_>,
        mut rename: impl FnMut(Id) -> Option<Term>,
    ) -> Self {
        let term = |word| {
            let renamed = match instruction.role(word) {
                Role::Id | Role::Result => rename(instruction.id_at(word)),
                _ => None,
            };
            renamed.unwrap_or_else(|| Term::of(instruction, word))
        };

        Self::new(instruction.op, instruction.span_from(WordIndex::FIRST_OPERAND).iter().map(term))
    }

    pub fn copy(instruction: Instruction<'_>) -> Self {
        Self::renamed(instruction, |_| None)
    }

    pub fn with_op(self, op: Op) -> Self {
        Self { op, ..self }
    }

    /// Drops this word and all that follow it.
    pub fn truncated(mut self, word: WordIndex) -> Self {
        self.operands.truncate(word - WordIndex::FIRST_OPERAND);
        self
    }

    pub fn extended(mut self, operands: impl IntoIterator<Item = Term>) -> Self {
        self.operands.extend(operands);
        self
    }

    pub fn label(id: Term) -> Self {
        Self::new(Op::Label, [id])
    }

    pub fn branch(target: impl Into<Term>) -> Self {
        Self::new(Op::Branch, [target.into()])
    }

    pub fn selection_merge(merge_block: impl Into<Term>) -> Self {
        Self::new(
            Op::SelectionMerge,
            [merge_block.into(), Term::Literal(SelectionControl::NONE.bits())],
        )
    }

    pub fn store(pointer: impl Into<Term>, object: impl Into<Term>) -> Self {
        Self::new(Op::Store, [pointer.into(), object.into()])
    }

    pub fn local_variable(pointer_type: impl Into<Term>, result: Term) -> Self {
        Self::value(
            Op::Variable,
            pointer_type,
            result,
            [Term::Literal(StorageClass::Function as u32)],
        )
    }

    pub fn local_size(function: Id, size: [u32; 3]) -> Self {
        let mode = Term::Literal(ExecutionMode::LocalSize as u32);
        Self::new(Op::ExecutionMode, [function.into(), mode]).extended(size.map(Term::Literal))
    }
}
