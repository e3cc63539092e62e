//! What a pipeline draws to: a render pass, or the formats of dynamic rendering.

use std::collections::BTreeMap;

use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout, StructureType};
use serde_json::{Value, json};

use super::super::container::Tag;
use super::entries::Entries;
use super::json::{link, parse_extra};
use crate::case::data::aspects;
use crate::case::{Attachment, RenderPassKind, RenderTarget};
use crate::formats::script::Inexpressible;

/// Devices have 8 colour attachments.
const MAX_SLOTS: u32 = 1024;

pub fn add(
    pipeline: &mut Value,
    target: &RenderTarget,
    entries: &mut Entries,
) -> Result<(), Inexpressible> {
    let pass = match &target.pass {
        RenderPassKind::DynamicRendering => {
            link(pipeline, StructureType::PIPELINE_RENDERING_CREATE_INFO, rendering(target)?);
            return Ok(());
        }
        RenderPassKind::OneSubpass => one_subpass(target)?,
        RenderPassKind::Recorded { json, subpass } => {
            pipeline["subpass"] = (*subpass).into();
            parse_extra("its render pass", json)?
        }
    };

    pipeline["renderPass"] = json!(entries.add(Tag::RenderPass, pass)?);
    Ok(())
}

/// From 0 to the last that is used.
pub fn slots<T>(used: &BTreeMap<u32, T>) -> Result<Vec<Option<&T>>, Inexpressible> {
    match used.keys().next_back() {
        None => Ok(Vec::new()),
        Some(&last) if last < MAX_SLOTS => Ok((0..=last).map(|slot| used.get(&slot)).collect()),
        Some(last) => Err(Inexpressible(format!("attachment {last} is out of range"))),
    }
}

fn rendering(target: &RenderTarget) -> Result<Value, Inexpressible> {
    let colors = slots(&target.colors)?.into_iter();
    let colors = colors.map(|color| color.map_or(0, |color| color.image.format.as_raw()));
    let format = target.depth_stencil.unwrap_or_default().format;
    let used = aspects(format) & !target.unused_aspect;
    let format_of = |aspect| if used.contains(aspect) { format.as_raw() } else { 0 };

    Ok(json!({
        "viewMask": target.view_mask,
        "colorAttachmentFormats": Value::from_iter(colors),
        "depthAttachmentFormat": format_of(Aspects::DEPTH),
        "stencilAttachmentFormat": format_of(Aspects::STENCIL),
    }))
}

fn one_subpass(target: &RenderTarget) -> Result<Value, Inexpressible> {
    let mut attachments = Vec::new();
    let mut refer = |attachment: Option<Attachment>, samples, layout: ImageLayout| {
        let mut index = vk::ATTACHMENT_UNUSED;
        if let Some(used) = attachment.filter(|one| one.format != vk::Format::UNDEFINED) {
            index = attachments.len() as u32;
            attachments.push(description(used.format, samples, layout));
        }
        json!({"attachment": index, "layout": layout.as_raw()})
    };

    let mut subpass = json!({"flags": 0, "pipelineBindPoint": 0});
    let colors = slots(&target.colors)?;
    let layout = ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let images = colors.iter().map(|color| color.map(|color| color.image));
    subpass["colorAttachments"] =
        images.map(|image| refer(image, target.samples, layout)).collect();

    if target.colors.values().any(|color| color.resolve.is_some()) {
        let images = colors.iter().map(|color| color.and_then(|color| color.resolve));
        let one = vk::SampleCountFlags::TYPE_1;
        subpass["resolveAttachments"] = images.map(|image| refer(image, one, layout)).collect();
    }
    if target.depth_stencil.is_some() {
        let layout = ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
        subpass["depthStencilAttachment"] = refer(target.depth_stencil, target.samples, layout);
    }
    if !target.inputs.is_empty() {
        let images = slots(&target.inputs)?.into_iter().map(Option::<&_>::copied);
        let references = images.map(|image| refer(image, target.samples, ImageLayout::GENERAL));
        subpass["inputAttachments"] = references.collect();
    }

    let mut info = json!({"flags": 0, "attachments": attachments, "subpasses": [subpass]});
    if target.view_mask != 0 {
        let kind = StructureType::RENDER_PASS_MULTIVIEW_CREATE_INFO;
        link(&mut info, kind, json!({"viewMasks": [target.view_mask]}));
    }
    Ok(info)
}

fn description(format: vk::Format, samples: vk::SampleCountFlags, layout: ImageLayout) -> Value {
    let (load, store) =
        (vk::AttachmentLoadOp::LOAD.as_raw(), vk::AttachmentStoreOp::STORE.as_raw());
    json!({
        "flags": 0,
        "format": format.as_raw(),
        "samples": samples.as_raw(),
        "loadOp": load,
        "storeOp": store,
        "stencilLoadOp": load,
        "stencilStoreOp": store,
        "initialLayout": layout.as_raw(),
        "finalLayout": layout.as_raw(),
    })
}
