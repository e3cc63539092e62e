//! One instruction, as words with roles. The views in `views/` give the words names.

use rspirv::grammar::OperandKind;
use rspirv::spirv::Op;

use super::ids::{Id, Position, Tag, WordIndex};
use crate::collections::{Idx, Span};

/// What one word of an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Opcode,
    ResultType,
    Result,
    Id,
    Literal,
    Text,
    Enumerant(OperandKind),
    /// The grammar does not cover this word, so it may be an id.
    Unknown,
}

impl Role {
    /// The word is surely an id, be it defined or used there.
    pub fn is_id(self) -> bool {
        matches!(self, Self::Result | Self::ResultType | Self::Id)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub position: Position,
    pub tag: Tag,
    /// `Op::Nop` for an opcode that the grammar does not know; see [`Self::is_unknown`].
    pub op: Op,
    /// Never empty: the first holds the opcode.
    pub words: &'a [u32],
    /// One for each word.
    pub roles: &'a [Role],
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn opcode(self) -> u32 {
        self.words[0] & 0xffff
    }

    /// The opcode is newer than the grammar.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.op == Op::Nop && self.opcode() != 0
    }

    /// Some word may or may not be an id, so the instruction can be deleted but not rewritten.
    #[inline]
    pub fn is_opaque(self) -> bool {
        self.is_unknown() || self.roles.last() == Some(&Role::Unknown)
    }

    #[inline]
    pub fn result_type(self) -> Option<Id> {
        match self.roles {
            [_, Role::ResultType, ..] => Some(Id(self.words[1])),
            _ => None,
        }
    }

    #[inline]
    pub fn result(self) -> Option<Id> {
        match self.roles {
            [_, Role::Result, ..] => Some(Id(self.words[1])),
            [_, _, Role::Result, ..] => Some(Id(self.words[2])),
            _ => None,
        }
    }

    /// The result, or [`Id::NONE`]: for where the opcode is known to have one.
    #[inline]
    pub fn id(self) -> Id {
        self.result().unwrap_or(Id::NONE)
    }

    /// The result type, or [`Id::NONE`]: for where the opcode is known to have one.
    #[inline]
    pub fn type_id(self) -> Id {
        self.result_type().unwrap_or(Id::NONE)
    }

    /// One past the last word.
    #[inline]
    pub fn end(self) -> WordIndex {
        WordIndex::new(self.words.len())
    }

    #[inline]
    pub fn has_word(self, word: WordIndex) -> bool {
        word < self.end()
    }

    /// The indices from `word` to the end.
    #[inline]
    pub fn span_from(self, word: WordIndex) -> Span<WordIndex> {
        Span::new(word, self.end())
    }

    /// 0 if the instruction is too short.
    #[inline]
    pub fn word(self, word: WordIndex) -> u32 {
        self.words.get(word.index()).copied().unwrap_or(0)
    }

    /// [`Id::NONE`] if the instruction is too short.
    #[inline]
    pub fn id_at(self, word: WordIndex) -> Id {
        Id(self.word(word))
    }

    /// Empty if the instruction is too short.
    #[inline]
    pub fn words_from(self, word: WordIndex) -> &'a [u32] {
        self.words.get(word.index()..).unwrap_or(&[])
    }

    /// `Role::Unknown` if the instruction is too short.
    #[inline]
    pub fn role(self, word: WordIndex) -> Role {
        self.roles.get(word.index()).copied().unwrap_or(Role::Unknown)
    }

    /// Every word with its role, the opcode first.
    #[inline]
    pub fn words_and_roles(
        self,
    ) -> impl DoubleEndedIterator<Item = (u32, Role)> + ExactSizeIterator + 'a {
        self.words.iter().copied().zip(self.roles.iter().copied())
    }

    /// The place and value of each id operand, apart from the result and its type.
    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = (WordIndex, Id)> + 'a {
        self.ids_where(|role| role == Role::Id)
    }

    #[inline]
    pub fn operand_ids(self) -> impl DoubleEndedIterator<Item = Id> + 'a {
        self.operands().map(|(_, id)| id)
    }

    /// The place and value of every word that refers, or may refer, to another instruction.
    #[inline]
    pub fn references(self) -> impl DoubleEndedIterator<Item = (WordIndex, Id)> + 'a {
        self.ids_where(|role| matches!(role, Role::ResultType | Role::Id | Role::Unknown))
    }

    #[inline]
    pub fn referenced_ids(self) -> impl DoubleEndedIterator<Item = Id> + 'a {
        self.references().map(|(_, id)| id)
    }

    /// The kind and value of each enumerant or mask.
    #[inline]
    pub fn enumerants(self) -> impl Iterator<Item = (OperandKind, u32)> + 'a {
        self.words_and_roles().filter_map(|(word, role)| match role {
            Role::Enumerant(kind) => Some((kind, word)),
            _ => None,
        })
    }

    /// The first word that has this role.
    pub fn find_role(self, wanted: Role) -> Option<WordIndex> {
        self.roles.iter().position(|&role| role == wanted).map(WordIndex::new)
    }

    /// The first enumerant or mask of this kind.
    pub fn find_enumerant(self, kind: OperandKind) -> Option<WordIndex> {
        self.find_role(Role::Enumerant(kind))
    }

    /// What its first memory operands promise of the address.
    pub fn alignment(self) -> Option<u32> {
        let mask = self.find_enumerant(OperandKind::MemoryAccess)?;
        let is_aligned = self.word(mask) & rspirv::spirv::MemoryAccess::ALIGNED.bits() != 0;

        is_aligned.then(|| self.word(mask + 1))
    }

    /// The bytes of the first string operand, which need not be UTF-8.
    pub fn text(self) -> Vec<u8> {
        self.words_and_roles()
            .filter(|&(_, role)| role == Role::Text)
            .flat_map(|(word, _)| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
            .collect()
    }

    pub fn text_lossy(self) -> String {
        String::from_utf8_lossy(&self.text()).into_owned()
    }

    #[inline]
    fn ids_where(
        self,
        wanted: impl Fn(Role) -> bool + 'a,
    ) -> impl DoubleEndedIterator<Item = (WordIndex, Id)> + 'a {
        self.words_and_roles()
            .enumerate()
            .filter(move |&(_, (_, role))| wanted(role))
            .map(|(index, (word, _))| (WordIndex::new(index), Id(word)))
    }
}

/// The words of a string operand, with its terminating zero.
pub fn encode_text(text: &[u8]) -> Vec<u32> {
    let mut bytes = text.to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);

    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}
