//! The inputs and outputs of a stage that have locations.

use rspirv::spirv::Decoration;

use super::declarations::Declarations;
use super::unsupported::Unsupported;
use crate::ir::views::{AnyNumberType, AnyVariable, OpTypeArray, OpTypeStruct, OpTypeVector, View};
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
#[derive(Clone, Copy, Debug)]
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

#[derive(Clone, Debug)]
pub(super) enum VaryingType {
    Vector(Vector),
    Matrix { column: Vector, columns: u32 },
    Array { element: Box<VaryingType>, length: u32 },
    Struct { members: Vec<(VaryingType, Place)>, is_block: bool },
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

#[derive(Clone, Debug)]
pub struct Varying {
    pub slots: Vec<Slot>,
    pub(super) of_type: VaryingType,
    pub(super) place: Place,
}

impl Varying {
    /// `None` for a built-in variable or block.
    pub(super) fn of(
        declarations: &Declarations<'_>,
        variable: AnyVariable<'_>,
    ) -> Result<Option<Self>, Unsupported> {
        let id = variable.id();
        let problem = |what| Unsupported(format!("the input or output {id} {what}"));
        let mut contents = declarations.contents(variable);

        let is_built_in_block = |block: Instruction<'_>| {
            declarations
                .decoration(block.id(), Some(0), Decoration::BuiltIn)
                .is_some()
        };
        if declarations.has(id, Decoration::BuiltIn) || contents.is_some_and(is_built_in_block) {
            return Ok(None);
        }
        if declarations.has(id, Decoration::PerVertexKHR) {
            contents = contents.and_then(|one_for_each| declarations.element(one_for_each));
        }

        let mut reader = TypeReader { declarations, parts: 0 };
        let of_type = contents
            .and_then(|contents| reader.read(contents))
            .ok_or_else(|| problem("is too large, or not made of numbers"))?;

        let place = Place::of(declarations, id, None);
        let mut slots = Vec::new();
        lay_out(&of_type, place, &[], &mut slots).ok_or_else(|| problem("has no location"))?;

        Ok(Some(Self { slots, of_type, place }))
    }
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
    const UNDECORATED: Place = Place { location: None, component: None };

    let parts: Vec<(&VaryingType, Place)> = match of_type {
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
        VaryingType::Array { element, length } => vec![(element, UNDECORATED); *length as usize],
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
