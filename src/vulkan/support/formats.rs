//! The formats of vertex inputs and attachments, which a device need not support.

use std::collections::BTreeSet;

use ash::vk::{DynamicState, Format, FormatFeatureFlags as Features};

use crate::case::{Case, GraphicsState, PipelineKind};
use crate::vulkan::adapter::Adapter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    VertexInput,
    ColorAttachment,
    Blending,
    DepthStencilAttachment,
}

#[derive(Clone, Debug, Default)]
pub struct FormatUses(BTreeSet<(Format, Purpose)>);

impl FormatUses {
    pub fn of(case: &Case) -> Self {
        let mut uses = Self::default();
        for pipeline in case.pipelines.values() {
            if let PipelineKind::Graphics(state) = &pipeline.kind {
                uses.add_state(state);
            }
        }

        uses.0.retain(|&(format, _)| format != Format::UNDEFINED);
        uses
    }

    fn add_state(&mut self, state: &GraphicsState) {
        if !state.dynamic_states.contains(&DynamicState::VERTEX_INPUT_EXT) {
            let attributes = state.vertex_input.attributes.values();
            self.0.extend(attributes.map(|attribute| (attribute.format, Purpose::VertexInput)));
        }

        for color in state.target.colors.values() {
            self.0.insert((color.image.format, Purpose::ColorAttachment));
            self.0.extend(color.blend.map(|_| (color.image.format, Purpose::Blending)));
        }

        let depth_stencil = state.target.depth_stencil;
        self.0.extend(depth_stencil.map(|image| (image.format, Purpose::DepthStencilAttachment)));
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// A clause for each use that the device does not support.
    pub fn missing(&self, adapter: &Adapter) -> Vec<String> {
        let clause = |&(format, purpose): &(Format, Purpose)| {
            let properties = adapter.format_properties(format);
            let of_images = properties.optimal_tiling_features;

            let (offered, wanted, words) = match purpose {
                Purpose::VertexInput => {
                    (properties.buffer_features, Features::VERTEX_BUFFER, "vertex inputs")
                }
                Purpose::ColorAttachment => {
                    (of_images, Features::COLOR_ATTACHMENT, "colour attachments")
                }
                Purpose::Blending => (of_images, Features::COLOR_ATTACHMENT_BLEND, "blending"),
                Purpose::DepthStencilAttachment => {
                    (of_images, Features::DEPTH_STENCIL_ATTACHMENT, "depth and stencil attachments")
                }
            };
            (!offered.contains(wanted))
                .then(|| format!("the device lacks VK_FORMAT_{format:?} for {words}"))
        };
        self.0.iter().filter_map(clause).collect()
    }
}
