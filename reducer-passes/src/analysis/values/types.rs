//! Scalar, vector and pointer types.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{
    AnyPointerType, InstructionView, OpTypeFloat, OpTypeInt, OpTypePointer, OpTypeVector,
};
use crate::ir::{Id, Instruction};
use crate::semantics::{Scalar, ScalarKind};

/// A scalar type, with a count of 1, or a vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Components {
    pub scalar: Scalar,
    pub count: u32,
}

impl Components {
    /// No valid vector is longer.
    pub const MAX_COUNT: u32 = 16;

    pub fn one(scalar: Scalar) -> Self {
        Self { scalar, count: 1 }
    }

    pub fn is_vector(self) -> bool {
        self.count > 1
    }

    pub fn is_scalar_integer(self) -> bool {
        self.scalar.is_integer() && self.count == 1
    }
}

/// Each of these takes the id of a type.
impl Snapshot {
    pub fn scalar(&self, id: Id) -> Option<Scalar> {
        let declaration = self.definition(id)?;

        if let Some(integer) = OpTypeInt::of(declaration) {
            let is_ordinary = matches!(integer.width(), 8 | 16 | 32 | 64)
                && integer.end() == OpTypeInt::SIGNEDNESS + 1;
            let kind = if integer.signedness() == 0 {
                ScalarKind::Unsigned
            } else {
                ScalarKind::Signed
            };
            return is_ordinary.then_some(Scalar { kind, width: integer.width() });
        }
        if let Some(float) = OpTypeFloat::of(declaration) {
            let is_ordinary = matches!(float.width(), 16 | 32 | 64) && float.encoding().is_none();
            return is_ordinary.then_some(Scalar { kind: ScalarKind::Float, width: float.width() });
        }
        (declaration.op == Op::TypeBool).then_some(Scalar::BOOL)
    }

    /// The width of a scalar integer type.
    pub fn integer_width(&self, id: Id) -> Option<u32> {
        let scalar = self.scalar(id)?;
        scalar.is_integer().then_some(scalar.width)
    }

    pub fn components(&self, id: Id) -> Option<Components> {
        match self.defined_by::<OpTypeVector>(id) {
            Some(vector) => {
                let scalar = self.scalar(vector.component_type())?;
                Some(Components { scalar, count: vector.count() })
            }
            None => self.scalar(id).map(Components::one),
        }
    }

    pub fn is_pointer_type(&self, id: Id) -> bool {
        AnyPointerType::accepts(self.op_of(id))
    }

    pub fn pointee(&self, id: Id) -> Option<Id> {
        self.defined_by(id).map(OpTypePointer::pointee)
    }
}

/// Each of these takes a value.
impl Snapshot {
    #[inline]
    pub fn yields_pointer(&self, instruction: Instruction<'_>) -> bool {
        instruction.result_type().is_some_and(|id| self.is_pointer_type(id))
    }

    /// The type of what a pointer points to.
    pub fn pointee_of(&self, pointer: Id) -> Option<Id> {
        self.pointee(self.type_of(pointer)?)
    }

    pub fn storage_of(&self, pointer: Id) -> Option<StorageClass> {
        self.defined_by::<AnyPointerType>(self.type_of(pointer)?)?
            .storage_class()
    }
}
