//! Samplers.

use std::ptr;

use ash::vk;

use crate::case::{Case, SamplerId};
use crate::vulkan::error::{Error, part};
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
        let made = unsafe { objects.api().create_sampler_ycbcr_conversion(&recorded, None) };
        let destroy = ash::Device::destroy_sampler_ycbcr_conversion;
        conversion.conversion = objects.own("vkCreateSamplerYcbcrConversion", made, destroy)?;
        info = info.push_next(&mut conversion);
    }

    let made = unsafe { objects.api().create_sampler(&info, None) };
    objects.own("vkCreateSampler", made, ash::Device::destroy_sampler)
}
