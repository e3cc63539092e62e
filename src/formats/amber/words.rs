//! Amber's words for Vulkan's values.

use ash::vk;

use crate::case::Scalar;

/// Of two words for one value, the first is the one to write.
pub struct Words<T: 'static> {
    /// Such as "a blend factor".
    pub what: &'static str,
    words: &'static [(&'static str, T)],
}

impl<T: Copy + PartialEq> Words<T> {
    pub fn value(&self, word: &str) -> Option<T> {
        self.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
    }

    pub fn word(&self, value: T) -> Option<&'static str> {
        self.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, T)> {
        self.words.iter().copied()
    }
}

macro_rules! words {
    ($($table:ident: $kind:ident, $what:literal { $($word:literal $value:ident),* })*) => {$(
        pub const $table: Words<vk::$kind> =
            Words { what: $what, words: &[$(($word, vk::$kind::$value)),*] };
    )*};
}

pub const SWITCHES: Words<bool> =
    Words { what: "'on' or 'off'", words: &[("on", true), ("off", false)] };

pub const SCALARS: Words<Scalar> = Words {
    what: "a scalar type",
    words: &[
        ("int8", Scalar::Signed { bits: 8 }),
        ("int16", Scalar::Signed { bits: 16 }),
        ("int32", Scalar::Signed { bits: 32 }),
        ("int64", Scalar::Signed { bits: 64 }),
        ("uint8", Scalar::Unsigned { bits: 8 }),
        ("uint16", Scalar::Unsigned { bits: 16 }),
        ("uint32", Scalar::Unsigned { bits: 32 }),
        ("uint64", Scalar::Unsigned { bits: 64 }),
        ("float16", Scalar::Float { bits: 16 }),
        ("float", Scalar::Float { bits: 32 }),
        ("double", Scalar::Float { bits: 64 }),
    ],
};

/// In the order of `Work::TraceRays`.
pub const BINDING_TABLES: [&str; 4] = ["RAYGEN", "MISS", "HIT", "CALL"];

