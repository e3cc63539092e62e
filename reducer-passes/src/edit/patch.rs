//! Collects edits that do not clash, and writes the module that results.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::{Edit, Template, Term, renumber};
use crate::analysis::Snapshot;
use crate::ir::{Id, ModuleBuilder, Position, Role, Version, opcodes};

const MAX_WORDS: usize = 0xffff;

// What has been done to an instruction, as bits.
const REMOVED: u8 = 1;
const REWRITTEN: u8 = 2;
const WORDS_CHANGED: u8 = 4;
const MOVED: u8 = 8;
const RELIED_ON: u8 = 16;
const RESERVED: u8 = 32;
const HAS_ARRIVALS: u8 = 64;
const CHANGED: u8 = REMOVED | REWRITTEN | WORDS_CHANGED | MOVED | RESERVED;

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
    arrivals: FxHashMap<Position, Vec<Arrival>>,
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
            Edit::Remove(at) | Edit::Discard(at) => has(*at, CHANGED & !REMOVED | RELIED_ON),
            Edit::Rewrite { at, .. } | Edit::Reserve(at) => has(*at, CHANGED | RELIED_ON),
            Edit::Rely(at) => has(*at, CHANGED),
            Edit::SetWord { at, word, .. } => is_taken(*at, *word..*word + 1),
            Edit::DropWords { at, words } => is_taken(*at, words.clone()),
            Edit::ReplaceUses { of, .. } => self.replaced.contains_key(of),
            Edit::Move { what, .. } => what.clone().any(|at| has(at, MOVED | RELIED_ON | RESERVED)),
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
            Edit::Insert { before, new } => self.arrive(before, Arrival::New(new, self.scope)),
            Edit::Move { what, before } => {
                self.mark(what.clone(), MOVED);
                self.arrive(before, Arrival::Moved(what));
            }
            Edit::SetVersion(version) => self.version = Some(version),
            Edit::Renumber => self.renumber = true,
        }
    }

    fn mark(&mut self, positions: Range<Position>, mark: u8) {
        self.marks[positions].iter_mut().for_each(|marks| *marks |= mark);
    }

    fn arrive(&mut self, before: Position, arrival: Arrival) {
        self.marks[before] |= HAS_ARRIVALS;
        self.arrivals.entry(before).or_default().push(arrival);
    }

    pub fn finish_if_changed(self) -> Option<Snapshot> {
        self.is_changed.then(|| self.finish())
    }

    pub fn finish(self) -> Snapshot {
        let mut resolver = Resolver::new(&self);
        let end_of_globals = self.snapshot.layout().end_of_globals();
        let (before, after) = (0..end_of_globals, end_of_globals..self.marks.len());
        // Terms are resolved first, since that is what adds declarations.
        let (globals, functions) =
            (self.pieces(before, &mut resolver), self.pieces(after, &mut resolver));
        let added = resolver.declarations.as_mut().map(|found| std::mem::take(&mut found.added));
        let added = added.into_iter().flatten().map(|words| Piece::New(words, None));
        let mut builder = ModuleBuilder::succeeding(self.snapshot);
        for piece in globals.into_iter().chain(added).chain(functions) {
            match piece {
                Piece::Kept(positions) => positions.for_each(|at| resolver.copy(at, &mut builder)),
                // An instruction too long to encode is lost, which the verifier notices.
                Piece::New(words, _) if words.len() > MAX_WORDS => {}
                Piece::New(words, like) => {
                    drop(builder.push(&words, like.map(|at| self.snapshot.at(at).tag)))
                }
            }
        }
        builder.header.version = self.version.unwrap_or(builder.header.version);
        if let Some(declarations) = &resolver.declarations {
            builder.header.bound = builder.header.bound.max(declarations.next_id);
        }
        let module = builder.finish();
        self.snapshot.successor(if self.renumber { renumber::densely(&module) } else { module })
    }

    /// What comes of these positions, in order.
    fn pieces(&self, positions: Range<Position>, resolver: &mut Resolver<'_>) -> Vec<Piece> {
        enum Work<'p> {
            Span { positions: Range<Position>, is_moved: bool },
            Arrivals(std::slice::Iter<'p, Arrival>),
            Own(Position),
        }
        let mut pieces = Vec::new();
        let mut stack = vec![Work::Span { positions, is_moved: false }];
        let mut arrived = vec![false; if self.arrivals.is_empty() { 0 } else { self.marks.len() }];
        while let Some(work) = stack.last_mut() {
            match work {
                Work::Span { positions, is_moved } => match positions.next() {
                    None => drop(stack.pop()),
                    Some(at) if self.marks[at] & MOVED != 0 && !*is_moved => {}
                    Some(at) if self.marks[at] & HAS_ARRIVALS == 0 => {
                        self.push_own(at, resolver, &mut pieces)
                    }
                    // The guard stops a range that was moved into itself.
                    Some(at) if std::mem::replace(&mut arrived[at], true) => {}
                    Some(at) => {
                        stack.extend([Work::Own(at), Work::Arrivals(self.arrivals[&at].iter())])
                    }
                },
                Work::Arrivals(arrivals) => match arrivals.next() {
                    None => drop(stack.pop()),
                    Some(Arrival::Moved(what)) => {
                        stack.push(Work::Span { positions: what.clone(), is_moved: true })
                    }
                    Some(Arrival::New(new, scope)) => {
                        pieces.push(Piece::New(resolver.words(new, *scope), None))
                    }
                },
                &mut Work::Own(at) => {
                    self.push_own(at, resolver, &mut pieces);
                    stack.pop();
                }
            }
        }
        pieces
    }

    fn push_own(&self, at: Position, resolver: &mut Resolver<'_>, pieces: &mut Vec<Piece>) {
        let marks = self.marks[at];
        if marks & REMOVED != 0 || at == self.snapshot.instruction_count() {
            return;
        }
        if marks & REWRITTEN != 0 {
            let (template, scope) = &self.rewrites[&at];
            pieces.push(Piece::New(resolver.words(template, *scope), Some(at)));
        } else if marks & WORDS_CHANGED != 0 {
            let instruction = self.snapshot.at(at);
            let word = |index: usize| match self.words.get(&(at, index)) {
                Some(change) => change.as_ref().map(|(term, scope)| resolver.word(term, *scope)),
                None if instruction.only_mentions(index) => Some(instruction.words[index]),
                None => Some(resolver.word(&Term::of(instruction, index), 0)),
            };
            pieces.push(Piece::New(
                (0..instruction.words.len()).filter_map(word).collect(),
                Some(at),
            ));
        } else if let Some(Piece::Kept(run)) =
            pieces.last_mut().filter(|last| matches!(last, Piece::Kept(run) if run.end == at))
        {
            run.end += 1;
        } else {
            pieces.push(Piece::Kept(at..at + 1));
        }
    }
}

