//! Vulkan's feature structures, which all have one shape: a header, then flags.

use std::ffi::c_void;
use std::ptr;

use ash::vk::{self, StructureType};

use crate::case::needs::FeaturePlace;

/// No structure has more.
const MAX_FLAGS: usize = 64;

/// Stands in for any one feature structure. The driver touches only the flags that it has.
#[repr(C)]
struct FeatureStruct {
    kind: StructureType,
    next: *mut c_void,
    flags: [vk::Bool32; MAX_FLAGS],
}

/// The core features, and then any others.
pub struct FeatureChain {
    structures: Vec<FeatureStruct>,
}

impl FeatureChain {
    pub fn new() -> Self {
        let mut chain = Self { structures: Vec::new() };
        chain.structure(StructureType::PHYSICAL_DEVICE_FEATURES_2);
        chain
    }

    /// Adds the feature's structure if it is missing, with every flag off.
    pub fn flag(&mut self, place: FeaturePlace) -> &mut vk::Bool32 {
        &mut self.flags(place.structure.kind)[place.index]
    }

    /// The same, for all the flags of a structure.
    pub fn flags(&mut self, kind: StructureType) -> &mut [vk::Bool32; MAX_FLAGS] {
        &mut self.structure(kind).flags
    }

    fn structure(&mut self, kind: StructureType) -> &mut FeatureStruct {
        let index = self.structures.iter().position(|one| one.kind == kind).unwrap_or_else(|| {
            let flags = [vk::FALSE; MAX_FLAGS];
            self.structures.push(FeatureStruct { kind, next: ptr::null_mut(), flags });
            self.structures.len() - 1
        });
        &mut self.structures[index]
    }

    /// Links the structures, and returns the first.
    pub fn head(&mut self) -> *mut vk::PhysicalDeviceFeatures2<'static> {
        let link = |next, structure: &mut FeatureStruct| {
            structure.next = next;
            ptr::from_mut(structure).cast()
        };
        self.structures.iter_mut().rev().fold(ptr::null_mut(), link).cast()
    }
}
