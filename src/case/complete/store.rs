//! Adds buffers and samplers to a case, within a limit.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;
use reducer_passes::reflect::Unsupported;

use crate::case::{
    Buffer, BufferId, Case, DataType, Element, Float, Packing, Sampler, SamplerId, Scalar,
};

/// For each pipeline.
const LARGEST_TOTAL: u64 = 256 << 20;

/// What a buffer counts as at least, which limits their number too.
const PAGE: u64 = 4096;

pub const WORDS: Element = Element::Data(DataType {
    scalar: Scalar::Unsigned { bits: 32 },
    rows: 1,
    columns: 1,
    packing: Packing::Std430,
    is_array: false,
});

/// The resources of one pipeline.
pub struct Store<'a> {
    pub case: &'a mut Case,
    /// Its shaders will run. Otherwise buffers are as small as they may be, and hold zeros.
    pub is_run: bool,
    names: BTreeSet<String>,
    total: u64,
}

impl<'a> Store<'a> {
    pub fn new(case: &'a mut Case, is_run: bool) -> Self {
        let names = case.buffers.values().map(|buffer| buffer.name.clone()).collect();
        Self { case, is_run, names, total: 0 }
    }

    /// To be asked before contents of this size are made.
    pub fn reserve(&mut self, bytes: u64) -> Result<usize, Unsupported> {
        self.total = self.total.saturating_add(if self.is_run { bytes } else { bytes.max(PAGE) });
        if self.total > LARGEST_TOTAL {
            let limit = LARGEST_TOTAL >> 20;
            let purpose = if self.is_run { "--run" } else { "a script" };
            return Err(Unsupported(format!(
                "its buffers take more than the {limit} MiB of {purpose}"
            )));
        }
        Ok(bytes as usize)
    }

    pub fn add(&mut self, mut buffer: Buffer) -> BufferId {
        if !self.names.insert(buffer.name.clone()) {
            buffer.name = format!("{}_buffer{}", buffer.name, self.case.next_buffer_id().0);
        }
        self.case.add_buffer(buffer)
    }

    /// It takes the nearest texel, which every format allows.
    pub fn add_sampler(&mut self, compares_depth: bool) -> SamplerId {
        let id = SamplerId(self.case.samplers.len() as u32);
        let sampler = Sampler {
            name: format!("sampler_{}", id.0),
            lod_range: [Float(0.0), Float(1.0)],
            compare: compares_depth.then_some(vk::CompareOp::LESS_OR_EQUAL),
            ..Sampler::default()
        };

        self.case.samplers.insert(id, Arc::new(sampler));
        id
    }
}
