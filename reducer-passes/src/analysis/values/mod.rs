//! Values and types: who uses them, how they are decorated, and what they are made of.

mod composite_types;
mod constants;
mod dataflow;
mod decorations;
pub mod folding;
pub mod indexing;
pub mod operands;
mod type_properties;
mod types;
mod uses;

pub use dataflow::DataDependences;
pub use indexing::{IndexStep, StepsByComposite};
pub use operands::ComputedOperand;
pub use type_properties::TypeProperties;
pub use types::Components;
pub use uses::Use;
