//! What a module asks of a device.

mod block_layout;
mod instructions;
mod offsets;
mod variables;

use std::collections::BTreeMap;

use rspirv::spirv::{Capability, Op};

use super::declarations::Declarations;
use super::interface::EntryPoint;
use super::specialization::Specialization;
use crate::ir::views::{OpCapability, OpEntryPoint};
use crate::ir::{Instruction, Module, Version};

/// A driver is handed the whole module, so most of this counts whether the entry point uses it or not.
#[derive(Clone, Debug)]
pub struct DeviceNeeds {
    pub version: Version,
    /// A capability that is newer than the grammar is its number.
    pub capabilities: Vec<Result<Capability, u32>>,
    pub extensions: Vec<String>,
    /// Vulkan's features that no capability stands for, each with what needs it.
    pub features: BTreeMap<String, &'static str>,
    pub uses_device_scope: bool,
    pub has_subgroup_operations: bool,
    pub has_quad_operations: bool,
    /// The entry point has a storage buffer or image that is not `NonWritable`.
    pub may_write_resources: bool,
    /// The least and the greatest constant offset of a sample or a fetch.
    pub texel_offsets: [i32; 2],
    pub gather_offsets: [i32; 2],
}

impl DeviceNeeds {
    pub fn of(module: &Module, entry: &EntryPoint, values: &Specialization) -> Self {
        let known_or_number =
            |declared: OpCapability<'_>| declared.capability().ok_or(declared.number());
        let mut needs = Self {
            version: module.version(),
            capabilities: module.every().map(known_or_number).collect(),
            extensions: module.all(Op::Extension).map(Instruction::text_lossy).collect(),
            features: BTreeMap::new(),
            uses_device_scope: false,
            has_subgroup_operations: false,
            has_quad_operations: false,
            may_write_resources: false,
            texel_offsets: [0; 2],
            gather_offsets: [0; 2],
        };

        let declarations = &Declarations::of(module, values);
        for instruction in module.instructions() {
            instructions::note(&mut needs, declarations, instruction);
        }
        variables::note_narrow_storage(&mut needs, declarations);
        block_layout::note(&mut needs, declarations);

        let is_wanted = |declared: &OpEntryPoint<'_>| {
            declared.execution_model() == entry.stage && declared.text() == entry.name
        };
        if let Some(declared) = module.every().find(is_wanted) {
            variables::note_resources(&mut needs, declarations, declared);
        }
        needs
    }

    fn need(&mut self, feature: &str, subject: &'static str) {
        if !self.features.contains_key(feature) {
            self.features.insert(feature.into(), subject);
        }
    }
}
