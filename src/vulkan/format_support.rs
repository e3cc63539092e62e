//! Whether the device can use each format in the way that a case does.

use std::collections::BTreeSet;

use ash::vk::{self, DescriptorType, FormatFeatureFlags as Features};

use super::adapter::Adapter;
use crate::case::attachments::{Role, attachments};
use crate::case::data::aspects;
use crate::case::link::element_format;
use crate::case::usage::{ImagePlan, Usage};
use crate::case::{Case, GraphicsState, Pipeline, PipelineKind, Sampler};

/// A clause for each use that the device cannot make.
pub fn objections(adapter: &Adapter, case: &Case, usage: &Usage) -> Vec<String> {
    let mut check = Check { adapter, objections: BTreeSet::new() };
    for pipeline in case.pipelines.values() {
        check.descriptors(case, pipeline, usage);
        if let PipelineKind::Graphics(state) = &pipeline.kind {
            check.graphics(state);
        }
    }

    // A format that is of no use would be named again for its size.
    if check.objections.is_empty() {
        usage.images.values().for_each(|plan| check.image(plan));
    }
    check.objections.into_iter().collect()
}

struct Check<'a> {
    adapter: &'a Adapter,
    objections: BTreeSet<String>,
}

impl Check<'_> {
    fn properties(&self, format: vk::Format) -> vk::FormatProperties {
        if !is_core(format) && !self.knows_extended(format) {
            return vk::FormatProperties::default();
        }
        let api = &self.adapter.instance.api;
        unsafe { api.get_physical_device_format_properties(self.adapter.handle, format) }
    }

    /// A driver may do anything with the number of a format that it does not know.
    fn knows_extended(&self, format: vk::Format) -> bool {
        let has = |extension: &str| self.adapter.extensions.contains(extension);
        let has_since_1_3 = |extension| self.adapter.minor >= 3 || has(extension);
        match format.as_raw() {
            1_000_156_000..=1_000_156_033 => true,
            1_000_330_000..=1_000_330_003 => has_since_1_3("VK_EXT_ycbcr_2plane_444_formats"),
            1_000_340_000..=1_000_340_001 => has_since_1_3("VK_EXT_4444_formats"),
            1_000_470_000..=1_000_470_001 => has("VK_KHR_maintenance5"),
            _ => false,
        }
    }

    fn require(&mut self, has: Features, needed: Features, format: vk::Format, purpose: &str) {
        if !has.contains(needed) {
            self.objections.insert(format!("the device lacks VK_FORMAT_{format:?} for {purpose}"));
        }
    }

    fn in_image(&mut self, format: vk::Format, needed: Features, purpose: &str) {
        self.require(self.properties(format).optimal_tiling_features, needed, format, purpose);
    }

    fn in_buffer(&mut self, format: vk::Format, needed: Features, purpose: &str) {
        self.require(self.properties(format).buffer_features, needed, format, purpose);
    }

    fn graphics(&mut self, state: &GraphicsState) {
        let is_fixed = !state.dynamic_states.contains(&vk::DynamicState::VERTEX_INPUT_EXT);
        for attribute in state.vertex_input.attributes.values().filter(|_| is_fixed) {
            self.in_buffer(attribute.format, Features::VERTEX_BUFFER, "vertex attributes");
        }

        for (role, attachment) in attachments(&state.target) {
            let is_depth = aspects(attachment.format) != vk::ImageAspectFlags::COLOR;
            let needed = match is_depth {
                true => Features::DEPTH_STENCIL_ATTACHMENT,
                false => Features::COLOR_ATTACHMENT,
            };
            self.in_image(attachment.format, needed, "attachments");

            if let Role::Color { location } = role
                && state.target.colors[&location].blend.is_some()
            {
                self.in_image(attachment.format, Features::COLOR_ATTACHMENT_BLEND, "blending");
            }
            if is_depth != (role == Role::DepthStencil) && role.is_written() {
                let kind = if is_depth { "colour" } else { "depth or stencil" };
                self.objections.insert(format!("{:?} is no {kind} format", attachment.format));
            }
        }
    }

    /// Only those that a command uses.
    fn descriptors(&mut self, case: &Case, pipeline: &Pipeline, usage: &Usage) {
        for binding in pipeline.bindings.values() {
            for descriptor in &binding.descriptors {
                let Some(id) = descriptor.buffer else { continue };
                if let Some(plan) = usage.images.get(&id) {
                    let sampler = descriptor.sampler.and_then(|id| case.samplers.get(&id));
                    self.bound_image(binding.kind, plan.format, sampler.map(|one| &**one));
                }
                if let Some(buffer) =
                    case.buffers.get(&id).filter(|_| usage.buffers.contains_key(&id))
                {
                    self.bound_buffer(binding.kind, element_format(buffer));
                }
            }
        }
    }

    fn bound_image(&mut self, kind: DescriptorType, format: vk::Format, sampler: Option<&Sampler>) {
        match kind {
            DescriptorType::STORAGE_IMAGE => {
                self.in_image(format, Features::STORAGE_IMAGE, "storage images");
            }
            DescriptorType::SAMPLED_IMAGE | DescriptorType::COMBINED_IMAGE_SAMPLER => {
                self.in_image(format, Features::SAMPLED_IMAGE, "sampled images");
            }
            _ => {}
        }

        if sampler.is_some_and(is_linear) {
            self.in_image(format, Features::SAMPLED_IMAGE_FILTER_LINEAR, "linear filtering");
        }
    }

    fn bound_buffer(&mut self, kind: DescriptorType, format: vk::Format) {
        match kind {
            DescriptorType::UNIFORM_TEXEL_BUFFER => {
                self.in_buffer(format, Features::UNIFORM_TEXEL_BUFFER, "uniform texel buffers");
            }
            DescriptorType::STORAGE_TEXEL_BUFFER => {
                self.in_buffer(format, Features::STORAGE_TEXEL_BUFFER, "storage texel buffers");
            }
            _ => {}
        }
    }

    fn image(&mut self, plan: &ImagePlan) {
        let info = plan.info();
        let limits = unsafe {
            self.adapter.instance.api.get_physical_device_image_format_properties(
                self.adapter.handle,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            )
        };
        let limits = limits.unwrap_or_default();

        let vk::Extent3D { width, height, depth } = limits.max_extent;
        let mut sides = plan.shape.extent.into_iter().zip([width, height, depth]);
        let longest_side = plan.shape.extent.into_iter().max().unwrap_or(0);
        let most_levels = match plan.samples {
            vk::SampleCountFlags::TYPE_1 => u32::BITS - longest_side.leading_zeros(),
            _ => 1,
        };
        let is_possible = sides.all(|(side, most)| (1..=most).contains(&side))
            && (1..=limits.max_array_layers).contains(&plan.shape.layers)
            && plan.mip_levels <= limits.max_mip_levels.min(most_levels)
            && limits.sample_counts.contains(plan.samples);
        if !is_possible {
            let [width, height, depth] = plan.shape.extent;
            self.objections.insert(format!(
                "the device has no VK_FORMAT_{:?} image of {width}x{height}x{depth} texels \
                 (layers: {}, mip levels: {}, samples: {})",
                plan.format,
                plan.shape.layers,
                plan.mip_levels,
                plan.samples.as_raw(),
            ));
        }
    }
}

fn is_core(format: vk::Format) -> bool {
    (vk::Format::R4G4_UNORM_PACK8..=vk::Format::ASTC_12X12_SRGB_BLOCK).contains(&format)
}

/// A depth comparison may be filtered in any format.
fn is_linear(sampler: &Sampler) -> bool {
    let blends = [sampler.mag_filter, sampler.min_filter].contains(&vk::Filter::LINEAR)
        || sampler.mipmap_mode == vk::SamplerMipmapMode::LINEAR;
    blends && sampler.compare.is_none()
}
