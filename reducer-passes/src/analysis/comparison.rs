//! The integer comparisons.

use std::cmp::Ordering;

use rspirv::spirv::Op;

#[derive(Clone, Copy)]
pub struct Comparison {
    pub is_signed: bool,
    /// Whether it holds for less, equal and greater.
    pub accepts: [bool; 3],
}

impl Comparison {
    pub fn of(op: Op) -> Option<Self> {
        let accepts = match op {
            Op::IEqual => [false, true, false],
            Op::INotEqual => [true, false, true],
            Op::SLessThan | Op::ULessThan => [true, false, false],
            Op::SLessThanEqual | Op::ULessThanEqual => [true, true, false],
            Op::SGreaterThan | Op::UGreaterThan => [false, false, true],
            Op::SGreaterThanEqual | Op::UGreaterThanEqual => [false, true, true],
            _ => return None,
        };
        let signed = [Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual];
        Some(Self { is_signed: signed.contains(&op), accepts })
    }

    pub fn negated(self) -> Self {
        Self { accepts: self.accepts.map(|accepts| !accepts), ..self }
    }

    pub fn holds(self, order: Ordering) -> bool {
        self.accepts[(order as isize + 1) as usize]
    }
}
