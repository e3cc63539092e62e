//! A module as the words that were read, with an index of what each word means.

mod builder;
mod definitions;
mod enumerant;
mod grammar;
mod header;
mod ids;
mod image_operands;
mod instruction;
mod module;
pub mod opcodes;
mod parse;
mod roles;
pub mod views;

pub use builder::ModuleBuilder;
pub use enumerant::{enumerant_needs, set_bits};
pub use grammar::{Enablers, ExtendedSet, opcode_capabilities, opcode_needs};
pub use header::{Header, Version};
pub use ids::{Id, Position, Tag, WordIndex};
pub use instruction::{Instruction, Role, encode_text};
pub use module::Module;
pub use parse::{MAX_BYTES, MAX_TYPE_DEPTH, ParseError};
pub use rspirv::grammar::OperandKind;
