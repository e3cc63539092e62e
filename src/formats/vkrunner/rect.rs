//! The corners of a `draw rect`. Amber and a case start at the bottom left, and VkRunner at the top left.

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::Module;
use reducer_passes::ir::views::{OpDecorate, OpMemberDecorate};
use reducer_passes::spirv::{BuiltIn, Decoration};

use crate::case::{Author, Case, ClipRect, Stage};

/// Three floats each.
pub fn vkrunner_corners(rect: ClipRect) -> Vec<u8> {
    let [left, top, right, bottom] = edges(rect);
    let corners = [[left, top, 0.0], [right, top, 0.0], [left, bottom, 0.0], [right, bottom, 0.0]];
    corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Whether these stages could draw another picture when the corners come in the other order.
pub fn sees_corner_order(case: &Case, stages: &[Stage]) -> bool {
    stages.iter().any(|stage| {
        case.shaders.get(&stage.shader).is_some_and(|shader| match stage.kind {
            Stages::VERTEX => shader.author != Author::Passthrough,
            Stages::FRAGMENT => {
                [BuiltIn::PrimitiveId, BuiltIn::BaryCoordKHR, BuiltIn::BaryCoordNoPerspKHR]
                    .into_iter()
                    .any(|built_in| has_built_in(&shader.module, built_in))
            }
            _ => true,
        })
    })
}

pub fn has_built_in(module: &Module, built_in: BuiltIn) -> bool {
    let whole = module.every::<OpDecorate>().map(|one| (one.decoration(), one.value()));
    let members = module.every::<OpMemberDecorate>().map(|one| (one.decoration(), one.value()));
    whole.chain(members).any(|found| found == (Some(Decoration::BuiltIn), built_in as u32))
}

fn edges(rect: ClipRect) -> [f32; 4] {
    let [x, y, width, height] = rect.0.map(|number| number.0);
    [x, y, x + width, y + height]
}
