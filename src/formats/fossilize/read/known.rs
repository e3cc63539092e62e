//! The objects that have been read, by their hashes.

use rustc_hash::FxHashMap;

use super::super::container::Key;
use super::target::RenderPass;
use crate::case::{PipelineId, PipelineLayout, SamplerId, SetLayout, ShaderId};

#[derive(Default)]
pub struct Known {
    pub shaders: ByHash<ShaderId>,
    pub samplers: ByHash<SamplerId>,
    pub set_layouts: ByHash<SetLayout>,
    pub layouts: ByHash<PipelineLayout>,
    pub render_passes: ByHash<RenderPass>,
    pub pipelines: FxHashMap<Key, PipelineId>,
}

#[derive(Default)]
pub struct ByHash<T>(FxHashMap<u64, T>);

impl<T> ByHash<T> {
    pub fn add(&mut self, hash: u64, object: T) {
        self.0.insert(hash, object);
    }

    pub fn get(&self, hash: u64) -> Result<&T, String> {
        self.0.get(&hash).ok_or_else(|| format!("{hash:016x} is not in the archive"))
    }

    /// `None` for the null handle.
    pub fn resolve(&self, handle: Option<u64>) -> Result<Option<&T>, String> {
        handle.map(|hash| self.get(hash)).transpose()
    }
}
