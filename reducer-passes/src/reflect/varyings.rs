//! The inputs and outputs of a stage that have locations.

use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::declarations::Declarations;
use super::unsupported::Unsupported;
use super::usage::VariableUse;
use crate::ir::views::{
    AnyArrayType, AnyNumberType, AnyVariable, OpTypeArray, OpTypeStruct, OpTypeVector, OpVariable,
    View,
};
use crate::ir::{Id, Instruction};

/// More parts in one variable than any device has components for.
const MAX_PARTS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumericType {
    Float,
    Signed,
    Unsigned,
}

impl NumericType {
    pub(super) fn of(scalar: Instruction<'_>) -> Option<Self> {
        match scalar.view() {
            View::OpTypeFloat(float) if float.encoding().is_none() => Some(Self::Float),
            View::OpTypeInt(integer) if integer.signedness() == 0 => Some(Self::Unsigned),
            View::OpTypeInt(_) => Some(Self::Signed),
            _ => None,
        }
    }
}

/// A scalar is a vector of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub number: NumericType,
    pub bits: u32,
    pub count: u32,
}

impl Vector {
    pub(super) const FLOAT: Self = Self { number: NumericType::Float, bits: 32, count: 1 };
    pub(super) const INDEX: Self = Self { number: NumericType::Unsigned, ..Self::FLOAT };

    /// How many 32-bit components it takes; a location has four.
    pub fn components(self) -> u32 {
        self.count * self.bits.div_ceil(32)
    }
}

/// Where decorations put a variable or a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub location: Option<u32>,
    pub component: Option<u32>,
}

impl Place {
    fn of(declarations: &Declarations<'_>, id: Id, member: Option<u32>) -> Self {
        Self {
            location: declarations.decoration(id, member, Decoration::Location),
            component: declarations.decoration(id, member, Decoration::Component),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum VaryingType {
    /// Only in a payload.
    Bool,
    Vector(Vector),
    Matrix {
        column: Vector,
        columns: u32,
    },
    Array {
        element: Box<VaryingType>,
        length: u32,
    },
    Struct {
        members: Vec<(VaryingType, Place)>,
        is_block: bool,
    },
}

impl VaryingType {
    /// Without a length, the type itself.
    pub fn in_array(self, length: Option<u32>) -> Self {
        match length {
            Some(length) => Self::Array { element: Box::new(self), length },
            None => self,
        }
    }
}

/// One vector of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    pub location: u32,
    pub component: u32,
    pub vector: Vector,
    /// The indices that lead to it.
    pub(super) path: Vec<u32>,
}

impl Slot {
    /// The first location after it.
    pub fn end(&self) -> u32 {
        self.location.saturating_add(self.vector.components().div_ceil(4))
    }
}

/// What a varying has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Vertex,
    Patch,
    Primitive,
}

#[derive(Clone, Debug)]
pub struct Varying {
    pub variable: Id,
    pub slots: Vec<Slot>,
    pub rate: Rate,
    /// Of a fragment output: 1 for the second source of blending.
    pub index: u32,
    pub is_accessed: bool,
    pub is_written: bool,
    /// Without the array over vertices or primitives.
    pub(super) of_type: VaryingType,
    pub(super) place: Place,
}

impl Varying {
    /// Whether this output may feed the input: types are the same, or the input is a shorter vector.
    pub fn matches(&self, input: &Self) -> bool {
        match (&self.of_type, &self.slots[..], &input.of_type, &input.slots[..]) {
            (VaryingType::Vector(given), [from], VaryingType::Vector(taken), [to]) => {
                (from.location, from.component) == (to.location, to.component)
                    && Vector { count: taken.count, ..*given } == *taken
                    && given.count >= taken.count
            }
            _ => self.slots == input.slots,
        }
    }

    /// At location 0.
    pub(super) fn four_floats() -> Self {
        let vector = Vector { count: 4, ..Vector::FLOAT };

        Self {
            variable: Id::NONE,
            slots: vec![Slot { location: 0, component: 0, vector, path: Vec::new() }],
            rate: Rate::Vertex,
            index: 0,
            is_accessed: true,
            is_written: true,
            of_type: VaryingType::Vector(vector),
            place: Place { location: Some(0), component: None },
        }
    }

