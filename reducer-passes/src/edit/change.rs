//! One change to a module, as data.

use super::term::{Template, Term};
use crate::collections::Span;
use crate::ir::{Id, Instruction, Position, Version, WordIndex};

/// Positions and ids are those of the snapshot that the edit was found in.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Deletes an instruction, or a whole function given its `OpFunction`. Users get a placeholder
    /// value, or are deleted too where there is none.
    Remove(Position),
    /// Deletes one instruction, even an `OpFunction`.
    RemoveAlone(Position),
    /// Like `Remove`, unless something that stays cannot do without it. Given a merge instruction,
    /// collapses the construct, provided that all its contents go as well.
    TryRemove(Position),
    /// Changes every use of an id. Its names and decorations stay with the old definition.
    ReplaceUses {
        of: Id,
        with: Term,
    },
    SetWord {
        at: Position,
        word: WordIndex,
        to: Term,
    },
    /// Shortens an instruction. Several of these can share one instruction.
    DropWords {
        at: Position,
        words: Span<WordIndex>,
    },
    /// Replaces an instruction, which keeps its tag.
    Rewrite {
        at: Position,
        to: Template,
    },
    /// What is inserted or moved before one position keeps the order of the edits.
    Insert {
        before: Position,
        new: Template,
    },
    /// Takes along whatever is inserted before each of the moved instructions.
    Move {
        what: Span<Position>,
        before: Position,
    },
    /// Like `Move`, but stays behind if the next instruction moves.
    MoveAfter {
        what: Span<Position>,
        after: Position,
    },
    /// Says that the opportunity is right only while this instruction stays as it is. One that
    /// changes it is kept out of the same chunk; several may rely on it.
    Rely(Position),
    /// Claims an instruction without changing it: no other opportunity of the chunk may change,
    /// reserve or rely on it. For rivals of which at most one may be taken.
    Reserve(Position),
    SetVersion(Version),
    /// Clears the word of the header that names the compiler.
    ClearGenerator,
    /// Numbers the ids from 1 in the order of their definitions.
    Renumber,
}

impl Edit {
    /// As in `Edit::set(load.position, OpLoad::POINTER, variable)`.
    pub fn set(at: Position, word: WordIndex, to: impl Into<Term>) -> Self {
        Self::SetWord { at, word, to: to.into() }
    }

    pub fn set_result_type(at: Position, to: impl Into<Term>) -> Self {
        Self::set(at, WordIndex::RESULT_TYPE, to)
    }

    pub fn drop_word(at: Position, word: WordIndex) -> Self {
        Self::DropWords { at, words: Span::single(word) }
    }

    /// Drops this word and all that follow it.
    pub fn truncate(instruction: Instruction<'_>, word: WordIndex) -> Self {
        Self::DropWords { at: instruction.position, words: instruction.span_from(word) }
    }

    pub fn rewrite(at: Position, to: Template) -> Self {
        Self::Rewrite { at, to }
    }

    pub fn insert(before: Position, new: Template) -> Self {
        Self::Insert { before, new }
    }

    pub fn move_one(what: Position, before: Position) -> Self {
        Self::Move { what: Span::single(what), before }
    }

    pub fn replace_uses(of: Id, with: impl Into<Term>) -> Self {
        Self::ReplaceUses { of, with: with.into() }
    }

    /// Deletes an instruction, and gives its users another value.
    pub fn replace(definition: Instruction<'_>, with: impl Into<Term>) -> [Self; 2] {
        [Self::replace_uses(definition.id(), with), Self::Remove(definition.position)]
    }
}
