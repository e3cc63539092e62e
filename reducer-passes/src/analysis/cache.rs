//! Holds the result of each analysis of one module, without having to know their types.

use std::any::Any;
use std::sync::OnceLock;

/// An analysis whose result is kept. Each has one key, which no other may use.
#[derive(Clone, Copy, Debug)]
pub(super) enum CacheKey {
    Calls,
    Capabilities,
    Cfg,
    Constructs,
    Dominators,
    EndlessLoops,
    Escapes,
    FunctionEffects,
    Hazards,
    HazardGraph,
    Liveness,
    LoopExits,
    Loops,
    PointerRoots,
    PostDominators,
    Requirements,
    ScalarEvolution,
    Schedule,
    TrackedVariables,
    TypeProperties,
    Uses,
    /// This stays last.
    Writers,
}

const KEY_COUNT: usize = CacheKey::Writers as usize + 1;

#[derive(Default)]
pub(super) struct Cache([OnceLock<Box<dyn Any + Send + Sync>>; KEY_COUNT]);

impl Cache {
    #[inline]
    pub fn get_or_compute<T: Any + Send + Sync>(
        &self,
        key: CacheKey,
        compute: impl FnOnce() -> T,
    ) -> &T {
        let result = self.0[key as usize].get_or_init(|| Box::new(compute()));
        result.downcast_ref().expect("each analysis has a cache key of its own")
    }
}
