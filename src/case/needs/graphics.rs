//! What the fixed-function state of a graphics pipeline needs.

use ash::vk::{
    BlendFactor, BlendOp, DynamicState, PolygonMode, PrimitiveTopology as Topology,
    ShaderStageFlags as Stages,
};

use super::demands::Demands;
use super::dynamic_states::add_dynamic_state;
use crate::case::{
    BlendEquation, ColorAttachment, Float, GraphicsState, Pipeline, RenderPassKind, RenderTarget,
};

pub(super) fn add_graphics(demands: &mut Demands, pipeline: &Pipeline, state: &GraphicsState) {
    state.dynamic_states.iter().for_each(|&dynamic| add_dynamic_state(demands, dynamic));

    add_topology(demands, state, state.assembly.topology);
    add_rasterization(demands, state);
    add_fragment_operations(demands, state);
    add_blending(demands, state);
    add_target(demands, pipeline, &state.target);
}

/// Vulkan ignores the pipeline's own value for a state that is dynamic.
fn is_fixed(state: &GraphicsState, part: DynamicState) -> bool {
    !state.dynamic_states.contains(&part)
}

pub(super) fn add_topology(demands: &mut Demands, state: &GraphicsState, topology: Topology) {
    let adjacent = Topology::LINE_LIST_WITH_ADJACENCY..=Topology::TRIANGLE_STRIP_WITH_ADJACENCY;
    demands.feature_if(adjacent.contains(&topology), "geometryShader", "a topology with adjacency");
    demands.feature_if(topology == Topology::PATCH_LIST, "tessellationShader", "a list of patches");

    if state.assembly.has_primitive_restart
        && is_fixed(state, DynamicState::PRIMITIVE_RESTART_ENABLE)
    {
        let feature = match topology {
            Topology::PATCH_LIST => "primitiveTopologyPatchListRestart",
            Topology::POINT_LIST
            | Topology::LINE_LIST
            | Topology::TRIANGLE_LIST
            | Topology::LINE_LIST_WITH_ADJACENCY
            | Topology::TRIANGLE_LIST_WITH_ADJACENCY => "primitiveTopologyListRestart",
            _ => return,
        };
        demands.feature(feature, "primitive restart in a list");
    }
}

fn add_rasterization(demands: &mut Demands, state: &GraphicsState) {
    let rasterization = &state.rasterization;

    demands.feature_if(state.viewport.count > 1, "multiViewport", "a second viewport");
    demands.feature_if(rasterization.clamps_depth, "depthClamp", "depth clamping");

    if is_fixed(state, DynamicState::VIEWPORT) {
        for &[.., least, greatest] in &state.viewport.viewports {
            add_depths(demands, &[least, greatest]);
        }
    }

    match rasterization.polygon_mode {
        PolygonMode::FILL => {}
        PolygonMode::FILL_RECTANGLE_NV => {
            demands.extension("VK_NV_fill_rectangle", "the polygon mode");
        }
        _ => demands.feature("fillModeNonSolid", "the polygon mode"),
    }

    let is_wide = rasterization.line_width.0 != 1.0 && is_fixed(state, DynamicState::LINE_WIDTH);
    demands.feature_if(is_wide, "wideLines", "the line width");

    let clamps_bias = rasterization.depth_bias.is_some_and(|[_, clamp, _]| clamp.0 != 0.0)
        && is_fixed(state, DynamicState::DEPTH_BIAS);
    demands.feature_if(clamps_bias, "depthBiasClamp", "a clamp on the depth bias");
}

fn add_fragment_operations(demands: &mut Demands, state: &GraphicsState) {
    let multisample = &state.multisample;
    let shades_samples = multisample.min_sample_shading.is_some();
    demands.feature_if(shades_samples, "sampleRateShading", "sample shading");
    demands.feature_if(multisample.has_alpha_to_one, "alphaToOne", "alpha to one");

    if let Some(bounds) = state.depth.bounds {
        demands.feature("depthBounds", "the depth bounds test");
        if is_fixed(state, DynamicState::DEPTH_BOUNDS) {
            add_depths(demands, &bounds);
        }
    }
}

pub(super) fn add_depths(demands: &mut Demands, depths: &[Float]) {
    if depths.iter().any(|depth| !(0.0..=1.0).contains(&depth.0)) {
        demands.extension("VK_EXT_depth_range_unrestricted", "a depth outside 0 to 1");
    }
}

fn add_blending(demands: &mut Demands, state: &GraphicsState) {
    let colors = &state.target.colors;
    demands.feature_if(state.blend.logic_op.is_some(), "logicOp", "a logical operation");

    // A location that has no attachment has a blend state all the same, which writes nothing.
    let has_gaps = colors.keys().zip(0..).any(|(&location, place)| location != place);
    let blending = |color: &ColorAttachment| (color.blend, color.write_mask);
    let first = colors.values().next().map(blending);
    let differs = colors.values().any(|color| Some(blending(color)) != first);
    demands.feature_if(has_gaps || differs, "independentBlend", "blend state that differs");

    for equation in colors.values().filter_map(|color| color.blend).flatten() {
        demands.feature_if(has_second_source(equation), "dualSrcBlend", "a blend factor");
        if equation.op > BlendOp::MAX {
            demands.extension("VK_EXT_blend_operation_advanced", "a blend operation");
        }
    }
}

fn has_second_source(equation: BlendEquation) -> bool {
    let second = BlendFactor::SRC1_COLOR..=BlendFactor::ONE_MINUS_SRC1_ALPHA;
    second.contains(&equation.source) || second.contains(&equation.destination)
}

fn add_target(demands: &mut Demands, pipeline: &Pipeline, target: &RenderTarget) {
    if target.pass == RenderPassKind::DynamicRendering {
        demands.feature("dynamicRendering", "a pipeline without a render pass");
        demands.feature_if(
            !target.inputs.is_empty(),
            "dynamicRenderingLocalRead",
            "an input attachment without a render pass",
        );
    }

    if target.view_mask == 0 {
        return;
    }
    demands.feature("multiview", "a view mask");
    for stage in &pipeline.stages {
        let feature = match stage.kind {
            Stages::GEOMETRY => "multiviewGeometryShader",
            Stages::TESSELLATION_EVALUATION => "multiviewTessellationShader",
            Stages::MESH_EXT => "multiviewMeshShader",
            _ => continue,
        };
        demands.feature(feature, "a view mask");
    }
}
