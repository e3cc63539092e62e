//! Collects edits that do not clash.

mod write;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Edit, Template, Term};
use crate::analysis::Snapshot;
use crate::ir::{Id, Position, Version, opcodes};

// What has been done to an instruction, as bits.
const REMOVED: u8 = 1;
const REWRITTEN: u8 = 2;
const WORDS_CHANGED: u8 = 4;
const MOVED: u8 = 8;
const RELIED_ON: u8 = 16;
const RESERVED: u8 = 32;
const HAS_ARRIVALS: u8 = 64;
const CHANGED: u8 = REMOVED | REWRITTEN | WORDS_CHANGED | MOVED | RESERVED;

const BEFORE: usize = 0;
const AFTER: usize = 1;

/// Numbers the opportunities of a patch, each of which has its own fresh ids.
type Scope = u32;

enum Arrival {
    New(Template, Scope),
    Moved(Range<Position>),
}

pub(super) struct Patch<'a> {
    snapshot: &'a Snapshot,
    marks: Vec<u8>,
    /// `None` drops the word.
    words: FxHashMap<(Position, usize), Option<(Term, Scope)>>,
    rewrites: FxHashMap<Position, (Template, Scope)>,
    /// What comes before, and what after, each instruction.
    arrivals: FxHashMap<Position, [Vec<Arrival>; 2]>,
    replacements: Vec<(Id, Term, Scope)>,
    replaced: FxHashMap<Id, Id>,
    version: Option<Version>,
    renumber: bool,
    scope: Scope,
    is_changed: bool,
}

impl<'a> Patch<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            marks: vec![0; snapshot.instruction_count() + 1],
            words: FxHashMap::default(),
            rewrites: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            replacements: Vec::new(),
            replaced: FxHashMap::default(),
            version: None,
            renumber: false,
            scope: 0,
            is_changed: false,
        }
    }

    /// Adds the edits of one opportunity, or none of them if one clashes with an earlier one.
    pub fn try_add(&mut self, edits: &[Edit]) -> bool {
        let fits = !edits.iter().any(|edit| self.clashes(edit));
        if fits {
            self.scope += 1;
            edits.iter().for_each(|edit| self.add(edit.clone()));
        }
        fits
    }

    pub fn remove(&mut self, position: Position) {
        self.add(Edit::Remove(position));
    }

    pub fn is_removed(&self, position: Position) -> bool {
        self.marks[position] & REMOVED != 0
    }

    /// Two types may have become the same.
    pub fn changes_types(&self) -> bool {
        let is_changed_type = |i: crate::ir::Instruction<'_>| {
            opcodes::is_type(i.op)
                && (self.marks[i.position] & (REWRITTEN | WORDS_CHANGED) != 0
                    || self.replaced.contains_key(&i.word(1)))
        };
        self.snapshot.globals().any(is_changed_type)
    }

    fn clashes(&self, edit: &Edit) -> bool {
        let has = |position: Position, marks: u8| self.marks[position] & marks != 0;
        let is_taken = |at: Position, mut words: Range<usize>| {
            has(at, REMOVED | REWRITTEN | RELIED_ON | RESERVED)
                || words.any(|word| self.words.contains_key(&(at, word)))
        };
        match edit {
            Edit::Remove(at) | Edit::RemoveAlone(at) | Edit::Discard(at) => {
                has(*at, CHANGED & !REMOVED | RELIED_ON)
            }
            Edit::Rewrite { at, .. } | Edit::Reserve(at) => has(*at, CHANGED | RELIED_ON),
            Edit::Rely(at) => has(*at, CHANGED),
            Edit::SetWord { at, word, .. } => is_taken(*at, *word..*word + 1),
            Edit::DropWords { at, words } => is_taken(*at, words.clone()),
            Edit::ReplaceUses { of, .. } => self.replaced.contains_key(of),
            Edit::Move { what, .. } | Edit::MoveAfter { what, .. } => {
                what.clone().any(|at| has(at, MOVED | RELIED_ON | RESERVED))
            }
            Edit::Insert { .. } => false,
            Edit::SetVersion(_) => self.version.is_some(),
            Edit::Renumber => self.renumber,
        }
    }

    /// Adds an edit whether or not it clashes.
    pub fn add(&mut self, edit: Edit) {
        self.is_changed = true;
        match edit {
            Edit::Remove(at) => self.mark(self.snapshot.extent(at), REMOVED),
            Edit::RemoveAlone(at) => self.marks[at] |= REMOVED,
            // Whether it can go depends on the whole chunk; see `discard`.
            Edit::Discard(_) => {}
            Edit::Rely(at) => self.marks[at] |= RELIED_ON,
            Edit::Reserve(at) => self.marks[at] |= RESERVED,
            Edit::ReplaceUses { of, with } => {
                self.replaced.insert(of, of);
                self.replacements.push((of, with, self.scope));
            }
            Edit::SetWord { at, word, to } => {
                self.marks[at] |= WORDS_CHANGED;
                self.words.insert((at, word), Some((to, self.scope)));
            }
            Edit::DropWords { at, words } => {
                self.marks[at] |= WORDS_CHANGED;
                self.words.extend(words.map(|word| ((at, word), None)));
            }
            Edit::Rewrite { at, to } => {
                self.marks[at] |= REWRITTEN;
                self.rewrites.insert(at, (to, self.scope));
            }
            Edit::Insert { before, new } => {
                self.arrive(before, BEFORE, Arrival::New(new, self.scope))
            }
            Edit::Move { what, before } => {
                self.mark(what.clone(), MOVED);
                self.arrive(before, BEFORE, Arrival::Moved(what));
            }
            Edit::MoveAfter { what, after } => {
                self.mark(what.clone(), MOVED);
                self.arrive(after, AFTER, Arrival::Moved(what));
            }
            Edit::SetVersion(version) => self.version = Some(version),
            Edit::Renumber => self.renumber = true,
        }
    }

    fn mark(&mut self, positions: Range<Position>, mark: u8) {
        self.marks[positions].iter_mut().for_each(|marks| *marks |= mark);
    }

    fn arrive(&mut self, at: Position, side: usize, arrival: Arrival) {
        self.marks[at] |= HAS_ARRIVALS;
        self.arrivals.entry(at).or_default()[side].push(arrival);
    }
}
