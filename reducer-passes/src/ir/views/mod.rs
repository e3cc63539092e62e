//! Typed views: the same lossless words, with a name for each operand.
//!
//! `OpLoad::of(instruction)` is the view if the opcode fits, and `instruction.view()` is the one to
//! match on. A view reads an operand with a method, `load.pointer()`, and names its place for an
//! edit with a constant, `OpLoad::POINTER`. An operand that a malformed instruction lacks reads as
//! zero, so a view never panics.

mod declare;
mod fields;
mod irregular;
mod table;

pub use declare::InstructionView;
pub use fields::IdList;
pub use irregular::{InnerOperation, PhiInput, SwitchCase, debug_operands, glsl_operands};
pub use table::*;
