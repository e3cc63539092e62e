//! The verdicts so far, so that no candidate is tested twice.

use std::hash::{DefaultHasher, Hash, Hasher};

use reducer_passes::edit::renumber;
use reducer_passes::ir::Module;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub struct CandidateHash {
    exact: u64,
    /// The same for modules that differ only in their ids.
    shape: u64,
}

impl CandidateHash {
    /// With `ids_matter`, for a candidate whose ids are the very thing being tested.
    pub fn of(module: &Module, ids_matter: bool) -> Self {
        let exact = hash(module);
        // Inverted, so that a densely numbered module's exact hash is not taken for a shape.
        let shape = if ids_matter { exact } else { !hash(&renumber::densely(module)) };
        Self { exact, shape }
    }
}

fn hash(module: &Module) -> u64 {
    let mut hasher = DefaultHasher::new();
    (module.version().0, module.header().bound, module.words()).hash(&mut hasher);
    hasher.finish()
}

/// A module that differs only in its ids is assumed to be just as boring, but never just as interesting.
#[derive(Clone, Default)]
pub struct VerdictCache {
    boring: FxHashSet<u64>,
    interesting: FxHashSet<u64>,
}

impl VerdictCache {
    pub fn is_interesting(&self, key: CandidateHash) -> Option<bool> {
        if self.interesting.contains(&key.exact) {
            Some(true)
        } else if self.boring.contains(&key.exact) || self.boring.contains(&key.shape) {
            Some(false)
        } else {
            None
        }
    }

    pub fn insert(&mut self, key: CandidateHash, is_interesting: bool) {
        if is_interesting {
            self.interesting.insert(key.exact);
        } else {
            self.boring.extend([key.exact, key.shape]);
        }
    }

    pub fn forget_interesting(&mut self) {
        self.interesting.clear();
    }
}
