//! The verdicts so far, so that no candidate is tested twice.

use std::sync::Arc;

use reducer_passes::edit::renumber;
use rustc_hash::FxHashSet;

use crate::case::Case;

#[derive(Clone, Copy)]
pub struct CandidateHash {
    exact: u64,
    /// The same for modules that differ only in their ids.
    shape: u64,
}

impl CandidateHash {
    /// With `ids_matter`, for a candidate whose ids are the very thing being tested.
    pub fn of(case: &Case, ids_matter: bool) -> Self {
        let exact = case.fingerprint();
        // Inverted, so that a densely numbered module's exact hash is not taken for a shape.
        let shape = if ids_matter { exact } else { !renumbered(case).fingerprint() };
        Self { exact, shape }
    }
}

fn renumbered(case: &Case) -> Case {
    let mut renumbered = case.clone();
    for (&id, shader) in &case.shaders {
        renumbered.replace_module(id, Arc::new(renumber::densely(&shader.module)));
    }
    renumbered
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
