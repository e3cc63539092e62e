//! Collects edits that do not clash.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Snapshot;
use crate::collections::{Span, Table, index_type};
use crate::edit::change::Edit;
use crate::edit::term::{Template, Term};
use crate::ir::{Id, Instruction, Position, Version, WordIndex, opcodes};

/// What has been done to one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct EditFlags(u8);

impl EditFlags {
    pub const REMOVED: Self = Self(1);
    pub const REWRITTEN: Self = Self(2);
    pub const WORDS_CHANGED: Self = Self(4);
    pub const MOVED: Self = Self(8);
    pub const RELIED_ON: Self = Self(16);
    pub const RESERVED: Self = Self(32);
    pub const HAS_INSERTIONS: Self = Self(64);

    #[inline]
    pub fn has_any(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }
}

impl std::ops::BitOr for EditFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

index_type! {
    /// Numbers the opportunities of a patch, each of which has its own fresh ids.
    pub(super) struct FreshScope;
}

pub(super) enum Insertion {
    New(Template, FreshScope),
    Moved(Span<Position>),
}

/// What is put next to one instruction.
#[derive(Default)]
pub(super) struct Insertions {
    pub before: Vec<Insertion>,
    pub after: Vec<Insertion>,
}

pub(in crate::edit) struct Patch<'a> {
    pub(super) snapshot: &'a Snapshot,
    /// With one more for the end of the module, where instructions can be inserted too.
    pub(super) marks: Table<Position, EditFlags>,
    /// `None` drops the word.
    pub(super) words: FxHashMap<(Position, WordIndex), Option<(Term, FreshScope)>>,
    pub(super) rewrites: FxHashMap<Position, (Template, FreshScope)>,
    pub(super) insertions: FxHashMap<Position, Insertions>,
    pub(super) replacements: Vec<(Id, Term, FreshScope)>,
    pub(super) version: Option<Version>,
    pub(super) clears_generator: bool,
    pub(super) renumbers: bool,
    pub(super) is_changed: bool,
    replaced: FxHashSet<Id>,
    scope: FreshScope,
}

