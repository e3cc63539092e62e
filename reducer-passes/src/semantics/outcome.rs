//! The three answers that evaluating can give.

use super::number::{Number, Scalar};
use super::undefined::Undefined;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Computed {
    pub number: Number,
    /// Every implementation gives just this. Otherwise it is one of the permitted results.
    pub is_exact: bool,
}

impl Computed {
    pub(super) fn exactly(scalar: Scalar, bits: u64) -> Self {
        Self { number: Number::new(scalar, bits), is_exact: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoValue {
    /// A fault of the program.
    Undefined(Undefined),
    /// A gap here: nothing is claimed about the operation on these operands.
    NotModelled,
}

impl From<Undefined> for NoValue {
    fn from(reason: Undefined) -> Self {
        Self::Undefined(reason)
    }
}
