//! Fixed-function state as the properties of a `[test]` section.

use ash::vk;

use super::numbers::floats;
use crate::case::data::format_name;
use crate::case::{Attachment, Case, Extras, Float, GraphicsState, RenderPassKind};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::properties::{Kind, PATCH_SIZE, Properties};

/// Refuses what no property can say.
pub fn check_graphics(case: &Case, state: &GraphicsState) -> Result<(), String> {
    let GraphicsState { viewport, multisample, target, .. } = state;
    let [width, height] = target.size;
    let whole_viewport = [0, 0, width, height, 0, 1].map(|number| Float(number as f32));
    let whole_scissor = [0, 0, width, height].map(i64::from);

    let constant_factors =
        vk::BlendFactor::CONSTANT_COLOR..=vk::BlendFactor::ONE_MINUS_CONSTANT_ALPHA;
    let equations = target.colors.values().flat_map(|color| color.blend).flatten();
    let mut factors = equations.flat_map(|equation| [equation.source, equation.destination]);
    let uses_constants = factors.any(|factor| constant_factors.contains(&factor));

    let obstacles = [
        (viewport.count > 1, "several viewports"),
        (viewport.viewports.iter().any(|&one| one != whole_viewport), "a viewport of its own"),
        (viewport.scissors.iter().any(|&one| one != whole_scissor), "a scissor"),
        (target.samples != vk::SampleCountFlags::TYPE_1, "multisampling"),
        (multisample.min_sample_shading.is_some(), "sample shading"),
        (multisample.sample_mask.first().is_some_and(|mask| mask & 1 == 0), "a sample mask"),
        (multisample.has_alpha_to_coverage, "alpha to coverage"),
        (multisample.has_alpha_to_one, "alpha to one"),
        (uses_constants && state.blend.constants != [Float(0.0); 4], "blend constants"),
        (
            target.colors.keys().any(|&location| location > 0),
            "a colour attachment beyond location 0",
        ),
        (target.colors.values().any(|color| color.resolve.is_some()), "a resolve attachment"),
        (!target.inputs.is_empty(), "input attachments"),
        (target.view_mask != 0, "multiview"),
        (target.pass == RenderPassKind::DynamicRendering, "dynamic rendering"),
        (matches!(target.pass, RenderPassKind::Recorded { .. }), "a render pass of its own"),
        (!state.dynamic_states.is_empty(), "dynamic state"),
    ];
    if let Some(&(_, what)) = obstacles.iter().find(|(is_there, _)| *is_there) {
        return Err(what.into());
    } else if let Some(name) = state.extras_of_parts().into_iter().flat_map(Extras::keys).next() {
        return Err(name.clone());
    }

    let images = target.colors.values().map(|color| color.image).chain(target.depth_stencil);
    images.into_iter().try_for_each(|image| check_attachment(case, image, target.size))
}

/// The lines that take `current` to `wanted`.
pub fn changes(
    current: &mut Properties,
    wanted: &Properties,
    dialect: Dialect,
) -> Result<String, String> {
    let mut lines = String::new();
    for (name, &value) in &wanted.0 {
        if current.get(name) != value {
            lines += &line(name, value, dialect)?;
            current.set(name, value);
        }
    }
    Ok(lines)
}

fn line(name: &str, value: u32, dialect: Dialect) -> Result<String, String> {
    let kind = Kind::of(name).unwrap_or(Kind::Integer);
    let is_for_amber = dialect == Dialect::VkScript;

    let spelled = match kind {
        _ if name == PATCH_SIZE => return Ok(format!("patch parameter vertices {value}\n")),
        // Amber has no command for these, and a stencil value has eight bits.
        Kind::Integer if is_for_amber && name.ends_with("Mask") => {
            return if value as u8 == u8::MAX { Ok(String::new()) } else { Err(name.into()) };
        }
        Kind::Integer => (value as i32).to_string(),
        Kind::Real => floats(&[Float(f32::from_bits(value))], dialect)?,
        // Older versions of VkRunner take only a number for these two.
        Kind::Switch if !is_for_amber && matches!(name, "blendEnable" | "depthBiasEnable") => {
            value.to_string()
        }
        Kind::Switch => (value != 0).to_string(),
        // Amber takes no number here, but an empty list.
        Kind::ColorMask if value == 0 => if is_for_amber { "|" } else { "0" }.into(),
        _ => {
            let is_part =
                |constant| constant == value || kind == Kind::ColorMask && constant & value != 0;
            let parts = kind.constants().into_iter().filter(|&(_, constant)| is_part(constant));
            parts.map(|(name, _)| name).collect::<Vec<_>>().join(" | ")
        }
    };

    if spelled.is_empty() || is_for_amber && spelled.ends_with("_NV") {
        return Err(format!("{name} {value}"));
    }
    Ok(format!("{name} {spelled}\n"))
}

fn check_attachment(
    case: &Case,
    image: Attachment,
    [width, height]: [u32; 2],
) -> Result<(), String> {
    format_name(image.format)
        .ok_or_else(|| format!("an attachment of format {:?}", image.format))?;
    let Some(buffer) = image.buffer.and_then(|id| case.buffers.get(&id)) else { return Ok(()) };

    let is_plain =
        buffer.image.is_none_or(|shape| shape.extent == [width, height, 1] && shape.layers == 1);
    if image.mip_level != 0 || !is_plain {
        Err(format!("an attachment that is a part of an image ({})", buffer.name))
    } else if buffer.contents.iter().any(|&byte| byte != 0) {
        Err(format!("an attachment with contents ({})", buffer.name))
    } else {
        Ok(())
    }
}
