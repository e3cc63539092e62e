//! An image on the device, and the way of its texels there and back.

use std::ops::Range;

use ash::vk::{self, Format, ImageAspectFlags as Aspects};

use crate::case::data::{aspects, texel_size};
use crate::case::usage::ImagePlan;
use crate::vulkan::error::Error;
use crate::vulkan::memory::{MappedBuffer, back_image};
use crate::vulkan::objects::Objects;
use crate::vulkan::queue::barrier;

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Image {
    pub handle: vk::Image,
    pub plan: ImagePlan,
    texel_size: usize,
    planes: Vec<Plane>,
    staging: MappedBuffer,
}

/// A case keeps depth and stencil together, and Vulkan copies them apart.
struct Plane {
    aspect: Aspects,
    /// Its bytes in a texel of the case.
    bytes: Range<usize>,
    /// Its place in the staging buffer, and the size of a texel there.
    start: usize,
    stride: usize,
}

impl Image {
    pub fn create(objects: &Objects<'_>, plan: ImagePlan) -> Result<Self, Error> {
        let texel_size = known_texel_size(plan.format)?;
        let made = unsafe { objects.api().create_image(&plan.info(), None) };
        let handle = objects.own("vkCreateImage", made, ash::Device::destroy_image)?;
        back_image(objects, handle)?;

        let (mut planes, mut length) = (Vec::new(), 0_usize);
        for (aspect, bytes, stride) in plane_layouts(plan.format, texel_size) {
            let start = length.next_multiple_of(4);
            length = start + stride * plan.texels_at(0);
            planes.push(Plane { aspect, bytes, start, stride });
        }
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let staging = MappedBuffer::create(objects, length, usage)?;
        Ok(Self { handle, plan, texel_size, planes, staging })
    }

    /// Vulkan copies no multisampled image, so its texels stay on the device.
    pub fn is_copyable(&self) -> bool {
        self.plan.samples == vk::SampleCountFlags::TYPE_1
    }

    /// Readies these texels for `record_upload`.
    pub fn stage(&mut self, texels: &[u8]) {
        let texels = &texels[..self.texel_size * self.plan.texels_at(0)];
        for plane in &self.planes {
            let staged = &mut self.staging.bytes_mut()[plane.start..];
            if plane.bytes.len() == self.texel_size {
                staged[..texels.len()].copy_from_slice(texels);
                continue;
            }
            for (to, from) in staged.chunks_mut(plane.stride).zip(texels.chunks(self.texel_size)) {
                to[..plane.bytes.len()].copy_from_slice(&from[plane.bytes.clone()]);
            }
        }
    }

    /// Puts the level that `record_download` copied at the start of `texels`, as Amber does.
    pub fn unstage(&self, mip_level: u32, texels: &mut [u8]) {
        let texels = &mut texels[..self.texel_size * self.plan.texels_at(mip_level)];
        for plane in &self.planes {
            let staged = &self.staging.bytes()[plane.start..];
            if plane.bytes.len() == self.texel_size {
                texels.copy_from_slice(&staged[..texels.len()]);
                continue;
            }
            for (to, from) in texels.chunks_mut(self.texel_size).zip(staged.chunks(plane.stride)) {
                to[plane.bytes.clone()].copy_from_slice(&from[..plane.bytes.len()]);
            }
        }
    }

    /// Replaces all contents. Each level gets the first texels, and a multisampled image zeros.
    pub fn record_upload(&self, api: &ash::Device, commands: vk::CommandBuffer) {
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects(self.plan.format))
            .level_count(self.plan.mip_levels)
            .layer_count(self.plan.shape.layers);
        let discard = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(LAYOUT)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(self.handle)
            .subresource_range(whole);
        let (from, to) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::TRANSFER);
        let image = self.handle;

        unsafe {
            api.cmd_pipeline_barrier(commands, from, to, Default::default(), &[], &[], &[discard]);
            if self.is_copyable() {
                let regions: Vec<_> =
                    (0..self.plan.mip_levels).flat_map(|level| self.regions(level)).collect();
                let staging = self.staging.handle;
                api.cmd_copy_buffer_to_image(commands, staging, image, LAYOUT, &regions);
            } else if whole.aspect_mask == Aspects::COLOR {
                api.cmd_clear_color_image(commands, image, LAYOUT, &Default::default(), &[whole]);
            } else {
                let zeros = Default::default();
                api.cmd_clear_depth_stencil_image(commands, image, LAYOUT, &zeros, &[whole]);
            }
        }
    }

    pub fn record_download(&self, api: &ash::Device, commands: vk::CommandBuffer, mip_level: u32) {
        let regions: Vec<_> = self.regions(mip_level).collect();
        let staging = self.staging.handle;
        barrier(api, commands);
        unsafe { api.cmd_copy_image_to_buffer(commands, self.handle, LAYOUT, staging, &regions) };
    }

    fn regions(&self, mip_level: u32) -> impl Iterator<Item = vk::BufferImageCopy> {
        let [width, height, depth] = self.plan.extent_at(mip_level);
        self.planes.iter().map(move |plane| {
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(plane.aspect)
                .mip_level(mip_level)
                .layer_count(self.plan.shape.layers);
            vk::BufferImageCopy::default()
                .buffer_offset(plane.start as u64)
                .image_subresource(layers)
                .image_extent(vk::Extent3D { width, height, depth })
        })
    }
}

pub fn known_texel_size(format: Format) -> Result<usize, Error> {
    texel_size(format)
        .ok_or_else(|| Error::Refused(format!("texels of the format {format:?} cannot be filled")))
}

/// The aspect, bytes and stride of each [`Plane`].
fn plane_layouts(format: Format, texel_size: usize) -> Vec<(Aspects, Range<usize>, usize)> {
    let depth = |bytes, stride| (Aspects::DEPTH, 0..bytes, stride);
    let stencil = |offset| (Aspects::STENCIL, offset..offset + 1, 1);
    match format {
        Format::X8_D24_UNORM_PACK32 => vec![depth(3, 4)],
        Format::D16_UNORM_S8_UINT => vec![depth(2, 2), stencil(2)],
        Format::D24_UNORM_S8_UINT => vec![depth(3, 4), stencil(3)],
        Format::D32_SFLOAT_S8_UINT => vec![depth(4, 4), stencil(4)],
        _ => vec![(aspects(format), 0..texel_size, texel_size)],
    }
}
