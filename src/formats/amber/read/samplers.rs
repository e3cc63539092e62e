//! `SAMPLER`.

use ash::vk;

use super::declared::Declared;
use super::tokens::{Result, Tokens};
use crate::case::{Float, Sampler};
use crate::formats::amber::dialect::default_sampler;
use crate::formats::amber::words::{ADDRESS_MODES, BORDER_COLORS, COMPARE_OPS, FILTERS, SWITCHES};

pub fn declare(tokens: &mut Tokens<'_>, samplers: &mut Declared<Sampler>) -> Result<()> {
    let name = samplers.new_name(tokens)?;
    let mut sampler = Sampler { name: name.into(), ..default_sampler() };
    let (mut compares, mut compare_op) = (false, vk::CompareOp::NEVER);

    while !tokens.at_line_end() {
        match tokens.word("a property of the sampler")? {
            "MAG_FILTER" => sampler.mag_filter = tokens.one_of(&FILTERS)?,
            "MIN_FILTER" => sampler.min_filter = tokens.one_of(&FILTERS)?,
            "ADDRESS_MODE_U" => sampler.address_modes[0] = tokens.one_of(&ADDRESS_MODES)?,
            "ADDRESS_MODE_V" => sampler.address_modes[1] = tokens.one_of(&ADDRESS_MODES)?,
            "ADDRESS_MODE_W" => sampler.address_modes[2] = tokens.one_of(&ADDRESS_MODES)?,
            "BORDER_COLOR" => sampler.border_color = tokens.one_of(&BORDER_COLORS)?,
            "MIN_LOD" => sampler.lod_range[0] = tokens.float("a level of detail")?,
            "MAX_LOD" => sampler.lod_range[1] = tokens.float("a level of detail")?,
            "NORMALIZED_COORDS" => sampler.has_unnormalized_coordinates = false,
            "UNNORMALIZED_COORDS" => {
                sampler.has_unnormalized_coordinates = true;
                sampler.lod_range = [Float(0.0); 2];
            }
            "COMPARE" => compares = tokens.one_of(&SWITCHES)?,
            "COMPARE_OP" => compare_op = tokens.one_of(&COMPARE_OPS)?,
            other => return Err(tokens.unknown("a property of the sampler", other)),
        }
    }

    if sampler.lod_range[1].0 < sampler.lod_range[0].0 {
        return Err(tokens.error("MAX_LOD is less than MIN_LOD"));
    }
    sampler.compare = compares.then_some(compare_op);
    samplers.add(name, sampler);
    Ok(())
}
