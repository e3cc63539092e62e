//! What the state needs that an archive recorded, and that a case has no fields for.

use ash::vk::{
    PipelineColorBlendStateCreateFlags as BlendFlags,
    PipelineDepthStencilStateCreateFlags as DepthFlags, SamplerCreateFlags,
};

use crate::case::needs::Demands;
use crate::case::{Case, Extras, Pipeline, PipelineKind, RenderPassKind};
use crate::vulkan::recorded::{RecordedNeeds, flags};

#[rustfmt::skip]
const SAMPLER_FLAGS: &[(u32, &str)] = &[
    (SamplerCreateFlags::SUBSAMPLED_EXT.as_raw(), "fragmentDensityMap"),
    (SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT.as_raw(), "nonSeamlessCubeMap"),
    (SamplerCreateFlags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT.as_raw(),
        "descriptorBufferCaptureReplay"),
];

#[rustfmt::skip]
const DEPTH_FLAGS: &[(u32, &str)] = &[
    (DepthFlags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT.as_raw(),
        "rasterizationOrderDepthAttachmentAccess"),
    (DepthFlags::RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_EXT.as_raw(),
        "rasterizationOrderStencilAttachmentAccess"),
];

const BLEND_FLAGS: &[(u32, &str)] = &[(
    BlendFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT.as_raw(),
    "rasterizationOrderColorAttachmentAccess",
)];

pub fn add(demands: &mut Demands, case: &Case) {
    let of_samplers = case.samplers.values().map(|sampler| &sampler.extras);
    let of_pipelines = case.pipelines.values().flat_map(|pipeline| extras_of(pipeline));
    for extras in of_samplers.chain(of_pipelines).filter(|extras| !extras.is_empty()) {
        add_recorded(demands, RecordedNeeds::of_extras(extras), "the recorded state");
    }

    for sampler in case.samplers.values() {
        demands.for_flags(flags(&sampler.extras), SAMPLER_FLAGS, "a sampler's flag");
    }

    for pipeline in case.pipelines.values() {
        let PipelineKind::Graphics(state) = &pipeline.kind else { continue };
        demands.for_flags(flags(&state.depth.extras), DEPTH_FLAGS, "a flag of the depth state");
        demands.for_flags(flags(&state.blend.extras), BLEND_FLAGS, "a flag of the blend state");
        if let RenderPassKind::Recorded { json, .. } = &state.target.pass {
            add_recorded(demands, RecordedNeeds::of_render_pass(json), "the render pass");
        }
    }
}

fn add_recorded(demands: &mut Demands, needs: RecordedNeeds, subject: &str) {
    needs.extensions.iter().for_each(|name| demands.extension(name, subject));
    needs.features.iter().for_each(|name| demands.feature(name, subject));
}

fn extras_of(pipeline: &Pipeline) -> Vec<&Extras> {
    let sets = pipeline.layout.iter().flat_map(|layout| layout.sets.iter().flatten());

    let mut all = vec![&pipeline.extras];
    all.extend(pipeline.stages.iter().map(|stage| &stage.extras));
    all.extend(sets.map(|set| &set.extras));
    if let PipelineKind::Graphics(state) = &pipeline.kind {
        all.extend(state.extras_of_parts());
    }
    all
}
