//! The capabilities and extensions that a module declares.

use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashSet;

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpCapability;
use crate::ir::{Instruction, OperandKind, enumerant_needs};

impl Snapshot {
    /// The numbers of the declared capabilities, and of all that they imply.
    pub fn capabilities(&self) -> &FxHashSet<u32> {
        self.cached(CacheKey::Capabilities, |snapshot| {
            implied_capabilities(snapshot.every().map(OpCapability::number))
        })
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities().contains(&(capability as u32))
    }

    pub fn extensions(&self) -> impl Iterator<Item = String> {
        self.all(Op::Extension).map(Instruction::text_lossy)
    }
}

/// These capabilities and all that they declare implicitly.
pub fn implied_capabilities(declared: impl Iterator<Item = u32>) -> FxHashSet<u32> {
    let mut all = FxHashSet::default();
    let mut pending: Vec<u32> = declared.collect();

    while let Some(capability) = pending.pop() {
        if !all.insert(capability) {
            continue;
        }
        for needs in enumerant_needs(OperandKind::Capability, capability).flatten() {
            pending.extend(needs.capabilities.iter().map(|&implied| implied as u32));
        }
    }
    all
}
