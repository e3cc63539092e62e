//! Turns the terms of a patch into words.

use rustc_hash::FxHashMap;

use super::collect::{EditFlags, FreshScope, Patch};
use crate::collections::{Idx, Span};
use crate::edit::declarations::DeclarationPool;
use crate::edit::term::{Template, Term};
use crate::ir::{Id, Instruction, ModuleBuilder, Role};

pub(super) struct Resolver<'a> {
    patch: &'a Patch<'a>,
    /// `None` until a term needs it, since it takes linear time to set up.
    pub pool: Option<DeclarationPool>,
    fresh: FxHashMap<(FreshScope, usize), Id>,
    replaced: FxHashMap<Id, Id>,
}

impl<'a> Resolver<'a> {
    pub fn new(patch: &'a Patch<'a>) -> Self {
        let mut resolver =
            Self { patch, pool: None, fresh: FxHashMap::default(), replaced: FxHashMap::default() };

        let mut links = FxHashMap::default();
        for (of, with, scope) in &patch.replacements {
            links.insert(*of, Id(resolver.word(with, *scope)));
        }

        // A replacement may itself be replaced. Taking links out as they are followed ends cycles.
        for &(start, ..) in &patch.replacements {
            let mut path = Vec::new();
            let mut current = start;
            while let Some(next) = links.remove(&current) {
                path.push(current);
                current = next;
            }

            let end = resolver.replacement_of(current);
            resolver.replaced.extend(path.into_iter().map(|id| (id, end)));
        }
        resolver
    }

    /// The words of a new instruction, with no word count yet.
    pub fn words(&mut self, template: &Template, scope: FreshScope) -> Vec<u32> {
        let operands = template.operands.iter().map(|term| self.word(term, scope));
        [template.op as u32].into_iter().chain(operands).collect()
    }

    /// The words of an instruction of which the patch sets or drops some.
    pub fn changed_words(&mut self, instruction: Instruction<'_>) -> Vec<u32> {
        let patch = self.patch;
        let resolve = |word| match patch.words.get(&(instruction.position, word)) {
            Some(Some((term, scope))) => Some(self.word(term, *scope)),
            Some(None) => None,
            None if instruction.only_mentions(word) => Some(instruction.word(word)),
            None => Some(self.word(&Term::of(instruction, word), FreshScope::default())),
        };

        Span::up_to(instruction.words.len())
            .iter()
            .filter_map(resolve)
            .collect()
    }

    /// Writes an instruction that changes at most in the ids that it uses.
    pub fn copy(&self, instruction: Instruction<'_>, builder: &mut ModuleBuilder) {
        let words = builder.push(instruction.words, Some(instruction.tag));
        if self.replaced.is_empty() {
            return;
        }

        for (word, id) in instruction.references() {
            if instruction.role(word) != Role::Unknown && !instruction.only_mentions(word) {
                words[word.index()] = self.replacement_of(id).0;
            }
        }
    }

    fn replacement_of(&self, id: Id) -> Id {
        self.replaced.get(&id).copied().unwrap_or(id)
    }

    fn word(&mut self, term: &Term, scope: FreshScope) -> u32 {
        match term {
            Term::Literal(word) => *word,
            Term::Id(id) => self.replacement_of(*id).0,
            Term::Fresh(number) => self.fresh_id(scope, *number).0,
            Term::Declared(template) => {
                let words = self.words(template, scope);
                self.pool().find_or_add(template.op, words).0
            }
        }
    }

    fn fresh_id(&mut self, scope: FreshScope, number: usize) -> Id {
        if let Some(&id) = self.fresh.get(&(scope, number)) {
            return id;
        }

        let id = self.pool().fresh_id();
        self.fresh.insert((scope, number), id);
        id
    }

    fn pool(&mut self) -> &mut DeclarationPool {
        let patch = self.patch;
        let stays = |position| {
            !patch
                .has(position, EditFlags::REMOVED | EditFlags::REWRITTEN | EditFlags::WORDS_CHANGED)
        };

        self.pool
            .get_or_insert_with(|| DeclarationPool::new(patch.snapshot, stays))
    }
}
