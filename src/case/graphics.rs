//! The fixed-function state of a graphics pipeline. Each default is what an Amber script gets.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;

use super::value::{BufferId, Extras, Float};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct GraphicsState {
    pub vertex_input: VertexInput,
    pub assembly: InputAssembly,
    pub viewport: ViewportState,
    pub rasterization: Rasterization,
    pub multisample: Multisample,
    pub depth: DepthState,
    /// Front and back; `None` with the test off.
    pub stencil: Option<[StencilFace; 2]>,
    pub blend: BlendState,
    pub target: RenderTarget,
    pub dynamic_states: BTreeSet<vk::DynamicState>,
}

impl GraphicsState {
    pub fn extras_of_parts(&self) -> [&Extras; 7] {
        [
            &self.vertex_input.extras,
            &self.assembly.extras,
            &self.viewport.extras,
            &self.rasterization.extras,
            &self.multisample.extras,
            &self.depth.extras,
            &self.blend.extras,
        ]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexInput {
    /// By location.
    pub attributes: BTreeMap<u32, VertexAttribute>,
    pub bindings: BTreeMap<u32, VertexBinding>,
    pub index_buffer: Option<BufferId>,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    pub binding: u32,
    pub format: vk::Format,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexBinding {
    pub stride: u32,
    pub rate: vk::VertexInputRate,
    /// An archive has none.
    pub buffer: Option<BufferId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InputAssembly {
    /// For a pipeline that is only built. A draw brings its own.
    pub topology: vk::PrimitiveTopology,
    pub has_primitive_restart: bool,
    pub patch_control_points: u32,
    /// These belong to the tessellation state: nothing extends the input assembly state.
    pub extras: Extras,
}

impl Default for InputAssembly {
    fn default() -> Self {
        Self {
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            has_primitive_restart: false,
            patch_control_points: 3,
            extras: Extras::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ViewportState {
    /// Of viewports and of scissors. Vulkan is told 0 for the one whose count is dynamic.
    pub count: u32,
    /// x, y, width, height, and the least and greatest depth. Those that are missing cover the target.
    pub viewports: Vec<[Float; 6]>,
    /// x, y, width and height.
    pub scissors: Vec<[i64; 4]>,
    pub extras: Extras,
}

impl Default for ViewportState {
    fn default() -> Self {
        Self { count: 1, viewports: Vec::new(), scissors: Vec::new(), extras: Extras::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rasterization {
    pub discards: bool,
    pub clamps_depth: bool,
    pub polygon_mode: vk::PolygonMode,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    /// The constant factor, the clamp and the slope factor.
    pub depth_bias: Option<[Float; 3]>,
    pub line_width: Float,
    pub extras: Extras,
}

impl Default for Rasterization {
    fn default() -> Self {
        Self {
            discards: false,
            clamps_depth: false,
            polygon_mode: vk::PolygonMode::FILL,
            cull_mode: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            depth_bias: None,
            line_width: Float(1.0),
            extras: Extras::new(),
        }
    }
}

/// The number of samples belongs to the [`RenderTarget`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Multisample {
    pub min_sample_shading: Option<Float>,
    pub sample_mask: Vec<u32>,
    pub has_alpha_to_coverage: bool,
    pub has_alpha_to_one: bool,
    pub extras: Extras,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DepthState {
    /// `None` with the test off.
    pub test: Option<vk::CompareOp>,
    pub writes: bool,
    pub bounds: Option<[Float; 2]>,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StencilFace {
    pub fail: vk::StencilOp,
    pub pass: vk::StencilOp,
    pub depth_fail: vk::StencilOp,
    pub compare: vk::CompareOp,
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlendState {
    pub logic_op: Option<vk::LogicOp>,
    pub constants: [Float; 4],
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    pub source: vk::BlendFactor,
    pub destination: vk::BlendFactor,
    pub op: vk::BlendOp,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RenderTarget {
    pub size: [u32; 2],
    pub samples: vk::SampleCountFlags,
    /// By location. In an archive, a slot with no image has the format `UNDEFINED`.
    pub colors: BTreeMap<u32, ColorAttachment>,
    pub depth_stencil: Option<Attachment>,
    /// With dynamic rendering, the aspect of `depth_stencil` that is given no format, if any.
    pub unused_aspect: vk::ImageAspectFlags,
    /// By `InputAttachmentIndex`.
    pub inputs: BTreeMap<u32, Attachment>,
    pub view_mask: u32,
    pub pass: RenderPassKind,
}

impl Default for RenderTarget {
    fn default() -> Self {
        Self {
            size: [250, 250],
            samples: vk::SampleCountFlags::TYPE_1,
            colors: BTreeMap::new(),
            depth_stencil: None,
            unused_aspect: vk::ImageAspectFlags::empty(),
            inputs: BTreeMap::new(),
            view_mask: 0,
            pass: RenderPassKind::OneSubpass,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RenderPassKind {
    /// A render pass with just these attachments.
    OneSubpass,
    DynamicRendering,
    /// An archive's own render pass, as JSON. The target's attachments only mirror that subpass, so
    /// none of them may change while it is in use.
    Recorded {
        json: std::sync::Arc<str>,
        subpass: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachment {
    pub format: vk::Format,
    /// An archive has none.
    pub buffer: Option<BufferId>,
    pub mip_level: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorAttachment {
    pub image: Attachment,
    pub resolve: Option<Attachment>,
    /// For colour and for alpha; `None` with blending off.
    pub blend: Option<[BlendEquation; 2]>,
    pub write_mask: vk::ColorComponentFlags,
}
