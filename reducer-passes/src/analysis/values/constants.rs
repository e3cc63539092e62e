//! The values of constants.

use rspirv::spirv::Op;

use crate::analysis::{Scalar, ScalarKind, Snapshot};
use crate::ir::{Id, opcodes};

/// A scalar constant. Only the low `scalar.width` bits of `bits` can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Number {
    /// Drops the bits beyond the width.
    pub fn new(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, bits: bits & u64::MAX >> (64 - scalar.width.clamp(1, 64)) }
    }

    /// 1, 1.0 or true.
    pub fn one(scalar: Scalar) -> Self {
        let bits = match (scalar.kind, scalar.width) {
            (ScalarKind::Float, 16) => 0x3c00,
            (ScalarKind::Float, 32) => 1f32.to_bits().into(),
            (ScalarKind::Float, _) => 1f64.to_bits(),
            _ => 1,
        };
        Self { scalar, bits }
    }

    /// The bits read as a two's complement integer.
    pub fn signed(self) -> i64 {
        let unused = 64 - self.scalar.width.clamp(1, 64);
        (self.bits << unused) as i64 >> unused
    }

    /// The literal words of an `OpConstant` or of a switch case.
    pub fn words(self) -> Vec<u32> {
        let bits =
            if self.scalar.kind == ScalarKind::Signed { self.signed() as u64 } else { self.bits };
        let count = if self.scalar.width > 32 { 2 } else { 1 };
        [bits as u32, (bits >> 32) as u32][..count].to_vec()
    }

    /// 0 for zero, 1 for one, and more for other values the larger they are.
    pub fn oddness(self) -> u64 {
        match self.bits {
            0 => 0,
            _ if self == Self::one(self.scalar) => 1,
            bits => 2 + bits.min(u32::MAX.into()),
        }
    }
}

impl Snapshot {
    /// The value of a scalar constant. Specialisation constants have none.
    pub fn number(&self, id: Id) -> Option<Number> {
        self.default_number(id).filter(|_| !opcodes::is_spec_constant(self.op_of(id)))
    }

    /// The value of a scalar constant, or the default of a specialisation constant.
    pub fn default_number(&self, id: Id) -> Option<Number> {
        let constant = self.definition(id)?;
        let bits = match constant.op {
            Op::Constant | Op::SpecConstant => {
                u64::from(constant.word(3)) | u64::from(constant.word(4)) << 32
            }
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            _ => return None,
        };
        Some(Number::new(self.scalar(constant.word(1))?, bits))
    }

    /// The bits of an integer constant.
    pub fn integer(&self, id: Id) -> Option<u64> {
        self.number(id).filter(|number| number.scalar.is_integer()).map(|number| number.bits)
    }

    pub fn is_constant_or_undef(&self, id: Id) -> bool {
        let op = self.op_of(id);
        op == Op::Undef || opcodes::is_constant(op)
    }
}
