//! Words and instructions that do not exist yet. Passes describe them; only a patch gives them ids.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::{Number, Scalar, ScalarKind, Snapshot};
use crate::ir::{Id, Instruction, Role};

/// One word of a new or changed instruction.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Literal(u32),
    /// A use of an existing id. It follows `Edit::ReplaceUses`.
    Id(Id),
    /// A new id. Within one opportunity, the same number is the same id.
    Fresh(u32),
    /// The id of a type, constant or undef, which is declared unless the module has one like it.
    /// The template leaves out the result id.
    Declared(Box<Template>),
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

    /// A copy of an instruction, with its result and its ids passed through `rename`.
    pub fn renamed(
        instruction: Instruction<'_>,
        mut rename: impl FnMut(Id) -> Option<Term>,
    ) -> Self {
        let term = |word: usize| {
            let is_id = matches!(instruction.roles[word], Role::Id | Role::Result);
            is_id
                .then(|| rename(instruction.words[word]))
                .flatten()
                .unwrap_or_else(|| Term::of(instruction, word))
        };
        Self::new(instruction.op, (1..instruction.words.len()).map(term))
    }

    pub fn copy(instruction: Instruction<'_>) -> Self {
        Self::renamed(instruction, |_| None)
    }

    /// An instruction with the result and result type of `like`.
    pub fn redefining(
        like: Instruction<'_>,
        op: Op,
        operands: impl IntoIterator<Item = Term>,
    ) -> Self {
        Self::new(op, [Term::of(like, 1), Term::of(like, 2)].into_iter().chain(operands))
    }

    pub fn branch(target: Term) -> Self {
        Self::new(Op::Branch, [target])
    }
}

impl Term {
    /// One word of an existing instruction. A result is a literal, since it is not a use.
    pub fn of(instruction: Instruction<'_>, word: usize) -> Self {
        match instruction.roles.get(word) {
            Some(Role::Id | Role::ResultType) => Self::Id(instruction.word(word)),
            _ => Self::Literal(instruction.word(word)),
        }
    }

    pub fn declared(op: Op, operands: impl IntoIterator<Item = Term>) -> Self {
        Self::Declared(Box::new(Template::new(op, operands)))
    }

    pub fn scalar_type(Scalar { kind, width }: Scalar) -> Self {
        let literals = |words: &[u32]| words.iter().copied().map(Self::Literal).collect::<Vec<_>>();
        match kind {
            ScalarKind::Bool => Self::declared(Op::TypeBool, []),
            ScalarKind::Signed => Self::declared(Op::TypeInt, literals(&[width, 1])),
            ScalarKind::Unsigned => Self::declared(Op::TypeInt, literals(&[width, 0])),
            ScalarKind::Float => Self::declared(Op::TypeFloat, literals(&[width])),
        }
    }

    pub fn pointer_type(class: StorageClass, pointee: Term) -> Self {
        Self::declared(Op::TypePointer, [Self::Literal(class as u32), pointee])
    }

    pub fn number(number: Number) -> Self {
        let of_type = Self::scalar_type(number.scalar);
        match (number.scalar.kind, number.bits) {
            (ScalarKind::Bool, 0) => Self::declared(Op::ConstantFalse, [of_type]),
            (ScalarKind::Bool, _) => Self::declared(Op::ConstantTrue, [of_type]),
            _ => Self::declared(
                Op::Constant,
                [of_type].into_iter().chain(number.words().into_iter().map(Self::Literal)),
            ),
        }
    }

    pub fn boolean(value: bool) -> Self {
        Self::number(Number::new(Scalar::BOOL, value.into()))
    }

    /// Zero, false or null, if the type has such a value.
    pub fn zero(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        snapshot.facts(of_type).has_zero.then(|| match snapshot.scalar(of_type) {
            Some(scalar) => Self::number(Number::new(scalar, 0)),
            None => Self::declared(Op::ConstantNull, [Self::Id(of_type)]),
        })
    }

    /// One or true, in each component of a scalar or vector.
    pub fn one(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        let (scalar, count) =
            snapshot.components(of_type).filter(|_| snapshot.facts(of_type).has_zero)?;
        let one = Self::number(Number::one(scalar));
        match count {
            1 => Some(one),
            2..=16 => Some(Self::declared(
                Op::ConstantComposite,
                [Self::Id(of_type)].into_iter().chain(vec![one; count as usize]),
            )),
            _ => None,
        }
    }

    pub fn undef(snapshot: &Snapshot, of_type: Id) -> Option<Self> {
        snapshot.facts(of_type).has_zero.then(|| Self::declared(Op::Undef, [Self::Id(of_type)]))
    }
}
