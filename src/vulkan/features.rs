//! Vulkan's feature structures, which all have one shape: a header, then flags.

use std::ffi::c_void;
use std::mem::offset_of;
use std::{fmt, ptr};

use ash::vk::{self, StructureType};

/// Stands in for any one feature structure. The driver touches only the flags that it has.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FeatureStruct {
    pub kind: StructureType,
    next: *mut c_void,
    flags: [vk::Bool32; 64],
}

impl FeatureStruct {
    pub fn new(kind: StructureType) -> Self {
        Self { kind, next: ptr::null_mut(), flags: [vk::FALSE; 64] }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.kind == feature.block && self.flags[feature.index] == vk::TRUE
    }
}

/// Links blocks into a `pNext` chain, and returns its head, which must be the core features.
pub fn chain(blocks: &mut [FeatureStruct]) -> *mut vk::PhysicalDeviceFeatures2<'static> {
    let link = |next, block: &mut FeatureStruct| {
        block.next = next;
        ptr::from_mut(block).cast()
    };
    blocks.iter_mut().rev().fold(ptr::null_mut(), link).cast()
}

/// One flag of one structure.
#[derive(Clone, Copy)]
pub struct Feature {
    pub block: StructureType,
    index: usize,
    field: &'static str,
}

impl Feature {
    pub const fn new(block: StructureType, offset: usize, field: &'static str) -> Self {
        Self {
            block,
            index: (offset - offset_of!(FeatureStruct, flags)) / size_of::<vk::Bool32>(),
            field,
        }
    }
}

/// As the specification spells it.
impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.field.trim_start_matches("features.").split('_');
        f.write_str(words.next().unwrap_or(""))?;
        words.try_for_each(|word| write!(f, "{}{}", word[..1].to_uppercase(), &word[1..]))
    }
}
