//! Writes the module that a patch describes.

use rustc_hash::FxHashSet;

use super::collect::{EditFlags, Insertion, Insertions, Patch};
use super::resolve::Resolver;
use crate::analysis::Snapshot;
use crate::collections::{Span, SpanIter};
use crate::edit::renumber;
use crate::ir::{ModuleBuilder, Position, Tag};

/// A stretch of the new module.
enum Piece {
    Kept(Span<Position>),
    /// An instruction that replaces another takes over its tag.
    New {
        words: Vec<u32>,
        tag: Option<Tag>,
    },
}

/// What is left to do in putting the pieces in order.
enum Task<'a> {
    Positions {
        rest: SpanIter<Position>,
        are_moved: bool,
    },
    Insertions(std::slice::Iter<'a, Insertion>),
    /// One instruction, without what is inserted around it.
    Instruction(Position),
}

impl Patch<'_> {
    pub fn finish_if_changed(self) -> Option<Snapshot> {
        self.is_changed.then(|| self.finish())
    }

    pub fn finish(self) -> Snapshot {
        let snapshot = self.snapshot;
        let global_span = snapshot.global_span();

        // Terms are resolved first, since that is what adds declarations.
        let mut resolver = Resolver::new(&self);
        let mut pieces = self.pieces(global_span, &mut resolver);
        let functions =
            self.pieces(Span::new(global_span.end, self.marks.next_index()), &mut resolver);

        let mut builder = ModuleBuilder::succeeding(snapshot);
        builder.header.version = self.version.unwrap_or(snapshot.version());
        if self.clears_generator {
            builder.header.generator = 0;
        }
        if let Some(pool) = resolver.pool.take() {
            builder.header.bound = builder.header.bound.max(pool.next_id.0);
            pieces.extend(pool.added.into_iter().map(|words| Piece::New { words, tag: None }));
        }

        for piece in pieces.into_iter().chain(functions) {
            match piece {
                Piece::Kept(span) => {
                    snapshot.range(span).for_each(|kept| resolver.copy(kept, &mut builder))
                }
                // An instruction too long to encode is lost, which the verifier notices.
                Piece::New { words, .. } if words.len() > ModuleBuilder::MAX_INSTRUCTION_WORDS => {}
                Piece::New { words, tag } => {
                    builder.push(&words, tag);
                }
            }
        }

        let module = builder.finish();
        snapshot.successor(if self.renumbers { renumber::densely(&module) } else { module })
    }

    /// What comes of these positions, in order.
    fn pieces(&self, positions: Span<Position>, resolver: &mut Resolver<'_>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut expanded = FxHashSet::default();
        let mut tasks = vec![Task::Positions { rest: positions.iter(), are_moved: false }];

        while let Some(task) = tasks.last_mut() {
            match task {
                Task::Positions { rest, are_moved } => match rest.next() {
                    None => drop(tasks.pop()),
                    Some(at) if self.has(at, EditFlags::MOVED) && !*are_moved => {}
                    Some(at) if !self.has(at, EditFlags::HAS_INSERTIONS) => {
                        self.push_instruction(at, resolver, &mut pieces)
                    }
                    // This stops a range that was moved into itself.
                    Some(at) if !expanded.insert(at) => {}
                    Some(at) => {
                        let Insertions { before, after } = &self.insertions[&at];
                        tasks.push(Task::Insertions(after.iter()));
                        tasks.push(Task::Instruction(at));
                        tasks.push(Task::Insertions(before.iter()));
                    }
                },
                Task::Insertions(rest) => match rest.next() {
                    None => drop(tasks.pop()),
                    Some(Insertion::Moved(span)) => {
                        tasks.push(Task::Positions { rest: span.iter(), are_moved: true })
                    }
                    Some(Insertion::New(template, scope)) => {
                        let words = resolver.words(template, *scope);
                        pieces.push(Piece::New { words, tag: None });
                    }
                },
                Task::Instruction(at) => {
                    self.push_instruction(*at, resolver, &mut pieces);
                    tasks.pop();
                }
            }
        }
        pieces
    }

    fn push_instruction(&self, at: Position, resolver: &mut Resolver<'_>, pieces: &mut Vec<Piece>) {
        if self.is_removed(at) || at == self.snapshot.positions().end {
            return;
        }

        let words = if self.has(at, EditFlags::REWRITTEN) {
            let (template, scope) = &self.rewrites[&at];
            resolver.words(template, *scope)
        } else if self.has(at, EditFlags::WORDS_CHANGED) {
            resolver.changed_words(self.snapshot.at(at))
        } else {
            match pieces.last_mut() {
                Some(Piece::Kept(run)) if run.end == at => run.end = at + 1,
                _ => pieces.push(Piece::Kept(Span::single(at))),
            }
            return;
        };

        pieces.push(Piece::New { words, tag: Some(self.snapshot.at(at).tag) });
    }
}
