//! The attachments of a render target, in the order that a render pass and its framebuffer share.

use ash::vk;

use crate::case::{Attachment, Case, RenderTarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Color { location: u32 },
    Resolve { location: u32 },
    DepthStencil,
    Input { index: u32 },
}

impl Role {
    pub fn usage(self) -> vk::ImageUsageFlags {
        match self {
            Self::Color { .. } | Self::Resolve { .. } => vk::ImageUsageFlags::COLOR_ATTACHMENT,
            Self::DepthStencil => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
            Self::Input { .. } => vk::ImageUsageFlags::INPUT_ATTACHMENT,
        }
    }

    pub fn is_written(self) -> bool {
        !matches!(self, Self::Input { .. })
    }
}

pub fn attachments(target: &RenderTarget) -> Vec<(Role, Attachment)> {
    let mut all = Vec::new();
    for (&location, color) in &target.colors {
        all.push((Role::Color { location }, color.image));
        all.extend(color.resolve.map(|image| (Role::Resolve { location }, image)));
    }
    all.extend(target.depth_stencil.map(|image| (Role::DepthStencil, image)));
    all.extend(target.inputs.iter().map(|(&index, &image)| (Role::Input { index }, image)));

    all.retain(|(_, image)| image.format != vk::Format::UNDEFINED);
    all
}

pub fn samples(
    case: &Case,
    target: &RenderTarget,
    role: Role,
    attachment: Attachment,
) -> vk::SampleCountFlags {
    let buffer = attachment.buffer.and_then(|id| case.buffers.get(&id));
    match (role, buffer) {
        (Role::Resolve { .. }, _) => vk::SampleCountFlags::TYPE_1,
        (Role::Input { .. }, Some(buffer)) => buffer.samples,
        _ => target.samples,
    }
}
