//! What a run of modules prints: the words that changed, and a digest of each picture.

use std::sync::Arc;

use super::resources::Resources;
use crate::case::outputs::{Level, readable_attachments, storage};
use crate::case::usage::Usage;
use crate::case::{BufferId, Case, Pipeline};
use crate::digest::Digest;

/// The buffers that a pipeline's shaders may write, by their names in the output, as they were.
pub struct Before(Vec<(String, BufferId, Arc<Vec<u8>>)>);

impl Before {
    pub fn running(case: &Case, pipeline: &Pipeline, resources: &Resources<'_>) -> Self {
        let named = storage(case, pipeline).into_iter();
        Self(named.map(|(name, id)| (name, id, resources.snapshot(id))).collect())
    }

    /// `name[index]=value` for each word that has changed since.
    pub fn changes(&self, resources: &Resources<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, id, before) in &self.0 {
            let words = before.chunks(4).zip(resources.contents(*id).bytes.chunks(4));
            for (index, (_, new)) in words.enumerate().filter(|(_, (old, new))| old != new) {
                let value = new.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
                lines.push(format!("{name}[{index}]={value}"));
            }
        }
        lines
    }
}

/// A line for each attachment, with a digest of its texels.
pub fn digests(pipeline: &Pipeline, usage: &Usage, resources: &Resources<'_>) -> Vec<String> {
    let line = |(name, (id, _)): (String, Level)| {
        let digest = Digest::of(resources.contents(id).bytes).to_string();
        format!("{name}={}", &digest[..16])
    };

    readable_attachments(pipeline, usage).into_values().map(line).collect()
}
