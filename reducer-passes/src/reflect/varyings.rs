//! The inputs and outputs of a stage that have locations.

use rspirv::spirv::{Decoration, Op};

use super::Unsupported;
use super::declarations::Declarations;
use crate::ir::{Id, Instruction};

/// More parts in one variable than any device has components for.
const MAX_PARTS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Signed,
    Unsigned,
}

impl Number {
    pub(super) fn of(scalar: Instruction<'_>) -> Option<Self> {
        match (scalar.op, scalar.words_from(3)) {
            (Op::TypeFloat, []) => Some(Self::Float),
            (Op::TypeInt, [0]) => Some(Self::Unsigned),
            (Op::TypeInt, _) => Some(Self::Signed),
            _ => None,
        }
    }
}

/// A scalar is a vector of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub number: Number,
    pub bits: u32,
    pub count: u32,
}

impl Vector {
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

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Vector(Vector),
    Matrix { column: Vector, columns: u32 },
    Array { element: Box<Shape>, length: u32 },
    Struct { members: Vec<(Shape, Place)>, is_block: bool },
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
    pub(super) shape: Shape,
    pub(super) place: Place,
}

impl Varying {
    /// `None` for a built-in variable or block.
    pub(super) fn of(
        declarations: &Declarations<'_>,
        variable: Instruction<'_>,
    ) -> Result<Option<Self>, Unsupported> {
        let id = variable.word(2);
        let problem = |what| Unsupported(format!("the input or output %{id} {what}"));
        let mut contents = declarations.contents(variable);
        let is_built_in_block = |block: Instruction<'_>| {
            declarations.decoration(block.word(1), Some(0), Decoration::BuiltIn).is_some()
        };
        if declarations.has(id, Decoration::BuiltIn) || contents.is_some_and(is_built_in_block) {
            return Ok(None);
        }
        if declarations.has(id, Decoration::PerVertexKHR) {
            contents = contents.and_then(|one_for_each| declarations.part(one_for_each, 2));
        }
        let shape = contents
            .and_then(|contents| Reader { declarations, parts: 0 }.shape(contents))
            .ok_or_else(|| problem("is too large, or not made of numbers"))?;
        let place = place(declarations, id, None);
        let mut slots = Vec::new();
        lay_out(&shape, place, &[], &mut slots).ok_or_else(|| problem("has no location"))?;
        Ok(Some(Self { slots, shape, place }))
    }
}

fn place(declarations: &Declarations<'_>, id: Id, member: Option<u32>) -> Place {
    Place {
        location: declarations.decoration(id, member, Decoration::Location),
        component: declarations.decoration(id, member, Decoration::Component),
    }
}

struct Reader<'a> {
    declarations: &'a Declarations<'a>,
    /// Read so far, with each element of an array counted.
    parts: u32,
}

impl Reader<'_> {
    fn shape(&mut self, declaration: Instruction<'_>) -> Option<Shape> {
        self.count(1)?;
        let part = |word| self.declarations.part(declaration, word);
        Some(match declaration.op {
            Op::TypeMatrix => Shape::Matrix {
                column: self.vector(part(2)?)?,
                columns: Some(declaration.word(3)).filter(|columns| (2..=4).contains(columns))?,
            },
            Op::TypeArray => {
                let before = self.parts;
                let element = Box::new(self.shape(part(2)?)?);
                let length = self.declarations.integer(declaration.word(3))?;
                self.count((self.parts - before).checked_mul(length.checked_sub(1)?)?)?;
                Shape::Array { element, length }
            }
            Op::TypeStruct => self.structure(declaration)?,
            _ => Shape::Vector(self.vector(declaration)?),
        })
    }

    fn structure(&mut self, declaration: Instruction<'_>) -> Option<Shape> {
        let (declarations, id) = (self.declarations, declaration.word(1));
        let members = (2..declaration.words.len()).map(|word| {
            let shape = self.shape(declarations.part(declaration, word)?)?;
            Some((shape, place(declarations, id, Some(word as u32 - 2))))
        });
        let members = members.collect::<Option<_>>()?;
        Some(Shape::Struct { members, is_block: declarations.has(id, Decoration::Block) })
    }

    fn vector(&self, declaration: Instruction<'_>) -> Option<Vector> {
        let (scalar, count) = match declaration.op {
            Op::TypeVector => (self.declarations.part(declaration, 2)?, declaration.word(3)),
            _ => (declaration, 1),
        };
        let vector = Vector { number: Number::of(scalar)?, bits: scalar.word(2), count };
        (matches!(vector.bits, 16 | 32 | 64) && (1..=4).contains(&count)).then_some(vector)
    }

    fn count(&mut self, parts: u32) -> Option<()> {
        self.parts = self.parts.checked_add(parts).filter(|&sum| sum <= MAX_PARTS)?;
        Some(())
    }
}

/// Appends the slots of `shape`, each at the location after the last unless it has its own.
fn lay_out(shape: &Shape, place: Place, path: &[u32], slots: &mut Vec<Slot>) -> Option<()> {
    let mut next = place.location;
    let mut part = |index, shape: &Shape, own: Place| {
        let component = own.component.or(place.component);
        let place = Place { location: own.location.or(next), component };
        lay_out(shape, place, &[path, &[index]].concat(), slots)?;
        next = slots.last().map(Slot::end).or(next);
        Some(())
    };
    let follows = Place { location: None, component: None };
    match shape {
        Shape::Matrix { column, columns } => {
            (0..*columns).try_for_each(|index| part(index, &Shape::Vector(*column), follows))
        }
        Shape::Array { element, length } => {
            (0..*length).try_for_each(|index| part(index, element, follows))
        }
        Shape::Struct { members, .. } => {
            (0..).zip(members).try_for_each(|(index, (member, own))| part(index, member, *own))
        }
        &Shape::Vector(vector) => {
            let (location, component) = (place.location?, place.component.unwrap_or(0));
            slots.push(Slot { location, component, vector, path: path.to_vec() });
            Some(())
        }
    }
}
