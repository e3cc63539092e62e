//! Def-use. Mentions, such as names and decorations, are kept apart: they keep nothing alive.

use rspirv::spirv::Op;

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Lists;
use crate::ir::{Id, Instruction, Position, WordIndex};

/// One word that refers to an id.
#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub user: Instruction<'a>,
    pub word: WordIndex,
}

impl Use<'_> {
    /// As in `found.is(Op::Load, OpLoad::POINTER)`.
    pub fn is(self, op: Op, word: WordIndex) -> bool {
        self.user.op == op && self.word == word
    }
}

/// By the position of a definition.
struct DefUse {
    uses: Lists<Position, (Position, WordIndex)>,
    mentions: Lists<Position, Position>,
}

impl DefUse {
    fn new(snapshot: &Snapshot) -> Self {
        let mut uses = Vec::new();
        let mut mentions = Vec::new();

        for user in snapshot.instructions() {
            for (word, id) in user.references() {
                let Some(definition) = snapshot.position_of(id) else { continue };
                if user.only_mentions(word) {
                    mentions.push((definition, user.position));
                } else {
                    uses.push((definition, (user.position, word)));
                }
            }
        }

        let count = snapshot.instruction_count();
        Self {
            uses: Lists::new(count, uses.iter().copied()),
            mentions: Lists::new(count, mentions.iter().copied()),
        }
    }
}

impl Snapshot {
    /// Each use of `id`, in the order of the module.
    pub fn uses(&self, id: Id) -> impl ExactSizeIterator<Item = Use<'_>> {
        let places = match self.position_of(id) {
            Some(definition) => self.def_use().uses.of(definition),
            None => &[],
        };
        places.iter().map(|&(user, word)| Use { user: self.at(user), word })
    }

    /// The instruction of each use, so one that uses `id` twice comes twice.
    pub fn users(&self, id: Id) -> impl ExactSizeIterator<Item = Instruction<'_>> {
        self.uses(id).map(|found| found.user)
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.uses(id).len() > 0
    }

    pub fn has_one_use(&self, id: Id) -> bool {
        self.uses(id).len() == 1
    }

    /// One instruction uses `id`, once or twice, and no other does.
    pub fn has_one_user(&self, id: Id) -> bool {
        let mut users = self.users(id).map(|user| user.position);
        let Some(first) = users.next() else { return false };

        users.len() <= 1 && users.all(|user| user == first)
    }

    /// The names, decorations, execution modes and interface lists in which `id` appears.
    pub fn mentions(&self, id: Id) -> impl ExactSizeIterator<Item = Instruction<'_>> {
        let positions = match self.position_of(id) {
            Some(definition) => self.def_use().mentions.of(definition),
            None => &[],
        };
        positions.iter().map(|&position| self.at(position))
    }

    #[inline]
    fn def_use(&self) -> &DefUse {
        self.cached(CacheKey::Uses, DefUse::new)
    }
}