enum Piece {
    Kept(Range<Position>),
    /// Words, and the instruction whose tag they take over.
    New(Vec<u32>, Option<Position>),
}

/// Turns terms into words.
struct Resolver<'a> {
    patch: &'a Patch<'a>,
    declarations: Option<Declarations>,
    fresh: FxHashMap<(Scope, u32), Id>,
    replaced: FxHashMap<Id, Id>,
}

impl<'a> Resolver<'a> {
    fn new(patch: &'a Patch<'a>) -> Self {
        let mut resolver = Self {
            patch,
            declarations: None,
            fresh: FxHashMap::default(),
            replaced: FxHashMap::default(),
        };
        let mut links: FxHashMap<Id, Id> = patch
            .replacements
            .iter()
            .map(|(of, with, scope)| (*of, resolver.word(with, *scope)))
            .collect();
        // A replacement may itself be replaced. Taking links out as they are followed ends cycles.
        for &(start, ..) in &patch.replacements {
            let mut path = vec![start];
            while let Some(next) = links.remove(&path[path.len() - 1]) {
                path.push(next);
            }
            let end = resolver.word(&Term::Id(path.pop().unwrap_or(start)), 0);
            resolver.replaced.extend(path.into_iter().map(|id| (id, end)));
        }
        resolver
    }

    fn declarations(&mut self) -> &mut Declarations {
        let Patch { snapshot, marks, .. } = self.patch;
        self.declarations.get_or_insert_with(|| {
            Declarations::new(snapshot, |at| marks[at] & (REMOVED | REWRITTEN | WORDS_CHANGED) == 0)
        })
    }

    fn word(&mut self, term: &Term, scope: Scope) -> u32 {
        match term {
            Term::Literal(word) => *word,
            Term::Id(id) => *self.replaced.get(id).unwrap_or(id),
            Term::Fresh(number) => {
                self.fresh.get(&(scope, *number)).copied().unwrap_or_else(|| {
                    let id = self.declarations().fresh_id();
                    self.fresh.insert((scope, *number), id);
                    id
                })
            }
            Term::Declared(template) => {
                let words = self.words(template, scope);
                self.declarations().find_or_add(template.op, &words[1..])
            }
        }
    }

    fn words(&mut self, template: &Template, scope: Scope) -> Vec<u32> {
        let operands = template.operands.iter().map(|term| self.word(term, scope));
        [template.op as u32].into_iter().chain(operands).collect()
    }

    fn copy(&self, at: Position, builder: &mut ModuleBuilder) {
        let instruction = self.patch.snapshot.at(at);
        let words = builder.push(instruction.words, Some(instruction.tag));
        if self.replaced.is_empty() {
            return;
        }
        for (index, id) in instruction.references() {
            if instruction.roles[index] != Role::Unknown && !instruction.only_mentions(index) {
                words[index] = *self.replaced.get(&id).unwrap_or(&id);
            }
        }
    }
}
