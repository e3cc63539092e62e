//! The module, and how to write one.

use std::fmt;
use std::ops::Range;

use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::id_index::IdIndex;
use super::{ExtendedSet, Id, Instruction, Position, Role, Tag, roles};

pub(super) const HEADER_WORDS: usize = 5;

/// The header's version word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Version {
    /// SPIR-V `1.minor`.
    pub const fn one_dot(minor: u32) -> Self {
        Self(0x1_0000 | minor << 8)
    }

    pub fn minor(self) -> u32 {
        self.0 >> 8 & 0xff
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 >> 16 & 0xff, self.minor())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    pub big_endian: bool,
    pub version: Version,
    pub generator: u32,
    pub bound: Id,
    pub schema: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub start: u32,
    pub tag: Tag,
    pub op: Op,
}

/// An immutable, well-framed module. It need not be valid.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) header: Header,
    pub(super) words: Vec<u32>,
    pub(super) roles: Vec<Role>,
    pub(super) entries: Vec<Entry>,
    pub(super) definitions: IdIndex,
    pub(super) extended_sets: rustc_hash::FxHashMap<Id, ExtendedSet>,
    next_tag: u32,
}

impl Module {
    pub fn header(&self) -> Header {
        self.header
    }

    pub fn version(&self) -> Version {
        self.header.version
    }

    pub fn instruction_count(&self) -> usize {
        self.entries.len()
    }

    pub fn byte_count(&self) -> usize {
        (HEADER_WORDS + self.words.len()) * 4
    }

    /// Every word after the header.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    #[inline]
    pub fn at(&self, position: Position) -> Instruction<'_> {
        let Entry { tag, op, .. } = self.entries[position];
        let span = self.span(position);
        Instruction {
            position,
            tag,
            op,
            words: &self.words[span.clone()],
            roles: &self.roles[span],
        }
    }

    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(0..self.entries.len())
    }

    pub fn range(
        &self,
        range: Range<Position>,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        range.map(|position| self.at(position))
    }

    /// The instructions with this opcode.
    pub fn all(&self, op: Op) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        let entries = self.entries.iter().enumerate();
        entries.filter(move |(_, entry)| entry.op == op).map(|(position, _)| self.at(position))
    }

    #[inline]
    pub fn position_of(&self, id: Id) -> Option<Position> {
        self.definitions.get(id)
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.position_of(id).map(|position| self.at(position))
    }

    /// The opcode that defines `id`, or `Op::Nop` if nothing does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.position_of(id).map_or(Op::Nop, |position| self.entries[position].op)
    }

    /// The id of the type of a value.
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    /// The set that an `OpExtInst` belongs to, or that an `OpExtInstImport` names.
    pub fn extended_set(&self, instruction: Instruction<'_>) -> Option<ExtendedSet> {
        let import = match instruction.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => instruction.word(3),
            Op::ExtInstImport => instruction.word(1),
            _ => return None,
        };
        self.extended_sets.get(&import).copied()
    }

    /// The binary, in the byte order that it was read in.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Header { big_endian, version, generator, bound, schema } = self.header;
        let mut bytes = Vec::with_capacity(self.byte_count());
        for &word in [MAGIC_NUMBER, version.0, generator, bound, schema].iter().chain(&self.words) {
            bytes.extend(if big_endian { word.to_be_bytes() } else { word.to_le_bytes() });
        }
        bytes
    }

    #[inline]
    pub(super) fn span(&self, position: Position) -> Range<usize> {
        let start = self.entries[position].start as usize;
        start..start + (self.words[start] >> 16) as usize
    }
}

/// Collects instructions, then indexes them as a [`Module`].
pub struct ModuleBuilder {
    pub header: Header,
    words: Vec<u32>,
    entries: Vec<Entry>,
    next_tag: u32,
}

impl ModuleBuilder {
    pub fn new(header: Header) -> Self {
        Self { header, words: Vec::new(), entries: Vec::new(), next_tag: 0 }
    }

    /// Starts the next version of a module, whose new instructions get tags that it never used.
    pub fn succeeding(module: &Module) -> Self {
        Self {
            header: module.header,
            words: Vec::with_capacity(module.words.len()),
            entries: Vec::with_capacity(module.entries.len()),
            next_tag: module.next_tag,
        }
    }

    /// Appends an instruction and returns its words. The word count is taken from the slice, which
    /// must hold between 1 and 65,535 words. A new instruction has no tag yet.
    pub fn push(&mut self, words: &[u32], tag: Option<Tag>) -> &mut [u32] {
        let tag = tag.unwrap_or_else(|| {
            self.next_tag = self.next_tag.wrapping_add(1);
            Tag(self.next_tag)
        });
        let (start, opcode) = (self.words.len(), words[0] & 0xffff);
        let op = Op::from_u32(opcode).unwrap_or(Op::Nop);
        self.entries.push(Entry { start: start as u32, tag, op });
        self.words.extend_from_slice(words);
        self.words[start] = (words.len() as u32) << 16 | opcode;
        &mut self.words[start..]
    }

    pub fn finish(self) -> Module {
        let mut module = Module {
            header: self.header,
            roles: vec![Role::Unknown; self.words.len()],
            definitions: IdIndex::new(self.header.bound, self.entries.len()),
            extended_sets: Default::default(),
            words: self.words,
            entries: self.entries,
            next_tag: self.next_tag,
        };
        roles::assign(&mut module);
        module
    }
}
