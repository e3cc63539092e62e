//! The types that the operands of a view can have.

use rspirv::spirv;

use crate::ir::ids::{Id, WordIndex};
use crate::ir::instruction::Instruction;

/// What can be read from an instruction, starting at one of its words.
pub(super) trait Field<'a> {
    fn read(instruction: Instruction<'a>, word: WordIndex) -> Self;
}

macro_rules! fields {
    ($($type:ty = |$instruction:ident, $word:ident| $read:expr;)*) => {$(
        impl<'a> Field<'a> for $type {
            #[inline]
            fn read($instruction: Instruction<'a>, $word: WordIndex) -> Self {
                $read
            }
        }
    )*};
}

fields! {
    u32 = |instruction, word| instruction.word(word);
    Id = |instruction, word| instruction.id_at(word);
    Option<u32> = |instruction, word| instruction.words_from(word).first().copied();
    Option<Id> = |instruction, word| instruction.words_from(word).first().copied().map(Id);
    &'a [u32] = |instruction, word| instruction.words_from(word);
    IdList<'a> = |instruction, word| IdList(instruction.words_from(word));
}

/// An enumerant is `None` if it is newer than the grammar.
macro_rules! enumerant_fields {
    ($($name:ident)*) => {
        fields! {
            $(Option<spirv::$name> = |instruction, word| {
                spirv::$name::from_u32(instruction.word(word))
            };)*
        }
    };
}

enumerant_fields! {
    AddressingModel Capability Decoration Dim ExecutionMode ExecutionModel ImageFormat MemoryModel
    Op StorageClass
}

/// The ids with which an instruction ends, such as the arguments of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdList<'a>(&'a [u32]);

impl<'a> IdList<'a> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn get(self, index: usize) -> Option<Id> {
        self.0.get(index).copied().map(Id)
    }

    pub fn first(self) -> Option<Id> {
        self.get(0)
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + 'a {
        self.0.iter().copied().map(Id)
    }
}
