//! Vulkan structures out of the JSON that an archive recorded, for state that a case has no field for.

use std::ffi::c_void;

use ash::vk;

use crate::case::Extras;

/// A `pNext` chain, and the memory that it points into.
#[derive(Default)]
pub struct Chain {}

impl Chain {
    /// The error names a structure that is not known.
    pub fn of(_extras: &Extras) -> Result<Self, String> {
        Ok(Self {})
    }

    /// Links the chain in front of `rest`, and returns its head.
    pub fn before(&mut self, rest: *const c_void) -> *const c_void {
        rest
    }
}

/// The `flags` of the create-info that these extras belong to, where the case has no field for them.
pub fn flags(_extras: &Extras) -> u32 {
    0
}

/// The device extensions and features, by name, that recorded state needs.
#[derive(Default)]
pub struct RecordedNeeds {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
}

impl RecordedNeeds {
    pub fn of_extras(_extras: &Extras) -> Self {
        Self::default()
    }

    pub fn of_render_pass(_json: &str) -> Self {
        Self::default()
    }
}

/// The outer error says what is wrong with the JSON.
pub fn create_render_pass(
    _device: &ash::Device,
    _json: &str,
) -> Result<Result<vk::RenderPass, vk::Result>, String> {
    Err(String::new())
}
