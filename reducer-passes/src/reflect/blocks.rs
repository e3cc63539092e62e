//! The numbers and pointers in a buffer, at the offsets that its type gives them.

use rspirv::spirv::{Decoration, Op};

use super::declarations::Declarations;
use super::specialization::Specialization;
use crate::ir::views::{AnyArrayType, OpTypeArray, OpTypeMatrix, OpTypeStruct, OpTypeVector, View};
use crate::ir::{Id, Instruction, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Float {
        bits: u32,
    },
    MatrixEntry {
        bits: u32,
        is_on_diagonal: bool,
    },
    Integer {
        bits: u32,
    },
    /// Two 32-bit integers, which is how a shader without 64-bit ones holds an address.
    IntegerPair,
    Pointer {
        pointee: Id,
    },
}

pub struct Blocks<'a>(Declarations<'a>);

impl<'a> Blocks<'a> {
    pub fn of(module: &'a Module, values: &Specialization) -> Self {
        Self(Declarations::of(module, values))
    }

    /// Less its runtime array.
    pub fn size(&self, type_id: Id) -> u64 {
        self.0.size(type_id)
    }

    /// The fields that start within `bytes`, with their offsets. A runtime array goes on that far.
    pub fn fields(&self, type_id: Id, bytes: u64) -> Vec<(u64, Field)> {
        // Parts that overlap could multiply without end.
        let steps_left = bytes.saturating_mul(4);
        let mut walk = Walk { declarations: &self.0, bytes, steps_left, fields: Vec::new() };

        walk.visit(type_id, 0, MatrixLayout::default());
        walk.fields
    }
}

/// From the member that holds the matrix.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: u64,
    is_row_major: bool,
}

struct Walk<'a> {
    declarations: &'a Declarations<'a>,
    bytes: u64,
    steps_left: u64,
    fields: Vec<(u64, Field)>,
}

impl Walk<'_> {
    fn visit(&mut self, type_id: Id, offset: u64, layout: MatrixLayout) {
        let Some(declaration) = self.declarations.module.definition(type_id) else { return };
        if offset >= self.bytes || self.steps_left == 0 {
            return;
        }
        self.steps_left -= 1;

        match declaration.view() {
            View::OpTypeFloat(float) => {
                self.fields.push((offset, Field::Float { bits: float.width() }))
            }
            View::OpTypeInt(integer) => {
                self.fields.push((offset, Field::Integer { bits: integer.width() }))
            }
            View::OpTypePointer(pointer) => self
                .fields
                .push((offset, Field::Pointer { pointee: pointer.pointee() })),
            View::OpTypeVector(vector) => self.visit_vector(vector, offset),
            View::OpTypeMatrix(matrix) => self.visit_matrix(matrix, offset, layout),
            View::OpTypeStruct(structure) => self.visit_struct(structure, offset),
            _ => {
                if let Some(array) = AnyArrayType::of(declaration) {
                    self.visit_array(array, offset, layout);
                }
            }
        }
    }

    /// Only a pointer may be declared after the type that holds it, so that the walk ends.
    fn inner(&self, whole: Instruction<'_>, part: Id) -> Option<Id> {
        let is_pointer = self.declarations.module.op_of(part) == Op::TypePointer;
        (is_pointer || self.declarations.part(whole, part).is_some()).then_some(part)
    }

    fn visit_vector(&mut self, vector: OpTypeVector<'_>, offset: u64) {
        let Some(component) = self.declarations.element(*vector) else { return };
        let size = self.declarations.size(component.id());

        if matches!(component.view(), View::OpTypeInt(_)) && (vector.count(), size) == (2, 4) {
            return self.fields.push((offset, Field::IntegerPair));
        }
        for index in 0..u64::from(vector.count().min(4)) {
            let start = offset.saturating_add(index.saturating_mul(size));
            self.visit(component.id(), start, MatrixLayout::default());
        }
    }

    fn visit_matrix(&mut self, matrix: OpTypeMatrix<'_>, offset: u64, layout: MatrixLayout) {
        let Some(column) = self.declarations.element(*matrix).and_then(OpTypeVector::of) else {
            return;
        };
        let size = self.declarations.size(column.component_type()).min(8);
        let (columns, rows) = (matrix.count().min(4), column.count().min(4));
        let (lines, line_length) =
            if layout.is_row_major { (rows, columns) } else { (columns, rows) };

        for line in 0..u64::from(lines) {
            for place in 0..u64::from(line_length) {
                let bits = size as u32 * 8;
                let field = Field::MatrixEntry { bits, is_on_diagonal: line == place };
                self.fields.push((offset + line * layout.stride + place * size, field));
            }
        }
    }

    fn visit_array(&mut self, array: AnyArrayType<'_>, offset: u64, layout: MatrixLayout) {
        let declarations = self.declarations;
        let Some(element) = self.inner(*array, array.element_type()) else { return };
        let stride = declarations.decoration(array.id(), None, Decoration::ArrayStride);
        let stride = stride.map_or(declarations.size(element), u64::from).max(1);

        let length = OpTypeArray::of(*array).and_then(|fixed| declarations.integer(fixed.length()));
        let fitting = (self.bytes - offset).div_ceil(stride);
        for index in 0..length.map_or(fitting, |length| fitting.min(length.into())) {
            if self.steps_left == 0 {
                return;
            }
            self.visit(element, offset + index * stride, layout);
        }
    }

    fn visit_struct(&mut self, structure: OpTypeStruct<'_>, offset: u64) {
        let declarations = self.declarations;

        for (member, type_id) in (0..).zip(structure.members().iter()) {
            let Some(type_id) = self.inner(*structure, type_id) else { continue };
            let decoration = |wanted| declarations.decoration(structure.id(), Some(member), wanted);
            let layout = MatrixLayout {
                stride: decoration(Decoration::MatrixStride).unwrap_or(0).into(),
                is_row_major: decoration(Decoration::RowMajor).is_some(),
            };

            let start = offset + u64::from(decoration(Decoration::Offset).unwrap_or(0));
            self.visit(type_id, start, layout);
        }
    }
}
