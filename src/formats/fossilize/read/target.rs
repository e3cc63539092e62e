//! What a pipeline draws to: a subpass, or the formats of dynamic rendering.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::{self, ImageLayout, StructureType};
use serde_json::Value;

use super::super::fields::{Fields, as_int, as_uint, find_structure, items};
use crate::case::{Attachment, ColorAttachment, RenderPassKind, RenderTarget};

#[derive(Default)]
pub struct RenderPass {
    info: Value,
    json: Arc<str>,
}

/// `samples` is the pipeline's own count, if it has one. Blending is left off.
pub fn render_target(
    pipeline: &mut Fields,
    pass: Option<&RenderPass>,
    samples: Option<vk::SampleCountFlags>,
) -> Result<RenderTarget, String> {
    let subpass = pipeline.uint("subpass")?;
    let rendering = pipeline.structure(StructureType::PIPELINE_RENDERING_CREATE_INFO);
    if let Some(pass) = pass {
        return pass.target(subpass, samples);
    }

    let mut target = rendering.map(rendering_target).transpose()?.unwrap_or_default();
    target.samples = samples.unwrap_or(target.samples);
    target.pass = RenderPassKind::DynamicRendering;
    Ok(target)
}

fn rendering_target(mut info: Fields) -> Result<RenderTarget, String> {
    let formats =
        info.list("colorAttachmentFormats", as_int)?.into_iter().map(vk::Format::from_raw);
    let depth = vk::Format::from_raw(info.int("depthAttachmentFormat")?);
    let stencil = vk::Format::from_raw(info.int("stencilAttachmentFormat")?);

    let (format, unused_aspect) = match (depth, stencil) {
        _ if depth == stencil => (depth, vk::ImageAspectFlags::empty()),
        (_, vk::Format::UNDEFINED) => (depth, vk::ImageAspectFlags::STENCIL),
        (vk::Format::UNDEFINED, _) => (stencil, vk::ImageAspectFlags::DEPTH),
        _ => return Err("its depth and stencil attachments have different formats".into()),
    };

    Ok(RenderTarget {
        colors: (0..).zip(formats.map(|format| color(format, None))).collect(),
        depth_stencil: used(format),
        unused_aspect,
        view_mask: info.uint("viewMask")?,
        ..RenderTarget::default()
    })
}

fn attachment(format: vk::Format) -> Attachment {
    Attachment { format, ..Attachment::default() }
}

fn used(format: vk::Format) -> Option<Attachment> {
    (format != vk::Format::UNDEFINED).then(|| attachment(format))
}

fn color(format: vk::Format, resolve: Option<Attachment>) -> ColorAttachment {
    let write_mask = vk::ColorComponentFlags::RGBA;
    ColorAttachment { image: attachment(format), resolve, blend: None, write_mask }
}

impl RenderPass {
    pub fn new(info: Value) -> Self {
        Self { json: info.to_string().into(), info }
    }

    fn target(
        &self,
        number: u32,
        samples: Option<vk::SampleCountFlags>,
    ) -> Result<RenderTarget, String> {
        let subpass = self.info["subpasses"].get(number as usize);
        let subpass = subpass.ok_or_else(|| format!("its render pass has no subpass {number}"))?;
        let mut target = RenderTarget::default();

        for (location, reference) in (0..).zip(items(&subpass["colorAttachments"])) {
            let resolve = self.format(subpass["resolveAttachments"].get(location as usize))?;
            target.colors.insert(location, color(self.format(Some(reference))?, used(resolve)));
        }
        for (index, reference) in (0..).zip(items(&subpass["inputAttachments"])) {
            target.inputs.extend(used(self.format(Some(reference))?).map(|input| (index, input)));
        }
        target.depth_stencil = used(self.format(subpass.get("depthStencilAttachment"))?);

        let multiview =
            find_structure(&self.info, StructureType::RENDER_PASS_MULTIVIEW_CREATE_INFO);
        let view_mask =
            multiview.map_or(&subpass["viewMask"], |all| &all["viewMasks"][number as usize]);
        target.view_mask = as_uint(view_mask).unwrap_or(0);

        let drawn_to = items(&subpass["colorAttachments"]).iter();
        let counts: Vec<_> = drawn_to
            .chain(subpass.get("depthStencilAttachment"))
            .filter_map(|reference| as_uint(&self.described(reference)?["samples"]))
            .map(vk::SampleCountFlags::from_raw)
            .collect();
        target.samples = samples.or(counts.first().copied()).unwrap_or(target.samples);

        if !self.is_plain() || counts.iter().any(|&count| count != target.samples) {
            target.pass = RenderPassKind::Recorded { json: self.json.clone(), subpass: number };
        }
        Ok(target)
    }

    fn described(&self, reference: &Value) -> Option<&Value> {
        self.info["attachments"].get(as_uint(&reference["attachment"])? as usize)
    }

    /// `UNDEFINED` where there is no attachment.
    fn format(&self, reference: Option<&Value>) -> Result<vk::Format, String> {
        let Some(reference) = reference.filter(|one| one["attachment"] != vk::ATTACHMENT_UNUSED)
        else {
            return Ok(vk::Format::UNDEFINED);
        };

        let format = self.described(reference).and_then(|one| as_int(&one["format"]));
        let format = format.ok_or("its subpass names an attachment that the render pass lacks")?;
        Ok(vk::Format::from_raw(format))
    }

    /// Whether a target says all of it but what happens before and after the one subpass: loads,
    /// stores, layout transitions and external dependencies.
    fn is_plain(&self) -> bool {
        let [subpass] = items(&self.info["subpasses"]) else { return false };
        let attachments = items(&self.info["attachments"]);
        let dependencies = items(&self.info["dependencies"]);

        let colors = ["colorAttachments", "resolveAttachments"].map(|list| items(&subpass[list]));
        let colors = colors.into_iter().flatten();
        let depth = subpass.get("depthStencilAttachment");
        let has_layout = |one: &Value, layout: ImageLayout| one["layout"] == layout.as_raw();
        let has_usual_layouts = colors
            .clone()
            .all(|one| has_layout(one, ImageLayout::COLOR_ATTACHMENT_OPTIMAL))
            && depth
                .is_none_or(|one| has_layout(one, ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));

        let references: Vec<_> = colors.chain(depth).collect();
        let described = references.iter().filter(|one| self.described(one).is_some());
        let distinct: BTreeSet<_> = described.map(|one| as_uint(&one["attachment"])).collect();
        let uses_each_once =
            distinct.len() == references.len() && distinct.len() == attachments.len();

        let mut parts = [&self.info, subpass]
            .into_iter()
            .chain(attachments)
            .chain(dependencies)
            .chain(references);
        let is_unextended = parts.all(|part| {
            let is_zero = |name| part.get(name).is_none_or(|value| *value == 0);
            is_zero("flags") && is_zero("viewMask") && items(&part["pNext"]).is_empty()
        });

        has_usual_layouts
            && uses_each_once
            && is_unextended
            && items(&subpass["inputAttachments"]).is_empty()
            && dependencies.iter().all(|one| one["srcSubpass"] != one["dstSubpass"])
    }
}
