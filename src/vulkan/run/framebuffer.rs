//! The attachments that a graphics pipeline draws to.

use ash::vk;

use super::resources::{Resources, ViewKind};
use crate::case::attachments::{Role, attachments};
use crate::case::data::aspects;
use crate::case::usage::{ImageCopy, Usage, target_of};
use crate::case::{Case, Pipeline, RenderPassKind};
use crate::vulkan::build::create_render_pass;
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;

#[derive(Clone, Copy)]
pub struct Framebuffer {
    handle: vk::Framebuffer,
    render_pass: vk::RenderPass,
    area: vk::Rect2D,
    layers: u32,
}

impl Framebuffer {
    pub fn create(
        objects: &Objects<'_>,
        case: &Case,
        pipeline: &Pipeline,
        usage: &Usage,
        resources: &mut Resources<'_>,
    ) -> Result<Self, Error> {
        let target = target_of(pipeline).filter(|target| target.pass == RenderPassKind::OneSubpass);
        let Some(target) = target else {
            return Err(Error::Refused(format!("pipeline {} has no framebuffer", pipeline.name)));
        };

        let (mut views, mut layer_counts) = (Vec::new(), Vec::new());
        for (role, attachment) in attachments(target) {
            let Some(id) = attachment.buffer else { continue };
            let (copy, kind) = match role.is_written() {
                true => (ImageCopy::Main, ViewKind::Attachment),
                false => (ImageCopy::read_by(pipeline, id), ViewKind::InputAttachment),
            };
            views.push(resources.view(id, copy, kind, attachment.mip_level)?);
            layer_counts.push(usage.images[&id].shape.layers);
        }

        let [width, height] = target.size;
        let layers = layer_counts.into_iter().min().filter(|_| target.view_mask == 0).unwrap_or(1);
        let render_pass = create_render_pass(objects, case, target)?;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(width)
            .height(height)
            .layers(layers);
        let made = unsafe { objects.api().create_framebuffer(&info, None) };
        let handle = objects.own("vkCreateFramebuffer", made, ash::Device::destroy_framebuffer)?;
        Ok(Self { handle, render_pass, area: vk::Extent2D { width, height }.into(), layers })
    }

    /// Records a render pass around `draw`.
    pub fn record(&self, api: &ash::Device, commands: vk::CommandBuffer, draw: impl FnOnce()) {
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.handle)
            .render_area(self.area);
        unsafe { api.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        draw();
        unsafe { api.cmd_end_render_pass(commands) };
    }

    /// As in Amber and VkRunner, an attachment of integers gets the bits of the floats.
    pub fn record_clear(
        &self,
        api: &ash::Device,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline,
        color: [f32; 4],
        depth_stencil: vk::ClearDepthStencilValue,
    ) {
        let mut clears = Vec::new();
        for (role, attachment) in target_of(pipeline).map(attachments).unwrap_or_default() {
            let (color_attachment, clear_value) = match role {
                Role::Color { location } => {
                    (location, vk::ClearValue { color: vk::ClearColorValue { float32: color } })
                }
                Role::DepthStencil => (0, vk::ClearValue { depth_stencil }),
                Role::Resolve { .. } | Role::Input { .. } => continue,
            };
            let aspect_mask = aspects(attachment.format);
            clears.push(vk::ClearAttachment { aspect_mask, color_attachment, clear_value });
        }

        let whole =
            vk::ClearRect { rect: self.area, base_array_layer: 0, layer_count: self.layers };
        if !clears.is_empty() {
            self.record(api, commands, || unsafe {
                api.cmd_clear_attachments(commands, &clears, &[whole]);
            });
        }
    }
}
