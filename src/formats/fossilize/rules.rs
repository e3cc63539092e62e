//! What Fossilize takes from a pipeline's create-info, and what it ignores.

use ash::vk::{self, ShaderStageFlags as Stages};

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