// `costant_alpha` and `substract` are Amber's own spellings.
words! {
    STAGES: ShaderStageFlags, "a shader type" {
        "vertex" VERTEX, "tessellation_control" TESSELLATION_CONTROL,
        "tessellation_evaluation" TESSELLATION_EVALUATION, "geometry" GEOMETRY,
        "fragment" FRAGMENT, "compute" COMPUTE, "ray_generation" RAYGEN_KHR, "any_hit" ANY_HIT_KHR,
        "closest_hit" CLOSEST_HIT_KHR, "miss" MISS_KHR, "intersection" INTERSECTION_KHR,
        "callable" CALLABLE_KHR
    }
    DESCRIPTORS: DescriptorType, "a buffer type" {
        "uniform" UNIFORM_BUFFER, "storage" STORAGE_BUFFER,
        "uniform_dynamic" UNIFORM_BUFFER_DYNAMIC, "storage_dynamic" STORAGE_BUFFER_DYNAMIC,
        "storage_image" STORAGE_IMAGE, "sampled_image" SAMPLED_IMAGE,
        "combined_image_sampler" COMBINED_IMAGE_SAMPLER,
        "uniform_texel_buffer" UNIFORM_TEXEL_BUFFER, "storage_texel_buffer" STORAGE_TEXEL_BUFFER
    }
    DIMENSIONS: ImageViewType, "a dimension" {
        "DIM_1D" TYPE_1D, "DIM_2D" TYPE_2D, "DIM_3D" TYPE_3D
    }
    FILTERS: Filter, "a filter" { "nearest" NEAREST, "linear" LINEAR }
    ADDRESS_MODES: SamplerAddressMode, "an address mode" {
        "repeat" REPEAT, "mirrored_repeat" MIRRORED_REPEAT, "clamp_to_edge" CLAMP_TO_EDGE,
        "clamp_to_border" CLAMP_TO_BORDER, "mirror_clamp_to_edge" MIRROR_CLAMP_TO_EDGE
    }
    BORDER_COLORS: BorderColor, "a border colour" {
        "float_transparent_black" FLOAT_TRANSPARENT_BLACK,
        "int_transparent_black" INT_TRANSPARENT_BLACK, "float_opaque_black" FLOAT_OPAQUE_BLACK,
        "int_opaque_black" INT_OPAQUE_BLACK, "float_opaque_white" FLOAT_OPAQUE_WHITE,
        "int_opaque_white" INT_OPAQUE_WHITE
    }
    COMPARE_OPS: CompareOp, "a comparison" {
        "never" NEVER, "less" LESS, "equal" EQUAL, "less_or_equal" LESS_OR_EQUAL, "greater" GREATER,
        "not_equal" NOT_EQUAL, "greater_or_equal" GREATER_OR_EQUAL, "always" ALWAYS
    }
    STENCIL_OPS: StencilOp, "a stencil operation" {
        "keep" KEEP, "zero" ZERO, "replace" REPLACE, "increment_and_clamp" INCREMENT_AND_CLAMP,
        "decrement_and_clamp" DECREMENT_AND_CLAMP, "invert" INVERT,
        "increment_and_wrap" INCREMENT_AND_WRAP, "decrement_and_wrap" DECREMENT_AND_WRAP
    }
    POLYGON_MODES: PolygonMode, "a polygon mode" { "fill" FILL, "line" LINE, "point" POINT }
    INPUT_RATES: VertexInputRate, "'vertex' or 'instance'" { "vertex" VERTEX, "instance" INSTANCE }
    TOPOLOGIES: PrimitiveTopology, "a topology" {
        "POINT_LIST" POINT_LIST, "LINE_LIST" LINE_LIST, "LINE_STRIP" LINE_STRIP,
        "TRIANGLE_LIST" TRIANGLE_LIST, "TRIANGLE_STRIP" TRIANGLE_STRIP, "TRIANGLE_FAN" TRIANGLE_FAN,
        "LINE_LIST_WITH_ADJACENCY" LINE_LIST_WITH_ADJACENCY,
        "LINE_STRIP_WITH_ADJACENCY" LINE_STRIP_WITH_ADJACENCY,
        "TRIANGLE_LIST_WITH_ADJACENCY" TRIANGLE_LIST_WITH_ADJACENCY,
        "TRIANGLE_STRIP_WITH_ADJACENCY" TRIANGLE_STRIP_WITH_ADJACENCY, "PATCH_LIST" PATCH_LIST,
        "GL_POINTS" POINT_LIST, "GL_LINES" LINE_LIST, "GL_LINE_STRIP" LINE_STRIP,
        "GL_TRIANGLES" TRIANGLE_LIST, "GL_TRIANGLE_STRIP" TRIANGLE_STRIP,
        "GL_TRIANGLE_FAN" TRIANGLE_FAN, "GL_LINES_ADJACENCY" LINE_LIST_WITH_ADJACENCY,
        "GL_LINE_STRIP_ADJACENCY" LINE_STRIP_WITH_ADJACENCY,
        "GL_TRIANGLES_ADJACENCY" TRIANGLE_LIST_WITH_ADJACENCY,
        "GL_TRIANGLE_STRIP_ADJACENCY" TRIANGLE_STRIP_WITH_ADJACENCY, "GL_PATCHES" PATCH_LIST
    }
    BLEND_FACTORS: BlendFactor, "a blend factor" {
        "zero" ZERO, "one" ONE, "src_color" SRC_COLOR, "one_minus_src_color" ONE_MINUS_SRC_COLOR,
        "dst_color" DST_COLOR, "one_minus_dst_color" ONE_MINUS_DST_COLOR, "src_alpha" SRC_ALPHA,
        "one_minus_src_alpha" ONE_MINUS_SRC_ALPHA, "dst_alpha" DST_ALPHA,
        "one_minus_dst_alpha" ONE_MINUS_DST_ALPHA, "constant_color" CONSTANT_COLOR,
        "one_minus_constant_color" ONE_MINUS_CONSTANT_COLOR, "costant_alpha" CONSTANT_ALPHA,
        "constant_alpha" CONSTANT_ALPHA, "one_minus_constant_alpha" ONE_MINUS_CONSTANT_ALPHA,
        "src_alpha_saturate" SRC_ALPHA_SATURATE, "src1_color" SRC1_COLOR,
        "one_minus_src1_color" ONE_MINUS_SRC1_COLOR, "src1_alpha" SRC1_ALPHA,
        "one_minus_src1_alpha" ONE_MINUS_SRC1_ALPHA
    }
    BLEND_OPS: BlendOp, "a blend operation" {
        "add" ADD, "substract" SUBTRACT, "subtract" SUBTRACT, "reverse_substract" REVERSE_SUBTRACT,
        "reverse_subtract" REVERSE_SUBTRACT, "min" MIN, "max" MAX, "zero" ZERO_EXT, "src" SRC_EXT,
        "dst" DST_EXT, "src_over" SRC_OVER_EXT, "dst_over" DST_OVER_EXT, "src_in" SRC_IN_EXT,
        "dst_in" DST_IN_EXT, "src_out" SRC_OUT_EXT, "dst_out" DST_OUT_EXT, "src_atop" SRC_ATOP_EXT,
        "dst_atop" DST_ATOP_EXT, "xor" XOR_EXT, "multiply" MULTIPLY_EXT, "screen" SCREEN_EXT,
        "overlay" OVERLAY_EXT, "darken" DARKEN_EXT, "lighten" LIGHTEN_EXT,
        "color_dodge" COLORDODGE_EXT, "color_burn" COLORBURN_EXT, "hard_light" HARDLIGHT_EXT,
        "soft_light" SOFTLIGHT_EXT, "difference" DIFFERENCE_EXT, "exclusion" EXCLUSION_EXT,
        "invert" INVERT_EXT, "invert_rgb" INVERT_RGB_EXT, "linear_dodge" LINEARDODGE_EXT,
        "linear_burn" LINEARBURN_EXT, "vivid_light" VIVIDLIGHT_EXT, "linear_light" LINEARLIGHT_EXT,
        "pin_light" PINLIGHT_EXT, "hard_mix" HARDMIX_EXT, "hsl_hue" HSL_HUE_EXT,
        "hsl_saturation" HSL_SATURATION_EXT, "hsl_color" HSL_COLOR_EXT,
        "hsl_luminosity" HSL_LUMINOSITY_EXT, "plus" PLUS_EXT, "plus_clamped" PLUS_CLAMPED_EXT,
        "plus_clamped_alpha" PLUS_CLAMPED_ALPHA_EXT, "plus_darker" PLUS_DARKER_EXT,
        "minus" MINUS_EXT, "minus_clamped" MINUS_CLAMPED_EXT, "contrast" CONTRAST_EXT,
        "invert_ovg" INVERT_OVG_EXT, "red" RED_EXT, "green" GREEN_EXT, "blue" BLUE_EXT
    }
    SUBGROUP_OPERATIONS: SubgroupFeatureFlags, "a subgroup operation" {
        "basic" BASIC, "vote" VOTE, "arithmetic" ARITHMETIC, "ballot" BALLOT, "shuffle" SHUFFLE,
        "shuffleRelative" SHUFFLE_RELATIVE, "clustered" CLUSTERED, "quad" QUAD
    }
    SUBGROUP_STAGES: ShaderStageFlags, "a stage" {
        "vertex" VERTEX, "tessellationControl" TESSELLATION_CONTROL,
        "tessellationEvaluation" TESSELLATION_EVALUATION, "geometry" GEOMETRY, "fragment" FRAGMENT,
        "compute" COMPUTE
    }
    GEOMETRIES: GeometryTypeKHR, "TRIANGLES or AABBS" { "TRIANGLES" TRIANGLES, "AABBS" AABBS }
    GEOMETRY_FLAGS: GeometryFlagsKHR, "a geometry flag" {
        "OPAQUE" OPAQUE, "NO_DUPLICATE_ANY_HIT" NO_DUPLICATE_ANY_HIT_INVOCATION
    }
    INSTANCE_FLAGS: GeometryInstanceFlagsKHR, "an instance flag" {
        "TRIANGLE_FACING_CULL_DISABLE" TRIANGLE_FACING_CULL_DISABLE,
        "TRIANGLE_FLIP_FACING" TRIANGLE_FLIP_FACING, "FORCE_OPAQUE" FORCE_OPAQUE,
        "FORCE_NO_OPAQUE" FORCE_NO_OPAQUE,
        "FORCE_OPACITY_MICROMAP_2_STATE" FORCE_OPACITY_MICROMAP_2_STATE_EXT,
        "DISABLE_OPACITY_MICROMAPS" DISABLE_OPACITY_MICROMAPS_EXT
    }
    PIPELINE_FLAGS: PipelineCreateFlags, "a pipeline flag" { "LIBRARY" LIBRARY_KHR }
}
