//! Scalar types and their values.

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

    pub fn is_float(self) -> bool {
        self.kind == ScalarKind::Float
    }
}

/// A scalar value. Only the low `scalar.width` bits of `bits` can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Number {
    /// Drops the bits beyond the width.
    pub fn new(scalar: Scalar, bits: u64) -> Self {
        let mask = u64::MAX >> unused_bits(scalar.width);
        Self { scalar, bits: bits & mask }
    }

    /// 0, 0.0 or false.
    pub fn zero(scalar: Scalar) -> Self {
        Self { scalar, bits: 0 }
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

    pub fn is_zero(self) -> bool {
        self.bits == 0
    }

    pub fn is_one(self) -> bool {
        self == Self::one(self.scalar)
    }

    /// Every bit is set. For a boolean, that is true.
    pub fn is_all_ones(self) -> bool {
        self.signed() == -1
    }

    /// The bits read as a two's complement integer.
    pub fn signed(self) -> i64 {
        Self::wrap(self.bits as i64, self.scalar.width)
    }

    /// The bits read as an integer. It is the opcode that says how, and not the type.
    pub fn to_integer(self, is_signed: bool) -> i128 {
        if is_signed { self.signed().into() } else { self.bits.into() }
    }

    /// What integer arithmetic of this width leaves of a value, in two's complement.
    pub fn wrap(value: i64, width: u32) -> i64 {
        let unused = unused_bits(width);
        value << unused >> unused
    }

    /// The literal words of an `OpConstant` or of a switch case.
    pub fn words(self) -> Vec<u32> {
        let bits = self.to_integer(self.scalar.kind == ScalarKind::Signed) as u64;
        let low = bits as u32;
        let high = (bits >> 32) as u32;

        if self.scalar.width > 32 { vec![low, high] } else { vec![low] }
    }

    /// Lower for simpler values: 0 for zero, 1 for one, and then more the larger they are.
    pub fn complexity(self) -> u64 {
        match self.bits {
            0 => 0,
            _ if self.is_one() => 1,
            bits => 2 + bits.min(u32::MAX.into()),
        }
    }
}

fn unused_bits(width: u32) -> u32 {
    64 - width.clamp(1, 64)
}
