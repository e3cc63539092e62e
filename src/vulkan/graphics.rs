//! A graphics pipeline with an attribute for each vertex input and an attachment for each output.

use std::collections::BTreeMap;

use ash::vk::{self, Format, SampleCountFlags};
use reducer_passes::reflect::{DescriptorKind, Interface, NumericType, Vector};

use super::device::Device;
use super::error::Error;
use super::layout::BuiltLayout;
use super::plan::Pipeline;

/// Above any device's limit, so that not even `--force` builds a table beyond it.
const MAX_ATTACHMENTS: u32 = 256;

pub fn create_pipeline(
    device: &Device<'_>,
    pipeline: &Pipeline,
    layout: &BuiltLayout,
) -> Result<(), Error> {
    let [vertex, fragment] = [&pipeline.shaders[0], &pipeline.shaders[1]];
    let stages = [device.stage(vertex)?, device.stage(fragment)?];
    let (render_pass, colours) = create_render_pass(device, &fragment.interface)?;

    let attributes = attributes(&vertex.interface);
    let buffers = [vk::VertexInputBindingDescription::default().stride(32)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default().width(16.0).height(16.0).max_depth(1.0)];
    let scissors = [vk::Extent2D { width: 16, height: 16 }.into()];
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(fragment.interface.writes_depth)
        .depth_write_enable(fragment.interface.writes_depth)
        .depth_compare_op(vk::CompareOp::LESS);
    let unblended = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let targets = vec![unblended; colours];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);

    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout.handle)
        .render_pass(render_pass);
    let no_cache = vk::PipelineCache::null();
    let made = unsafe { device.api.create_graphics_pipelines(no_cache, &[info], None) };
    device.own_pipeline("vkCreateGraphicsPipelines", made).map(drop)
}

/// One for each location, which several inputs may share.
pub fn attributes(vertex: &Interface) -> Vec<vk::VertexInputAttributeDescription> {
    let slots = vertex.inputs.iter().flat_map(|input| &input.slots);
    let formats: BTreeMap<_, _> = slots.map(|s| (s.location, attribute_format(s.vector))).collect();
    let describe = |(location, format)| {
        vk::VertexInputAttributeDescription::default().location(location).format(format)
    };
    formats.into_iter().map(describe).collect()
}

fn attribute_format(vector: Vector) -> Format {
    let [float, signed, unsigned] = match (vector.bits, vector.count) {
        (64, ..=2) => [Format::R64G64_SFLOAT, Format::R64G64_SINT, Format::R64G64_UINT],
        (64, _) => {
            [Format::R64G64B64A64_SFLOAT, Format::R64G64B64A64_SINT, Format::R64G64B64A64_UINT]
        }
        _ => [Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT],
    };
    match vector.number {
        NumericType::Float => float,
        NumericType::Signed => signed,
        NumericType::Unsigned => unsigned,
    }
}

fn colour_format(number: NumericType) -> Format {
    match number {
        NumericType::Float => Format::R8G8B8A8_UNORM,
        NumericType::Signed => Format::R32G32B32A32_SINT,
        NumericType::Unsigned => Format::R32G32B32A32_UINT,
    }
}

/// Also returns the number of colour attachments.
fn create_render_pass(
    device: &Device<'_>,
    fragment: &Interface,
) -> Result<(vk::RenderPass, usize), Error> {
    let mut attachments = Attachments::default();
    let (mut colours, mut inputs, mut depth) = (Vec::new(), Vec::new(), Vec::new());
    for slot in fragment.outputs.iter().flat_map(|output| &output.slots) {
        attachments.add(&mut colours, slot.location, colour_format(slot.vector.number), false)?;
    }
    for descriptor in &fragment.descriptors {
        if let DescriptorKind::InputAttachment { index, number, multisampled } = descriptor.kind {
            for index in index..index.saturating_add(descriptor.count) {
                attachments.add(&mut inputs, index, colour_format(number), multisampled)?;
            }
        }
    }
    let mut subpass =
        vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
    if fragment.writes_depth {
        attachments.add(&mut depth, 0, Format::D16_UNORM, false)?;
        subpass = subpass.depth_stencil_attachment(&depth[0]);
    }
    let subpasses = [subpass];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments.0).subpasses(&subpasses);
    let made = unsafe { device.api.create_render_pass(&info, None) };
    Ok((device.own("vkCreateRenderPass", made, ash::Device::destroy_render_pass)?, colours.len()))
}

#[derive(Default)]
struct Attachments(Vec<vk::AttachmentDescription>);

impl Attachments {
    /// Makes `references[index]` refer to a new attachment, unless it has one.
    fn add(
        &mut self,
        references: &mut Vec<vk::AttachmentReference>,
        index: u32,
        format: Format,
        multisampled: bool,
    ) -> Result<(), Error> {
        if index >= MAX_ATTACHMENTS {
            return Err(Error::Refused(format!("attachment {index} is out of range")));
        }
        let (index, layout) = (index as usize, vk::ImageLayout::GENERAL);
        let unused = vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
        references.resize(references.len().max(index + 1), unused);
        if references[index].attachment == vk::ATTACHMENT_UNUSED {
            references[index].attachment = self.0.len() as u32;
            let samples =
                if multisampled { SampleCountFlags::TYPE_4 } else { SampleCountFlags::TYPE_1 };
            let attachment = vk::AttachmentDescription::default().format(format).samples(samples);
            self.0.push(attachment.initial_layout(layout).final_layout(layout));
        }
        Ok(())
    }
}
