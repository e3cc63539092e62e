//! Writes a module.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::header::Header;
use super::ids::{Position, Tag};
use super::instruction::Role;
use super::module::{InstructionEntry, Module};
use super::roles;
use crate::collections::Table;

/// Collects instructions, then indexes them as a [`Module`].
pub struct ModuleBuilder {
    pub header: Header,
    words: Vec<u32>,
    entries: Table<Position, InstructionEntry>,
    last_tag: Tag,
}

impl ModuleBuilder {
    /// The word count of an instruction has 16 bits.
    pub const MAX_INSTRUCTION_WORDS: usize = 0xffff;

    pub fn new(header: Header) -> Self {
        Self { header, words: Vec::new(), entries: Table::default(), last_tag: Tag(0) }
    }

    /// Starts the next version of a module, whose new instructions get tags that it never used.
    pub fn succeeding(module: &Module) -> Self {
        Self {
            header: module.header,
            words: Vec::with_capacity(module.words.len()),
            entries: Table::with_capacity(module.entries.len()),
            last_tag: module.last_tag,
        }
    }

    /// Appends an instruction and returns its words. The word count is taken from the slice, which
    /// must hold at least the opcode and may not be too long. A new instruction has no tag yet.
    pub fn push(&mut self, words: &[u32], tag: Option<Tag>) -> &mut [u32] {
        let tag = tag.unwrap_or_else(|| self.fresh_tag());
        let opcode = words[0] & 0xffff;
        let op = Op::from_u32(opcode).unwrap_or(Op::Nop);

        let start = self.words.len();
        self.entries.push(InstructionEntry { start: start as u32, tag, op });
        self.words.extend_from_slice(words);
        self.words[start] = (words.len() as u32) << 16 | opcode;

        &mut self.words[start..]
    }

    pub fn finish(self) -> Module {
        let mut module = Module {
            header: self.header,
            roles: vec![Role::Unknown; self.words.len()],
            definitions: Definitions::new(self.header.bound, self.entries.len()),
            extended_sets: FxHashMap::default(),
            words: self.words,
            entries: self.entries,
            last_tag: self.last_tag,
        };
        roles::assign(&mut module);
        module
    }

    fn fresh_tag(&mut self) -> Tag {
        self.last_tag = Tag(self.last_tag.0.wrapping_add(1));
        self.last_tag
    }
}
