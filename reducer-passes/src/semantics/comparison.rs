//! The comparisons of integers and of floats.

use std::cmp::Ordering;

use rspirv::spirv::Op;

use super::number::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    /// What a float comparison tests when neither operand is a NaN.
    pub fn of_floats(op: Op) -> Option<Self> {
        Some(match op {
            Op::FOrdEqual | Op::FUnordEqual => Self::Equal,
            Op::FOrdNotEqual | Op::FUnordNotEqual => Self::NotEqual,
            Op::FOrdLessThan | Op::FUnordLessThan => Self::Less,
            Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => Self::LessOrEqual,
            Op::FOrdGreaterThan | Op::FUnordGreaterThan => Self::Greater,
            Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => Self::GreaterOrEqual,
            _ => return None,
        })
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// A comparison of two integers.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub relation: Relation,
    pub is_signed: bool,
}

impl Comparison {
    pub fn of(op: Op) -> Option<Self> {
        let relation = match op {
            Op::IEqual => Relation::Equal,
            Op::INotEqual => Relation::NotEqual,
            Op::SLessThan | Op::ULessThan => Relation::Less,
            Op::SLessThanEqual | Op::ULessThanEqual => Relation::LessOrEqual,
            Op::SGreaterThan | Op::UGreaterThan => Relation::Greater,
            Op::SGreaterThanEqual | Op::UGreaterThanEqual => Relation::GreaterOrEqual,
            _ => return None,
        };
        let is_signed = matches!(
            op,
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual
        );

        Some(Self { relation, is_signed })
    }

    pub fn negated(self) -> Self {
        let relation = match self.relation {
            Relation::Equal => Relation::NotEqual,
            Relation::NotEqual => Relation::Equal,
            Relation::Less => Relation::GreaterOrEqual,
            Relation::LessOrEqual => Relation::Greater,
            Relation::Greater => Relation::LessOrEqual,
            Relation::GreaterOrEqual => Relation::Less,
        };
        Self { relation, ..self }
    }

    pub fn holds(self, left: Number, right: Number) -> bool {
        let left = left.to_integer(self.is_signed);
        let right = right.to_integer(self.is_signed);
        self.relation.holds(left.cmp(&right))
    }
}
