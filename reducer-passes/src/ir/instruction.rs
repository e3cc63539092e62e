//! A view of one instruction.

use rspirv::spirv::Op;

use super::{Id, OperandKind, Position};

/// Identifies an instruction from one version of a module to the next, whatever its ids become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(pub(super) u32);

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

/// Word indices count from the opcode word, as the specification's tables do.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub position: Position,
    pub tag: Tag,
    /// `Op::Nop` for an opcode that the grammar does not know; see [`Self::is_unknown`].
    pub op: Op,
    pub words: &'a [u32],
    pub roles: &'a [Role],
}

impl<'a> Instruction<'a> {
    pub fn opcode(self) -> u32 {
        self.words[0] & 0xffff
    }

    /// The opcode is newer than the grammar.
    pub fn is_unknown(self) -> bool {
        self.op == Op::Nop && self.opcode() != 0
    }

    /// Some word may or may not be an id, so the instruction can be deleted but not rewritten.
    pub fn is_opaque(self) -> bool {
        self.is_unknown() || self.roles.last() == Some(&Role::Unknown)
    }

    /// The word at `index`, or 0 (never a valid id) if the instruction is too short.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    /// The words from `index` on; empty if the instruction is too short.
    #[inline]
    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or(&[])
    }

    #[inline]
    pub fn result_type(self) -> Option<Id> {
        (self.roles.get(1) == Some(&Role::ResultType)).then(|| self.words[1])
    }

    #[inline]
    pub fn result(self) -> Option<Id> {
        match self.roles {
            [_, Role::Result, ..] => Some(self.words[1]),
            [_, _, Role::Result, ..] => Some(self.words[2]),
            _ => None,
        }
    }

    /// Word index and value of each id operand, apart from the result and its type.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = (usize, Id)> + 'a {
        self.words_with(|role| role == Role::Id)
    }

    /// Word index and value of every word that refers, or may refer, to another instruction.
    pub fn references(self) -> impl DoubleEndedIterator<Item = (usize, Id)> + 'a {
        self.words_with(|role| matches!(role, Role::ResultType | Role::Id | Role::Unknown))
    }

    /// Kind and value of each enumerant or mask.
    pub fn enumerants(self) -> impl Iterator<Item = (OperandKind, u32)> + 'a {
        self.roles.iter().zip(self.words).filter_map(|(role, &word)| match role {
            Role::Enumerant(kind) => Some((*kind, word)),
            _ => None,
        })
    }

    /// The word index of the first enumerant or mask of this kind.
    pub fn index_of(self, kind: OperandKind) -> Option<usize> {
        self.roles.iter().position(|&role| role == Role::Enumerant(kind))
    }

    /// The bytes of the first string operand, which need not be UTF-8.
    pub fn text(self) -> Vec<u8> {
        self.words_with(|role| role == Role::Text)
            .flat_map(|(_, word)| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
            .collect()
    }

    /// The `(value, predecessor label)` pairs of an `OpPhi`.
    pub fn phi_inputs(self) -> impl Iterator<Item = (Id, Id)> + 'a {
        self.words_from(3).chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }

    /// Word index and label of each target of a branch or switch, repeats included.
    pub fn targets(self) -> impl Iterator<Item = (usize, Id)> + 'a {
        let skipped = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.operands().skip(skipped)
    }

    fn words_with(
        self,
        wanted: impl Fn(Role) -> bool + 'a,
    ) -> impl DoubleEndedIterator<Item = (usize, u32)> + 'a {
        let words = self.words.iter().copied().enumerate();
        words.filter(move |&(index, _)| wanted(self.roles[index]))
    }
}

/// The words of a new instruction.
pub fn encode(op: Op, operands: &[u32]) -> Vec<u32> {
    let mut words = Vec::with_capacity(operands.len() + 1);
    words.push(((operands.len() as u32 + 1) << 16) | op as u32);
    words.extend_from_slice(operands);
    words
}

/// The words of a string operand, with its terminating zero.
pub fn encode_text(text: &[u8]) -> Vec<u32> {
    let mut bytes = text.to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.chunks_exact(4).map(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]])).collect()
}
