//! What holds for a type with all its parts. Pointers are not followed.

use rspirv::spirv::{Capability, Op};

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Table, fingerprint};
use crate::ir::{Id, Instruction, Position, Role, WordIndex, opcodes};
use crate::semantics::Scalar;

#[derive(Clone, Copy, Debug, Default)]
pub struct TypeProperties {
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
    pub structural_hash: u64,
}

impl TypeProperties {
    fn include(&mut self, part: &Self) {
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
    pub fn type_properties(&self, id: Id) -> TypeProperties {
        let table = self.cached(CacheKey::TypeProperties, of_all_types);
        let properties = self.position_of(id).and_then(|position| table.get(position));
        properties.copied().unwrap_or_default()
    }

    pub fn has_zero(&self, id: Id) -> bool {
        self.type_properties(id).has_zero
    }

    pub fn structural_hash(&self, id: Id) -> u64 {
        self.type_properties(id).structural_hash
    }
}

fn of_all_types(snapshot: &Snapshot) -> Table<Position, TypeProperties> {
    let mut table = Table::filled(snapshot.global_span().len(), TypeProperties::default());

    for declaration in snapshot.globals() {
        if opcodes::is_type(declaration.op) || declaration.is_unknown() {
            table[declaration.position] = with_parts(snapshot, declaration, &table);
        }
    }
    table
}

fn with_parts(
    snapshot: &Snapshot,
    declaration: Instruction<'_>,
    earlier: &Table<Position, TypeProperties>,
) -> TypeProperties {
    let mut properties = without_parts(snapshot, declaration);
    let after_result = declaration.span_from(WordIndex::FIRST_OPERAND + 1);

    for word in after_result {
        let id = declaration.id_at(word);
        let operand = snapshot.definition(id).filter(|_| declaration.role(word) == Role::Id);

        let detail = match operand.map(|operand| (operand.op, earlier.get(operand.position))) {
            None => declaration.word(word).into(),
            // A struct behind a pointer may lose members without the pointer's users caring.
            Some((Op::TypeStruct, _)) if declaration.op == Op::TypePointer => 0,
            Some((op, Some(part))) if opcodes::is_type(op) => {
                if opcodes::is_composite_type(declaration.op) {
                    properties.include(part);
                }
                part.structural_hash
            }
            Some(_) => snapshot.integer(id).unwrap_or(u64::MAX),
        };
        properties.structural_hash = fingerprint((properties.structural_hash, detail));
    }

    properties
}

fn without_parts(snapshot: &Snapshot, declaration: Instruction<'_>) -> TypeProperties {
    let plain = TypeProperties {
        structural_hash: declaration.opcode().into(),
        ..TypeProperties::default()
    };

    if let Some(scalar) = snapshot.scalar(declaration.id()) {
        let has_arithmetic = has_arithmetic(snapshot, scalar);
        return TypeProperties {
            has_zero: has_arithmetic,
            has_8_bits: scalar.width == 8,
            has_16_bits: scalar.width == 16,
            is_storage_only: !has_arithmetic,
            ..plain
        };
    }

    match declaration.op {
        Op::TypeRuntimeArray => TypeProperties { has_runtime_array: true, ..plain },
        op if opcodes::is_composite_type(op) => TypeProperties { has_zero: true, ..plain },
        Op::TypePointer if snapshot.declares(Capability::Addresses) => {
            TypeProperties { has_zero: true, ..plain }
        }
        _ => TypeProperties { has_handle: true, ..plain },
    }
}

fn has_arithmetic(snapshot: &Snapshot, scalar: Scalar) -> bool {
    match scalar.width {
        16 if scalar.is_float() => snapshot.declares(Capability::Float16),
        16 => snapshot.declares(Capability::Int16),
        8 => snapshot.declares(Capability::Int8),
        _ => true,
    }
}
