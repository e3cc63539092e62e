//! Takes out of an archive's pipeline what only an archive can hold.

use std::mem::take;

use ash::vk::{self, DescriptorType};
use reducer_passes::reflect::Unsupported;

use crate::case::{Extras, GraphicsState, Pipeline, PipelineKind, PipelineLayout, RenderPassKind};

/// Returns what was taken out, in words. The layout stays, for the kinds of its bindings.
pub fn strip(pipeline: &mut Pipeline) -> Result<Vec<String>, Unsupported> {
    let is_library = pipeline.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR);
    if is_library || !pipeline.libraries.is_empty() {
        let name = &pipeline.name;
        return Err(Unsupported(format!(
            "pipeline {name} is or links a library, and can only be built"
        )));
    }

    let mut left_out = Vec::from_iter(pipeline.layout.iter().flat_map(layout_details));
    if !pipeline.flags.is_empty() {
        left_out.push(format!("the flags {:?}", take(&mut pipeline.flags)));
    }

    let mut extras = vec![&mut pipeline.extras];
    extras.extend(pipeline.stages.iter_mut().map(|stage| &mut stage.extras));
    let dynamic_states = match &mut pipeline.kind {
        PipelineKind::Compute => Default::default(),
        PipelineKind::RayTracing(state) => take(&mut state.dynamic_states),
        PipelineKind::Graphics(state) => {
            if matches!(state.target.pass, RenderPassKind::Recorded { .. }) {
                left_out.push("the render pass, but for the attachments of one subpass".into());
                state.target.pass = RenderPassKind::OneSubpass;
            }

            let dynamic_states = take(&mut state.dynamic_states);
            extras.extend(extras_of(state));
            dynamic_states
        }
    };

    left_out.extend(dynamic_states.iter().map(|state| format!("the dynamic state {state:?}")));
    left_out.extend(extras.into_iter().flat_map(|extras| take(extras).into_keys()));
    Ok(left_out)
}

fn extras_of(state: &mut GraphicsState) -> [&mut Extras; 7] {
    [
        &mut state.vertex_input.extras,
        &mut state.assembly.extras,
        &mut state.viewport.extras,
        &mut state.rasterization.extras,
        &mut state.multisample.extras,
        &mut state.depth.extras,
        &mut state.blend.extras,
    ]
}

fn layout_details(layout: &PipelineLayout) -> Vec<String> {
    let bindings = || layout.sets.iter().flatten().flat_map(|set| set.bindings.values());
    let has_kind = |kind| bindings().any(|binding| binding.kind == kind);

    let details = [
        (bindings().next().is_some(), "the layout, but for the bindings that the stages use"),
        (bindings().any(|binding| !binding.immutable_samplers.is_empty()), "immutable samplers"),
        (has_kind(DescriptorType::INLINE_UNIFORM_BLOCK), "inline uniform blocks"),
        (has_kind(DescriptorType::MUTABLE_EXT), "mutable descriptors"),
    ];
    details.into_iter().filter(|&(is_there, _)| is_there).map(|(_, words)| words.into()).collect()
}
