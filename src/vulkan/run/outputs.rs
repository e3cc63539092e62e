//! What a run leaves behind: words that changed, and pictures.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk;

use super::resources::Resources;
use super::usage::{Usage, is_storage, target_of};
use crate::case::{BufferId, Case, Pipeline};
use crate::digest::Digest;
use crate::vulkan::attachments::{Role, attachments};

/// An image and one of its mip levels.
type Level = (BufferId, u32);

/// The first layer of an image.
pub struct Picture {
    pub size: [u32; 2],
    pub format: vk::Format,
    /// Rows from the top, and then any further layers.
    pub texels: Arc<Vec<u8>>,
}

/// The buffers that a pipeline's shaders may write, by their names in the output, as they were.
pub struct Before(Vec<(String, BufferId, Arc<Vec<u8>>)>);

impl Before {
    pub fn running(case: &Case, pipeline: &Pipeline, resources: &Resources<'_>) -> Self {
        let mut named = Vec::new();
        for (point, binding) in pipeline.bindings.iter().filter(|(_, one)| is_storage(one.kind)) {
            for (index, descriptor) in binding.descriptors.iter().enumerate() {
                let is_array = binding.descriptors.len() > 1;
                let element = if is_array { format!(".{index}") } else { String::new() };
                let name = format!("{}.{}{element}", point.set, point.binding);
                named.extend(descriptor.buffer.map(|id| (name, id)));
            }
        }

        let addresses = case.buffers.values().flat_map(|buffer| buffer.addresses.values());
        for id in addresses.collect::<BTreeSet<_>>() {
            named.extend(case.buffers.get(id).map(|buffer| (buffer.name.clone(), *id)));
        }
        Self(named.into_iter().map(|(name, id)| (name, id, resources.snapshot(id))).collect())
    }

    /// `name[index]=value` for each word that has changed since.
    pub fn changes(&self, resources: &Resources<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, id, before) in &self.0 {
            let words = before.chunks(4).zip(resources.contents(*id).bytes.chunks(4));
            for (index, (_, new)) in words.enumerate().filter(|(_, (old, new))| old != new) {
                let value = new.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
                lines.push(format!("{name}[{index}]={value}"));
            }
        }
        lines
    }
}

/// A line for each attachment, with a digest of its texels.
pub fn digests(pipeline: &Pipeline, usage: &Usage, resources: &Resources<'_>) -> Vec<String> {
    let line = |(location, (id, _)): (Option<u32>, Level)| {
        let name = location.map_or("depth".into(), |location| format!("color {location}"));
        let digest = Digest::of(resources.contents(id).bytes).to_string();
        format!("{name}={}", &digest[..16])
    };
    readable_attachments(pipeline, usage).into_iter().map(line).collect()
}

/// The first colour attachment or, with none, the first storage image.
pub fn picture(pipeline: &Pipeline, usage: &Usage, resources: &Resources<'_>) -> Option<Picture> {
    let attachments = readable_attachments(pipeline, usage).into_iter();
    let colors = attachments.filter_map(|(location, level)| location.and(Some(level)));
    let storage_images = (pipeline.bindings.values())
        .filter(|binding| binding.kind == vk::DescriptorType::STORAGE_IMAGE)
        .flat_map(|binding| &binding.descriptors)
        .filter_map(|descriptor| Some((descriptor.buffer?, descriptor.base_mip_level)));

    let (id, mip_level) = colors.chain(storage_images).find(|&(id, _)| is_readable(usage, id))?;
    let plan = usage.images.get(&id)?;
    let [width, height, _] = plan.extent_at(mip_level);
    Some(Picture { size: [width, height], format: plan.format, texels: resources.snapshot(id) })
}

/// By location, and depth by none. A multisampled attachment is read where it is resolved.
fn readable_attachments(pipeline: &Pipeline, usage: &Usage) -> BTreeMap<Option<u32>, Level> {
    let mut readable = BTreeMap::new();
    for (role, attachment) in target_of(pipeline).map(attachments).unwrap_or_default() {
        let location = match role {
            Role::Color { location } | Role::Resolve { location } => Some(location),
            Role::DepthStencil => None,
            Role::Input { .. } => continue,
        };
        let id = attachment.buffer.filter(|&id| is_readable(usage, id));
        readable.extend(id.map(|id| (location, (id, attachment.mip_level))));
    }
    readable
}

fn is_readable(usage: &Usage, id: BufferId) -> bool {
    usage.images.get(&id).is_some_and(|plan| plan.samples == vk::SampleCountFlags::TYPE_1)
}
