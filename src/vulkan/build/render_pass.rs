//! The render pass that a graphics pipeline is built for.

use ash::vk;

use crate::case::attachments::{Role, attachments, samples};
use crate::case::{Case, RenderPassKind, RenderTarget};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::recorded;

/// Above any device's limit, so that not even `--force` builds a table beyond it.
const MAX_ATTACHMENTS: u32 = 256;

/// Images stay in this layout, which suits every use.
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

const UNUSED: vk::AttachmentReference =
    vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout: LAYOUT };

/// The null handle stands for dynamic rendering.
pub fn create_render_pass(
    objects: &Objects<'_>,
    case: &Case,
    target: &RenderTarget,
) -> Result<vk::RenderPass, Error> {
    let mut numbers = target.colors.keys().chain(target.inputs.keys());
    if let Some(number) = numbers.find(|&&number| number >= MAX_ATTACHMENTS) {
        return Err(Error::Refused(format!("attachment {number} is out of range")));
    }

    let made = match &target.pass {
        RenderPassKind::DynamicRendering => return Ok(vk::RenderPass::null()),
        RenderPassKind::OneSubpass => one_subpass(objects.api(), case, target),
        RenderPassKind::Recorded { json, .. } => {
            recorded::create_render_pass(objects.api(), json).map_err(Error::Refused)?
        }
    };
    objects.own("vkCreateRenderPass", made, ash::Device::destroy_render_pass)
}

/// With the unused locations below the highest.
pub fn color_count(target: &RenderTarget) -> u32 {
    target.colors.keys().next_back().map_or(0, |last| last + 1)
}

fn one_subpass(
    api: &ash::Device,
    case: &Case,
    target: &RenderTarget,
) -> Result<vk::RenderPass, vk::Result> {
    let input_count = target.inputs.keys().next_back().map_or(0, |last| last + 1);
    let mut inputs = vec![UNUSED; input_count as usize];
    let mut colors = vec![UNUSED; color_count(target) as usize];
    let mut resolves = colors.clone();
    let mut depth_stencil = UNUSED;

    let mut descriptions = Vec::new();
    for (role, attachment) in attachments(target) {
        let reference = match role {
            Role::Color { location } => &mut colors[location as usize],
            Role::Resolve { location } => &mut resolves[location as usize],
            Role::DepthStencil => &mut depth_stencil,
            Role::Input { index } => &mut inputs[index as usize],
        };
        reference.attachment = descriptions.len() as u32;

        // The default operations load and store.
        let description = vk::AttachmentDescription::default()
            .format(attachment.format)
            .samples(samples(case, target, role, attachment));
        descriptions.push(description.initial_layout(LAYOUT).final_layout(LAYOUT));
    }

    let is_used = |reference: &vk::AttachmentReference| reference.attachment != UNUSED.attachment;
    let mut subpass =
        vk::SubpassDescription::default().color_attachments(&colors).input_attachments(&inputs);
    if resolves.iter().any(is_used) {
        subpass = subpass.resolve_attachments(&resolves);
    }
    if is_used(&depth_stencil) {
        subpass = subpass.depth_stencil_attachment(&depth_stencil);
    }

    let (subpasses, view_masks) = ([subpass], [target.view_mask]);
    let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&view_masks);
    let mut info =
        vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
    if target.view_mask != 0 {
        info = info.push_next(&mut multiview);
    }
    unsafe { api.create_render_pass(&info, None) }
}
