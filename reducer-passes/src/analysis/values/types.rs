//! What types are made of.

use rspirv::spirv::{Capability, Op};

use crate::analysis::{Snapshot, fingerprint};
use crate::ir::{Id, Instruction, Role, opcodes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A boolean (of width 1), or an integer or IEEE float of an ordinary width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: ScalarKind,
    pub width: u32,
}

impl Scalar {
    pub const BOOL: Self = Self { kind: ScalarKind::Bool, width: 1 };
    pub const UINT: Self = Self { kind: ScalarKind::Unsigned, width: 32 };

    pub fn is_integer(self) -> bool {
        matches!(self.kind, ScalarKind::Signed | ScalarKind::Unsigned)
    }
}

/// What holds for a type with all its parts. Pointers are not followed.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeFacts {
    /// `OpConstantNull` and `OpUndef` of this type are valid.
    pub has_zero: bool,
    pub has_8_bits: bool,
    pub has_16_bits: bool,
    /// It holds narrow values that may only be loaded, stored and converted.
    pub is_storage_only: bool,
    pub has_runtime_array: bool,
    /// It is or holds an image, a sampler, a logical pointer or a type that is not known.
    pub has_handle: bool,
    /// The same for types with the same structure, whatever their ids and decorations.
    pub shape: u64,
}

pub(in crate::analysis) fn facts_of_all(snapshot: &Snapshot) -> Vec<TypeFacts> {
    let mut table = vec![TypeFacts::default(); snapshot.layout().end_of_globals()];
    for declaration in
        snapshot.range(0..table.len()).filter(|i| opcodes::is_type(i.op) || i.is_unknown())
    {
        let mut facts = own_facts(snapshot, declaration);
        for (&word, role) in declaration.words.iter().zip(declaration.roles).skip(2) {
            let part = snapshot.definition(word).filter(|_| *role == Role::Id);
            let detail = match part.map(|part| (part.op, table.get(part.position))) {
                None => word.into(),
                // A struct behind a pointer may lose members without the pointer's users caring.
                Some((Op::TypeStruct, _)) if declaration.op == Op::TypePointer => 0,
                Some((op, Some(part))) if opcodes::is_type(op) => {
                    if is_composite(declaration.op) {
                        facts.absorb(part);
                    }
                    part.shape
                }
                Some(_) => snapshot.integer(word).unwrap_or(u64::MAX),
            };
            facts.shape = fingerprint((facts.shape, detail));
        }
        table[declaration.position] = facts;
    }
    table
}

fn own_facts(snapshot: &Snapshot, declaration: Instruction<'_>) -> TypeFacts {
    let mut facts = TypeFacts { shape: declaration.opcode().into(), ..TypeFacts::default() };
    match (declaration.op, snapshot.scalar(declaration.word(1))) {
        (_, Some(Scalar { kind, width })) => {
            (facts.has_8_bits, facts.has_16_bits) = (width == 8, width == 16);
            facts.has_zero = match (kind, width) {
                (ScalarKind::Float, 16) => snapshot.declares(Capability::Float16),
                (_, 16) => snapshot.declares(Capability::Int16),
                (_, 8) => snapshot.declares(Capability::Int8),
                _ => true,
            };
            facts.is_storage_only = !facts.has_zero;
        }
        (Op::TypeRuntimeArray, _) => facts.has_runtime_array = true,
        (op, _) if is_composite(op) => facts.has_zero = true,
        (Op::TypePointer, _) => {
            facts.has_zero = snapshot.declares(Capability::Addresses);
            facts.has_handle = !facts.has_zero;
        }
        _ => facts.has_handle = true,
    }
    facts
}

fn is_composite(op: Op) -> bool {
    matches!(
        op,
        Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct
    )
}

impl TypeFacts {
    fn absorb(&mut self, part: &Self) {
        self.has_zero &= part.has_zero;
        self.has_8_bits |= part.has_8_bits;
        self.has_16_bits |= part.has_16_bits;
        self.is_storage_only |= part.is_storage_only;
        self.has_runtime_array |= part.has_runtime_array;
        self.has_handle |= part.has_handle;
    }
}

/// Each of these takes the id of a type.
impl Snapshot {
    pub fn facts(&self, id: Id) -> TypeFacts {
        let facts = self.position_of(id).and_then(|position| self.type_facts().get(position));
        facts.copied().unwrap_or_default()
    }

    pub fn scalar(&self, id: Id) -> Option<Scalar> {
        let declaration = self.definition(id)?;
        let (kind, width) = match (declaration.op, declaration.words) {
            (Op::TypeBool, _) => (ScalarKind::Bool, 1),
            (Op::TypeInt, &[_, _, width @ (8 | 16 | 32 | 64), 0]) => (ScalarKind::Unsigned, width),
            (Op::TypeInt, &[_, _, width @ (8 | 16 | 32 | 64), _]) => (ScalarKind::Signed, width),
            (Op::TypeFloat, &[_, _, width @ (16 | 32 | 64)]) => (ScalarKind::Float, width),
            _ => return None,
        };
        Some(Scalar { kind, width })
    }

    /// The component type and count of a scalar or vector.
    pub fn components(&self, id: Id) -> Option<(Scalar, u32)> {
        match self.definition(id)? {
            vector if vector.op == Op::TypeVector => {
                Some((self.scalar(vector.word(2))?, vector.word(3)))
            }
            _ => Some((self.scalar(id)?, 1)),
        }
    }

    pub fn is_pointer_type(&self, id: Id) -> bool {
        matches!(self.op_of(id), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    pub fn pointee(&self, id: Id) -> Option<Id> {
        self.definition(id)
            .filter(|pointer| pointer.op == Op::TypePointer)
            .map(|pointer| pointer.word(3))
    }

    /// The type of one member or element of a composite. Only a struct needs the index.
    pub fn part(&self, id: Id, index: Option<u64>) -> Option<Id> {
        let composite = self.definition(id).filter(|composite| is_composite(composite.op))?;
        match composite.op {
            Op::TypeStruct => composite.words_from(2).get(usize::try_from(index?).ok()?).copied(),
            _ => Some(composite.word(2)),
        }
    }

    /// How many members or elements a composite has, if that is fixed.
    pub fn part_count(&self, id: Id) -> Option<u64> {
        let composite = self.definition(id)?;
        match composite.op {
            Op::TypeVector | Op::TypeMatrix => Some(composite.word(3).into()),
            Op::TypeArray => self.integer(composite.word(3)),
            Op::TypeStruct => Some(composite.words_from(2).len() as u64),
            _ => None,
        }
    }

    /// The innermost element of an array, or the type itself.
    pub fn without_arrays(&self, id: Id) -> Id {
        let mut current = id;
        while let Some(array) = self.definition(current)
            && matches!(array.op, Op::TypeArray | Op::TypeRuntimeArray)
            && self.position_of(array.word(2)) < Some(array.position)
        {
            current = array.word(2);
        }
        current
    }
}
