//! A module as the words that were read, with an index of what each word means.

mod enumerant;
mod grammar;
mod id_index;
mod instruction;
mod module;
pub mod opcodes;
mod parse;
mod roles;

pub use enumerant::{Needs, enumerant_needs, set_bits};
pub use grammar::{ExtendedSet, extended_needs, opcode_capabilities, opcode_needs};
pub use instruction::{Instruction, Role, Tag, encode, encode_text};
pub use module::{Header, Module, ModuleBuilder, Version};
pub use parse::{MAX_BYTES, MAX_TYPE_DEPTH, ParseError};
pub use rspirv::grammar::OperandKind;

/// A SPIR-V `<id>`.
pub type Id = u32;

/// The index of an instruction in one module. Edits shift positions; a [`Tag`] lasts.
pub type Position = usize;