    /// `None` for a built-in variable or block.
    pub(super) fn of(
        declarations: &Declarations<'_>,
        stage: Option<ExecutionModel>,
        variable: AnyVariable<'_>,
        usage: &VariableUse,
    ) -> Result<Option<Self>, Unsupported> {
        let id = variable.id();
        let problem = |what| Unsupported(format!("the input or output {id} {what}"));
        let has = |wanted| is_decorated(declarations, variable, wanted);
        if has(Decoration::BuiltIn) || has(Decoration::PerTaskNV) {
            return Ok(None);
        }

        let rate = if has(Decoration::Patch) {
            Rate::Patch
        } else if has(Decoration::PerPrimitiveEXT) {
            Rate::Primitive
        } else {
            Rate::Vertex
        };

        let mut contents = declarations.contents(variable);
        if is_arrayed(stage, variable.storage_class(), rate) || has(Decoration::PerVertexKHR) {
            let array = contents.and_then(AnyArrayType::of);
            let array = array.ok_or_else(|| problem("is not an array over vertices"))?;
            contents = declarations.element(*array);
        }

        let mut reader = TypeReader { declarations, parts: 0 };
        let of_type = contents
            .and_then(|contents| reader.read(contents))
            .ok_or_else(|| problem("is too large, or not made of numbers"))?;

        let place = Place::of(declarations, id, None);
        let mut slots = Vec::new();
        lay_out(&of_type, place, &[], &mut slots).ok_or_else(|| problem("has no location"))?;

        Ok(Some(Self {
            variable: id,
            slots,
            rate,
            index: declarations.decoration(id, None, Decoration::Index).unwrap_or(0),
            is_accessed: usage.is_accessed,
            is_written: usage.is_written() || has_initializer(variable),
            of_type,
            place,
        }))
    }
}

/// What a task shader, a ray or a call hands over as a whole.
#[derive(Clone, Debug)]
pub struct Payload {
    pub bytes: u64,
    /// `None` if no partner can declare it.
    pub(super) shape: Option<(VaryingType, Vec<Slot>)>,
}

impl Payload {
    pub fn matches(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.shape == other.shape
    }

    pub(super) fn of(declarations: &Declarations<'_>, contents: Instruction<'_>) -> Self {
        let shape = TypeReader { declarations, parts: 0 }
            .read(contents)
            .and_then(|of_type| {
                let mut slots = Vec::new();
                lay_out(&of_type, Place { location: Some(0), component: None }, &[], &mut slots)?;

                // Narrower numbers need capabilities that an interface does without.
                slots
                    .iter()
                    .all(|slot| slot.vector.bits >= 32)
                    .then_some((of_type, slots))
            });

        Self { bytes: declarations.size(contents.id()), shape }
    }
}

/// The stage sees several vertices or primitives, and so an array with an element for each.
pub(super) fn is_arrayed(
    stage: Option<ExecutionModel>,
    class: Option<StorageClass>,
    rate: Rate,
) -> bool {
    use ExecutionModel::*;

    let is_input = class == Some(StorageClass::Input);
    match stage {
        Some(TessellationControl) => rate != Rate::Patch,
        Some(TessellationEvaluation | Geometry) => is_input && rate != Rate::Patch,
        Some(MeshEXT | MeshNV) => !is_input,
        _ => false,
    }
}

/// On the variable, or on the first member of its block.
pub(super) fn is_decorated(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    wanted: Decoration,
) -> bool {
    let without_array = |&contents: &Instruction<'_>| {
        AnyArrayType::of(contents).and_then(|_| declarations.element(contents))
    };
    let innermost = std::iter::successors(declarations.contents(variable), without_array).last();

    declarations.has(variable.id(), wanted)
        || innermost
            .is_some_and(|block| declarations.decoration(block.id(), Some(0), wanted).is_some())
}

