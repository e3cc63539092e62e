//! The types of results and operands, for the opcodes that edits retype.

mod arithmetic;
mod checker;
mod composites;
mod declarations;
mod dispatch;
mod functions;
mod memory;
mod narrow;

pub(super) use dispatch::check;
