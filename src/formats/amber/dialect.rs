//! What Amber takes for granted, which the reader and the writer must agree on.

use ash::vk;

use crate::case::{BlendEquation, ClipRect, Float, Sampler, StencilFace};

/// Opens a comment that says what AmberScript has no words for. Amber skips it, and we read on.
pub const NOTE: &str = "# spv-reduce:";

/// Amber attaches the buffer of this name to every pipeline that has no colour attachment.
pub const DEFAULT_FRAMEBUFFER: &str = "framebuffer";
pub const DEFAULT_COLOR_FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;

/// The one setting of `SET ENGINE_DATA`, and its key among a case's extras.
pub const FENCE_TIMEOUT: &str = "fence_timeout_ms";

pub const DEFAULT_BLEND: BlendEquation = BlendEquation {
    source: vk::BlendFactor::ONE,
    destination: vk::BlendFactor::ZERO,
    op: vk::BlendOp::ADD,
};

pub const DEFAULT_STENCIL: StencilFace = StencilFace {
    fail: vk::StencilOp::KEEP,
    pass: vk::StencilOp::KEEP,
    depth_fail: vk::StencilOp::KEEP,
    compare: vk::CompareOp::ALWAYS,
    compare_mask: u32::MAX,
    write_mask: u32::MAX,
    reference: 0,
};

pub fn default_sampler() -> Sampler {
    Sampler { lod_range: [Float(0.0), Float(1.0)], ..Sampler::default() }
}

pub fn identity_transform() -> [Float; 12] {
    std::array::from_fn(|index| Float(if index % 5 == 0 { 1.0 } else { 0.0 }))
}

/// What a pipeline's next `CLEAR` writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClearValues {
    pub color: [Float; 4],
    pub depth: Float,
    pub stencil: u32,
}

impl Default for ClearValues {
    fn default() -> Self {
        Self { color: [Float(0.0); 4], depth: Float(1.0), stencil: 0 }
    }
}

/// A script gives every channel of a colour from 0 to 255.
pub fn channel(level: u8) -> f32 {
    f32::from(level) / 255.0
}

/// From x, y, width and height in pixels, with the rounding that Amber has.
pub fn clip_rect(pixels: [f32; 4], framebuffer: [u32; 2]) -> ClipRect {
    ClipRect(std::array::from_fn(|index| {
        let length = pixels[index] / framebuffer[index % 2] as f32 * 2.0;
        Float(if index < 2 { length - 1.0 } else { length })
    }))
}

pub fn is_image(kind: vk::DescriptorType) -> bool {
    use vk::DescriptorType as Type;

    matches!(kind, Type::STORAGE_IMAGE | Type::SAMPLED_IMAGE | Type::COMBINED_IMAGE_SAMPLER)
}

pub fn is_texel_buffer(kind: vk::DescriptorType) -> bool {
    use vk::DescriptorType as Type;

    matches!(kind, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER)
}

pub fn is_dynamic(kind: vk::DescriptorType) -> bool {
    use vk::DescriptorType as Type;

    matches!(kind, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
}

/// The whole pixels from which [`clip_rect`] makes exactly this, if there are any.
pub fn pixel_rect(rect: ClipRect, framebuffer: [u32; 2]) -> Option<[i32; 4]> {
    let pixels: [i32; 4] = std::array::from_fn(|index| {
        let length = f64::from(rect.0[index].0) + if index < 2 { 1.0 } else { 0.0 };
        (length / 2.0 * f64::from(framebuffer[index % 2])).round() as i32
    });
    (clip_rect(pixels.map(|count| count as f32), framebuffer) == rect).then_some(pixels)
}

/// The level from which [`channel`] makes exactly this, if there is one.
pub fn level_of(value: f32) -> Option<u8> {
    let level = (value * 255.0).round() as u8;
    (channel(level) == value).then_some(level)
}