fn has_initializer(variable: AnyVariable<'_>) -> bool {
    OpVariable::of(*variable).is_some_and(|variable| variable.initializer().is_some())
}

struct TypeReader<'a> {
    declarations: &'a Declarations<'a>,
    /// Read so far, with each element of an array counted.
    parts: u32,
}

impl TypeReader<'_> {
    fn read(&mut self, declaration: Instruction<'_>) -> Option<VaryingType> {
        self.count(1)?;

        match declaration.view() {
            View::OpTypeMatrix(matrix) if (2..=4).contains(&matrix.count()) => {
                let column = self.read_vector(self.declarations.element(declaration)?)?;
                Some(VaryingType::Matrix { column, columns: matrix.count() })
            }
            View::OpTypeArray(array) => self.read_array(array),
            View::OpTypeStruct(structure) => self.read_struct(structure),
            _ if declaration.op == Op::TypeBool => Some(VaryingType::Bool),
            _ => self.read_vector(declaration).map(VaryingType::Vector),
        }
    }

    fn read_array(&mut self, array: OpTypeArray<'_>) -> Option<VaryingType> {
        let length = self.declarations.integer(array.length())?;

        let parts_before = self.parts;
        let element = Box::new(self.read(self.declarations.element(*array)?)?);
        let parts_per_element = self.parts - parts_before;
        self.count(parts_per_element.checked_mul(length.checked_sub(1)?)?)?;

        Some(VaryingType::Array { element, length })
    }

    fn read_struct(&mut self, structure: OpTypeStruct<'_>) -> Option<VaryingType> {
        let declarations = self.declarations;
        let mut members = Vec::new();

        for (member, type_id) in (0..).zip(structure.members().iter()) {
            let of_type = self.read(declarations.part(*structure, type_id)?)?;
            members.push((of_type, Place::of(declarations, structure.id(), Some(member))));
        }

        let is_block = declarations.has(structure.id(), Decoration::Block);
        Some(VaryingType::Struct { members, is_block })
    }

    fn read_vector(&self, declaration: Instruction<'_>) -> Option<Vector> {
        let (scalar, count) = match OpTypeVector::of(declaration) {
            Some(vector) => (self.declarations.element(declaration)?, vector.count()),
            None => (declaration, 1),
        };
        let number = NumericType::of(scalar)?;
        let bits = AnyNumberType::of(scalar)?.width();

        let is_ordinary = matches!(bits, 16 | 32 | 64) && (1..=4).contains(&count);
        is_ordinary.then_some(Vector { number, bits, count })
    }

    fn count(&mut self, parts: u32) -> Option<()> {
        self.parts = self.parts.checked_add(parts).filter(|&sum| sum <= MAX_PARTS)?;
        Some(())
    }
}

/// Appends the slots of a type, each at the location after the last unless it has its own.
fn lay_out(of_type: &VaryingType, place: Place, path: &[u32], slots: &mut Vec<Slot>) -> Option<()> {
    let parts: Vec<(&VaryingType, Place)> = match of_type {
        VaryingType::Bool => return Some(()),
        &VaryingType::Vector(vector) => {
            let component = place.component.unwrap_or(0);
            slots.push(Slot { location: place.location?, component, vector, path: path.to_vec() });
            return Some(());
        }
        &VaryingType::Matrix { column, columns } => {
            let as_array = VaryingType::Array {
                element: Box::new(VaryingType::Vector(column)),
                length: columns,
            };
            return lay_out(&as_array, place, path, slots);
        }
        VaryingType::Array { element, length } => {
            vec![(element, Place::default()); *length as usize]
        }
        VaryingType::Struct { members, .. } => {
            members.iter().map(|(member, own)| (member, *own)).collect()
        }
    };

    let mut next_location = place.location;
    for (index, (part, own)) in (0..).zip(parts) {
        let part_place = Place {
            location: own.location.or(next_location),
            component: own.component.or(place.component),
        };
        lay_out(part, part_place, &[path, &[index]].concat(), slots)?;
        next_location = slots.last().map(Slot::end).or(next_location);
    }
    Some(())
}
