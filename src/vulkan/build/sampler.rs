//! Samplers.

use std::ptr;

use ash::vk;

use crate::case::part;
use crate::case::{Case, SamplerId};
use crate::vulkan::adapter::Adapter;
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::recorded::{self, Chain};

pub fn create_sampler(
    objects: &Objects<'_>,
    case: &Case,
    id: SamplerId,
) -> Result<vk::Sampler, Error> {
    let sampler = part(&case.samplers, Some(id), "sampler")?;
    let [u, v, w] = sampler.address_modes;
    let mut info = vk::SamplerCreateInfo::default()
        .flags(vk::SamplerCreateFlags::from_raw(recorded::flags(&sampler.extras)))
        .mag_filter(sampler.mag_filter)
        .min_filter(sampler.min_filter)
        .mipmap_mode(sampler.mipmap_mode)
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .border_color(sampler.border_color)
        .mip_lod_bias(sampler.lod_bias.0)
        .min_lod(sampler.lod_range[0].0)
        .max_lod(sampler.lod_range[1].0)
        .anisotropy_enable(sampler.max_anisotropy.is_some())
        .max_anisotropy(sampler.max_anisotropy.unwrap_or_default().0)
        .compare_enable(sampler.compare.is_some())
        .compare_op(sampler.compare.unwrap_or_default())
        .unnormalized_coordinates(sampler.has_unnormalized_coordinates);
    let mut chain = Chain::of(&sampler.extras).map_err(Error::Refused)?;
    let mut conversion = vk::SamplerYcbcrConversionInfo::default();
    let recorded_conversion = chain.take::<vk::SamplerYcbcrConversionCreateInfo<'_>>();
    info.p_next = chain.before(ptr::null());

    // An archive has the conversion's create-info in place of its handle.
    if let Some(recorded) = recorded_conversion {
        check_conversion(objects.device.adapter, &recorded)?;
        let made = unsafe { objects.api().create_sampler_ycbcr_conversion(&recorded, None) };
        let destroy = ash::Device::destroy_sampler_ycbcr_conversion;
        conversion.conversion = objects.own("vkCreateSamplerYcbcrConversion", made, destroy)?;
        info = info.push_next(&mut conversion);
    }

    let made = unsafe { objects.api().create_sampler(&info, None) };
    objects.own("vkCreateSampler", made, ash::Device::destroy_sampler)
}

fn check_conversion(
    adapter: &Adapter,
    conversion: &vk::SamplerYcbcrConversionCreateInfo<'_>,
) -> Result<(), Error> {
    use vk::FormatFeatureFlags as Features;

    // Where chroma samples lie matters only along an axis that has fewer of them.
    let format = conversion.format;
    let name = format!("{format:?}");
    let axes = [
        (conversion.x_chroma_offset, name.contains("_420_") || name.contains("_422_")),
        (conversion.y_chroma_offset, name.contains("_420_")),
    ];
    let locations = axes.into_iter().filter(|axis| axis.1).map(|(location, _)| match location {
        vk::ChromaLocation::MIDPOINT => Features::MIDPOINT_CHROMA_SAMPLES,
        _ => Features::COSITED_CHROMA_SAMPLES,
    });
    let either = Features::MIDPOINT_CHROMA_SAMPLES | Features::COSITED_CHROMA_SAMPLES;
    let filter = (conversion.chroma_filter == vk::Filter::LINEAR)
        .then_some(Features::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER);

    let api = &adapter.instance.api;
    let offered = unsafe { api.get_physical_device_format_properties(adapter.handle, format) };
    let offered = offered.optimal_tiling_features | offered.linear_tiling_features;
    match locations.chain([either]).chain(filter).find(|&needed| !offered.intersects(needed)) {
        Some(lacking) => Err(Error::Refused(format!("the device lacks {lacking:?} for {name}"))),
        None => Ok(()),
    }
}
