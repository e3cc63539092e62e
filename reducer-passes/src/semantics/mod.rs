//! What an instruction means on its own: what it computes from concrete values, when that is
//! undefined, and what it does to memory. Nothing here looks at the code around an instruction.

mod behaviour;
mod comparison;
mod conversions;
mod evaluate;
pub(crate) mod floats;
mod integers;
mod modifiers;
mod number;
mod outcome;
mod ranges;
pub mod undefined;

pub use behaviour::{Behaviour, OperandUse, SideEffect, has_ordered_access};
pub use comparison::{Comparison, Relation};
pub use evaluate::{Operation, evaluate};
pub use modifiers::Modifiers;
pub use number::{Number, Scalar, ScalarKind};
pub use outcome::{Computed, NoValue};
pub use ranges::{Doubt, Precision, Range, Ranged};
pub use undefined::{Precondition, Undefined};
