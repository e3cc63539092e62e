//! What each dynamic state needs.

use ash::vk::DynamicState as State;

use super::demands::Demands;
use crate::case::DeviceRequirement::{ApiVersion, Feature};

pub(super) fn add_dynamic_state(demands: &mut Demands, state: State) {
    let subject = format!("the dynamic state {state:?}");

    if let Some(feature) = core_in_1_3(state) {
        demands.any_of(vec![ApiVersion { minor: 3 }, Feature(feature.into())], &subject);
    } else if let Some(stem) = third_extension_stem(state) {
        demands.feature(&format!("extendedDynamicState3{stem}"), &subject);
    }

    if let Some(name) = needed_for_its_subject(state) {
        demands.named(name, &subject);
    }
}

/// The feature that older devices need.
fn core_in_1_3(state: State) -> Option<&'static str> {
    match state {
        _ if (State::CULL_MODE..=State::STENCIL_OP).contains(&state) => {
            Some("extendedDynamicState")
        }
        State::RASTERIZER_DISCARD_ENABLE
        | State::DEPTH_BIAS_ENABLE
        | State::PRIMITIVE_RESTART_ENABLE => Some("extendedDynamicState2"),
        _ => None,
    }
}

/// The features of `VK_EXT_extended_dynamic_state3` are named after their states.
fn third_extension_stem(state: State) -> Option<String> {
    let all = State::TESSELLATION_DOMAIN_ORIGIN_EXT..=State::COVERAGE_REDUCTION_MODE_NV;
    if !all.contains(&state) {
        return None;
    }

    let name = format!("{state:?}");
    let (words, _author) = name.rsplit_once('_')?;
    Some(
        words
            .split('_')
            .map(|word| format!("{}{}", &word[..1], word[1..].to_lowercase()))
            .collect(),
    )
}

fn needed_for_its_subject(state: State) -> Option<&'static str> {
    Some(match state {
        State::PATCH_CONTROL_POINTS_EXT => "extendedDynamicState2PatchControlPoints",
        State::LOGIC_OP_EXT => "extendedDynamicState2LogicOp",
        State::VERTEX_INPUT_EXT => "vertexInputDynamicState",
        State::COLOR_WRITE_ENABLE_EXT => "colorWriteEnable",
        State::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT => "attachmentFeedbackLoopDynamicState",
        State::FRAGMENT_SHADING_RATE_KHR => "pipelineFragmentShadingRate",
        State::LINE_STIPPLE_KHR => "VK_EXT_line_rasterization",
        State::SAMPLE_LOCATIONS_EXT => "VK_EXT_sample_locations",
        State::DISCARD_RECTANGLE_EXT
        | State::DISCARD_RECTANGLE_ENABLE_EXT
        | State::DISCARD_RECTANGLE_MODE_EXT => "VK_EXT_discard_rectangles",
        State::VIEWPORT_W_SCALING_NV => "VK_NV_clip_space_w_scaling",
        State::VIEWPORT_SHADING_RATE_PALETTE_NV | State::VIEWPORT_COARSE_SAMPLE_ORDER_NV => {
            "shadingRateImage"
        }
        State::EXCLUSIVE_SCISSOR_NV | State::EXCLUSIVE_SCISSOR_ENABLE_NV => "exclusiveScissor",
        DEPTH_CLAMP_RANGE => "depthClampControl",
        _ => return None,
    })
}

/// Newer than ash.
const DEPTH_CLAMP_RANGE: State = State::from_raw(1_000_582_000);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::needs::FeaturePlace;

    #[test]
    fn each_state_of_the_third_extension_names_a_feature() {
        let first = State::TESSELLATION_DOMAIN_ORIGIN_EXT.as_raw();

        for raw in first..=State::COVERAGE_REDUCTION_MODE_NV.as_raw() {
            let stem = third_extension_stem(State::from_raw(raw)).unwrap();
            let feature = format!("extendedDynamicState3{stem}");
            assert!(FeaturePlace::of(&feature, 2, |_| true).is_some(), "{feature}");
        }
    }
}
