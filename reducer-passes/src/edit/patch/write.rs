//! Writes the module that a patch describes.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    AFTER, Arrival, BEFORE, HAS_ARRIVALS, MOVED, Patch, REMOVED, REWRITTEN, Scope, WORDS_CHANGED,
};
use crate::analysis::Snapshot;
use crate::edit::declarations::Declarations;
use crate::edit::{Template, Term, renumber};
use crate::ir::{Id, ModuleBuilder, Position, Role};

const MAX_WORDS: usize = 0xffff;

impl Patch<'_> {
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
                    builder.push(&words, like.map(|at| self.snapshot.at(at).tag));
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
                        let side = |side: usize| Work::Arrivals(self.arrivals[&at][side].iter());
                        stack.extend([side(AFTER), Work::Own(at), side(BEFORE)])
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