impl<'a> Patch<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            marks: Table::filled(snapshot.instruction_count() + 1, EditFlags::default()),
            words: FxHashMap::default(),
            rewrites: FxHashMap::default(),
            insertions: FxHashMap::default(),
            replacements: Vec::new(),
            version: None,
            clears_generator: false,
            renumbers: false,
            is_changed: false,
            replaced: FxHashSet::default(),
            scope: FreshScope::default(),
        }
    }

    /// Adds the edits of one opportunity, or none of them if one clashes with an earlier one.
    pub fn try_add(&mut self, edits: &[Edit]) -> bool {
        if edits.iter().any(|edit| self.clashes(edit)) {
            return false;
        }

        self.scope = self.scope + 1;
        self.extend(edits.iter().cloned());
        true
    }

    /// Adds edits whether or not they clash.
    pub fn extend(&mut self, edits: impl IntoIterator<Item = Edit>) {
        for edit in edits {
            self.add(edit);
        }
    }

    /// Adds an edit whether or not it clashes.
    pub fn add(&mut self, edit: Edit) {
        let scope = self.scope;
        self.is_changed = true;

        match edit {
            Edit::Remove(at) => self.mark_all(self.snapshot.extent(at), EditFlags::REMOVED),
            Edit::RemoveAlone(at) => self.mark(at, EditFlags::REMOVED),
            // Whether it can go depends on the whole chunk, which `retention` looks at.
            Edit::TryRemove(_) => {}
            Edit::Rely(at) => self.mark(at, EditFlags::RELIED_ON),
            Edit::Reserve(at) => self.mark(at, EditFlags::RESERVED),
            Edit::ReplaceUses { of, with } => {
                self.replaced.insert(of);
                self.replacements.push((of, with, scope));
            }
            Edit::SetWord { at, word, to } => {
                self.mark(at, EditFlags::WORDS_CHANGED);
                self.words.insert((at, word), Some((to, scope)));
            }
            Edit::DropWords { at, words } => {
                self.mark(at, EditFlags::WORDS_CHANGED);
                self.words.extend(words.iter().map(|word| ((at, word), None)));
            }
            Edit::Rewrite { at, to } => {
                self.mark(at, EditFlags::REWRITTEN);
                self.rewrites.insert(at, (to, scope));
            }
            Edit::Insert { before, new } => {
                self.insertions_at(before).before.push(Insertion::New(new, scope))
            }
            Edit::Move { what, before } => {
                self.mark_all(what, EditFlags::MOVED);
                self.insertions_at(before).before.push(Insertion::Moved(what));
            }
            Edit::MoveAfter { what, after } => {
                self.mark_all(what, EditFlags::MOVED);
                self.insertions_at(after).after.push(Insertion::Moved(what));
            }
            Edit::SetVersion(version) => self.version = Some(version),
            Edit::ClearGenerator => self.clears_generator = true,
            Edit::Renumber => self.renumbers = true,
        }
    }

    pub fn remove(&mut self, position: Position) {
        self.add(Edit::Remove(position));
    }

    pub fn is_removed(&self, position: Position) -> bool {
        self.has(position, EditFlags::REMOVED)
    }

    /// Two types may have become the same.
    pub fn changes_types(&self) -> bool {
        let is_changed = |declaration: Instruction<'_>| {
            self.has(declaration.position, EditFlags::REWRITTEN | EditFlags::WORDS_CHANGED)
                || self.replaced.contains(&declaration.id())
        };

        self.snapshot
            .globals()
            .filter(|global| opcodes::is_type(global.op))
            .any(is_changed)
    }

    /// The instruction has at least one of these marks.
    #[inline]
    pub(super) fn has(&self, position: Position, marks: EditFlags) -> bool {
        self.marks[position].has_any(marks)
    }

    fn clashes(&self, edit: &Edit) -> bool {
        let claimed = EditFlags::RELIED_ON | EditFlags::RESERVED;
        let modified = EditFlags::REWRITTEN | EditFlags::WORDS_CHANGED | EditFlags::MOVED;
        let words_are_taken = |at, words: Span<WordIndex>| {
            self.has(at, EditFlags::REMOVED | EditFlags::REWRITTEN | claimed)
                || words.iter().any(|word| self.words.contains_key(&(at, word)))
        };

        match *edit {
            Edit::Remove(at) | Edit::RemoveAlone(at) | Edit::TryRemove(at) => {
                self.has(at, modified | claimed)
            }
            Edit::Rewrite { at, .. } | Edit::Reserve(at) => {
                self.has(at, EditFlags::REMOVED | modified | claimed)
            }
            Edit::Rely(at) => self.has(at, EditFlags::REMOVED | modified | EditFlags::RESERVED),
            Edit::SetWord { at, word, .. } => words_are_taken(at, Span::single(word)),
            Edit::DropWords { at, words } => words_are_taken(at, words),
            Edit::ReplaceUses { of, .. } => self.replaced.contains(&of),
            Edit::Move { what, .. } | Edit::MoveAfter { what, .. } => {
                what.iter().any(|at| self.has(at, EditFlags::MOVED | claimed))
            }
            Edit::Insert { .. } => false,
            Edit::SetVersion(_) => self.version.is_some(),
            Edit::ClearGenerator => self.clears_generator,
            Edit::Renumber => self.renumbers,
        }
    }

    fn mark(&mut self, position: Position, mark: EditFlags) {
        self.marks[position] = self.marks[position] | mark;
    }

    fn mark_all(&mut self, positions: Span<Position>, mark: EditFlags) {
        for position in positions {
            self.mark(position, mark);
        }
    }

    fn insertions_at(&mut self, position: Position) -> &mut Insertions {
        self.mark(position, EditFlags::HAS_INSERTIONS);
        self.insertions.entry(position).or_default()
    }
}
