//! What Fossilize takes from a create-info, and what it ignores.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};
use serde_json::Value;

use super::fields::{as_uint, find_structure};

/// The fields of a ray-tracing group, and the stages that each may name.
pub const GROUP_SHADERS: [(&str, Stages); 4] = [
    (
        "generalShader",
        Stages::from_raw(
            Stages::RAYGEN_KHR.as_raw() | Stages::MISS_KHR.as_raw() | Stages::CALLABLE_KHR.as_raw(),
        ),
    ),
    ("closestHitShader", Stages::CLOSEST_HIT_KHR),
    ("anyHitShader", Stages::ANY_HIT_KHR),
    ("intersectionShader", Stages::INTERSECTION_KHR),
];

pub const TESSELLATION: Stages = Stages::from_raw(
    Stages::TESSELLATION_CONTROL.as_raw() | Stages::TESSELLATION_EVALUATION.as_raw(),
);

/// Without the flags that only ask for statistics or forbid compiling.
pub fn meaningful_flags(flags: u64) -> u64 {
    use vk::PipelineCreateFlags2KHR as Flags;
    const CAPTURE_DATA: u64 = 1 << 31;
    let ignored = Flags::CAPTURE_INTERNAL_REPRESENTATIONS
        | Flags::CAPTURE_STATISTICS
        | Flags::EARLY_RETURN_ON_FAILURE
        | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    flags & !(ignored.as_raw() | CAPTURE_DATA)
}

/// The parts of a graphics pipeline that Fossilize looks at: all, unless it is a library.
pub fn hashed_parts(info: &Value) -> Parts {
    let flags = vk::PipelineCreateFlags::from_raw(as_uint(&info["flags"]).unwrap_or(0));
    let stated = find_structure(info, vk::StructureType::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    let stated = stated.filter(|_| flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR));
    Parts::from_raw(stated.and_then(|parts| as_uint(&parts["flags"])).unwrap_or(u32::MAX))
}

/// Only `vkCreateRenderPass2` has a view mask in each subpass.
pub fn is_render_pass_2(info: &Value) -> bool {
    info["subpasses"][0].get("viewMask").is_some()
}
