//! What every kind of pipeline is made of.

use std::ffi::c_void;

use ash::vk;

pub struct Ingredients<'a> {
    pub flags: vk::PipelineCreateFlags,
    pub stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    pub layout: vk::PipelineLayout,
    pub libraries: &'a [vk::Pipeline],
    /// Null unless the flags have `DERIVATIVE`.
    pub base: vk::Pipeline,
    /// The `pNext` chain that an archive recorded.
    pub extras: *const c_void,
}
