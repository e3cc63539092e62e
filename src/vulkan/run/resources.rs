//! The contents of a case's buffers, and their copies on the device.
//!
//! Between commands the host has the contents. A command first brings the copies that it uses up
//! to date, and what it may have written is read back.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspects, ImageViewType};

use super::image::{Image, known_texel_size};
use crate::case::data::{Contents, aspects};
use crate::case::usage::{Access, Form, ImageCopy, Usage};
use crate::case::{BufferId, Case};
use crate::vulkan::error::Error;
use crate::vulkan::memory::MappedBuffer;
use crate::vulkan::objects::Objects;
use crate::vulkan::queue::{Queue, barrier};

/// With a count of the changes to the contents, to tell whether a copy has the last.
struct Versioned<T> {
    value: T,
    version: u64,
}

/// No contents have this version.
const STALE: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViewKind {
    /// Every level from the first on, and one aspect.
    Shader,
    Attachment,
    /// One level and one aspect, for both the framebuffer and the descriptor.
    InputAttachment,
}

pub struct Resources<'a> {
    objects: &'a Objects<'a>,
    usage: &'a Usage,
    contents: BTreeMap<BufferId, Versioned<Arc<Vec<u8>>>>,
    /// Of those that are images, on the device or not.
    extents: BTreeMap<BufferId, [u32; 3]>,
    buffers: BTreeMap<BufferId, Versioned<MappedBuffer>>,
    images: BTreeMap<(BufferId, ImageCopy), Versioned<Image>>,
    views: BTreeMap<(vk::Image, ViewKind, u32), vk::ImageView>,
}

impl<'a> Resources<'a> {
    pub fn create(objects: &'a Objects<'a>, case: &Case, usage: &'a Usage) -> Result<Self, Error> {
        let (mut contents, extents) = (BTreeMap::new(), usage.extents(case));
        for (&id, buffer) in &case.buffers {
            let mut bytes = buffer.contents.clone();
            if let Some(plan) = usage.images.get(&id) {
                let length = known_texel_size(plan.format)? * plan.texels_at(0);
                if bytes.len() < length {
                    Arc::make_mut(&mut bytes).resize(length, 0);
                }
            }
            contents.insert(id, Versioned { value: bytes, version: 0 });
        }

        let mut buffers = BTreeMap::new();
        for (&id, &flags) in &usage.buffers {
            let value = MappedBuffer::create(objects, contents[&id].value.len(), flags)?;
            buffers.insert(id, Versioned { value, version: STALE });
        }

        let (images, views) = (BTreeMap::new(), BTreeMap::new());
        let mut resources = Self { objects, usage, contents, extents, buffers, images, views };
        resources.write_addresses(case)?;
        Ok(resources)
    }

    fn write_addresses(&mut self, case: &Case) -> Result<(), Error> {
        for (&id, buffer) in &case.buffers {
            for (&offset, target) in &buffer.addresses {
                let Some(target) = self.buffers.get(target) else { continue };
                let address = target.value.address(self.objects.api());
                self.write(id, offset, &address.to_le_bytes())?;
            }
        }
        Ok(())
    }

    pub fn contents(&self, id: BufferId) -> Contents<'_> {
        Contents {
            bytes: self.contents.get(&id).map_or(&[], |contents| &contents.value),
            extent: self.extents.get(&id).copied(),
        }
    }

    /// The contents as they are now, which later commands leave alone.
    pub fn snapshot(&self, id: BufferId) -> Arc<Vec<u8>> {
        self.contents.get(&id).map(|contents| contents.value.clone()).unwrap_or_default()
    }

    pub fn write(&mut self, id: BufferId, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let contents = self.contents.get_mut(&id).map(Versioned::change);
        let place = contents.and_then(|all| all.get_mut(offset as usize..)?.get_mut(..bytes.len()));
        let beyond = || Error::Refused("a command writes beyond the end of a buffer".into());
        place.ok_or_else(beyond)?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn copy(&mut self, from: BufferId, to: BufferId) -> Result<(), Error> {
        if let Some(&extent) = self.extents.get(&from) {
            self.extents.entry(to).or_insert(extent);
        }

        let bytes = self.snapshot(from);
        let is_on_device = self.usage.is_on_device(to);
        match self.contents.get_mut(&to) {
            // A buffer that is only copied to needs no size of its own.
            Some(contents) if !is_on_device && contents.value.len() <= bytes.len() => {
                contents.value = bytes;
                Ok(())
            }
            _ => self.write(to, 0, &bytes),
        }
    }

    /// For a buffer that a command uses as one.
    pub fn buffer(&self, id: BufferId) -> &MappedBuffer {
        &self.buffers[&id].value
    }

    fn image(&mut self, id: BufferId, copy: ImageCopy) -> Result<&mut Versioned<Image>, Error> {
        Ok(match self.images.entry((id, copy)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let value = Image::create(self.objects, self.usage.images[&id])?;
                entry.insert(Versioned { value, version: STALE })
            }
        })
    }

    /// For a buffer that a command uses as an image.
    pub fn view(
        &mut self,
        id: BufferId,
        copy: ImageCopy,
        kind: ViewKind,
        mip_level: u32,
    ) -> Result<vk::ImageView, Error> {
        let &Image { handle, plan, .. } = &self.image(id, copy)?.value;
        if let Some(&view) = self.views.get(&(handle, kind, mip_level)) {
            return Ok(view);
        }
        if mip_level >= plan.mip_levels {
            return Err(Error::Refused(format!("an image has no mip level {mip_level}")));
        }

        let all = aspects(plan.format);
        let is_one_aspect = kind != ViewKind::Attachment && all.contains(Aspects::DEPTH);
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(if is_one_aspect { Aspects::DEPTH } else { all })
            .base_mip_level(mip_level)
            .level_count(if kind == ViewKind::Shader { plan.mip_levels - mip_level } else { 1 })
            .layer_count(plan.shape.layers);
        let view_type = match plan.shape.view_type {
            own if kind == ViewKind::Shader => own,
            own @ (ImageViewType::TYPE_1D | ImageViewType::TYPE_1D_ARRAY) => own,
            _ if plan.shape.layers > 1 => ImageViewType::TYPE_2D_ARRAY,
            _ => ImageViewType::TYPE_2D,
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(view_type)
            .format(plan.format)
            .subresource_range(range);

        let made = unsafe { self.objects.api().create_image_view(&info, None) };
        let view = self.objects.own("vkCreateImageView", made, ash::Device::destroy_image_view)?;
        self.views.insert((handle, kind, mip_level), view);
        Ok(view)
    }

    /// Runs the commands of `record`, which touch the buffers in these ways.
    pub fn submit(
        &mut self,
        queue: &Queue<'_>,
        accesses: &[Access],
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<(), Error> {
        let mut uploads = Vec::new();
        let mut downloads = BTreeMap::new();
        for &Access { buffer: id, form, writes } in accesses {
            let Form::Image { copy, mip_level, .. } = form else {
                self.refresh_buffer(id);
                continue;
            };
            if self.stage_image(id, copy)? {
                uploads.push((id, copy));
            }
            if writes && self.images[&(id, copy)].value.is_copyable() {
                downloads.insert((id, copy), mip_level);
            }
        }

        let api = self.objects.api();
        queue.submit(|commands| {
            uploads.iter().for_each(|key| self.images[key].value.record_upload(api, commands));
            barrier(api, commands);
            record(commands);
            for (key, &mip_level) in &downloads {
                self.images[key].value.record_download(api, commands, mip_level);
            }
        })?;

        for access in accesses.iter().filter(|access| access.writes) {
            if let Form::Buffer(_) = access.form {
                self.read_buffer_back(access.buffer);
            }
        }
        // A snapshot comes first, so that what was drawn stands.
        for ((id, copy), mip_level) in downloads.into_iter().rev() {
            self.read_image_back(id, copy, mip_level);
        }
        Ok(())
    }

    fn refresh_buffer(&mut self, id: BufferId) {
        let contents = &self.contents[&id];
        if let Some(buffer) =
            self.buffers.get_mut(&id).filter(|one| one.version != contents.version)
        {
            buffer.value.bytes_mut()[..contents.value.len()].copy_from_slice(&contents.value);
            buffer.version = contents.version;
        }
    }

    /// Returns whether the image must be uploaded.
    fn stage_image(&mut self, id: BufferId, copy: ImageCopy) -> Result<bool, Error> {
        let (texels, version) = (self.snapshot(id), self.contents[&id].version);
        let image = self.image(id, copy)?;
        let is_stale = image.version != version;
        if is_stale {
            image.value.stage(&texels);
            image.version = version;
        }
        Ok(is_stale)
    }

    fn read_buffer_back(&mut self, id: BufferId) {
        if let (Some(contents), Some(buffer)) =
            (self.contents.get_mut(&id), self.buffers.get_mut(&id))
        {
            let bytes = &buffer.value.bytes()[..contents.value.len()];
            // Contents that stay the same leave the images of this buffer as they are.
            if bytes != contents.value.as_slice() {
                contents.change().copy_from_slice(bytes);
                buffer.version = contents.version;
            }
        }
    }

    fn read_image_back(&mut self, id: BufferId, copy: ImageCopy, mip_level: u32) {
        if let (Some(contents), Some(image)) =
            (self.contents.get_mut(&id), self.images.get_mut(&(id, copy)))
        {
            image.value.unstage(mip_level, contents.change());
            image.version = contents.version;
        }
    }
}

impl Versioned<Arc<Vec<u8>>> {
    fn change(&mut self) -> &mut [u8] {
        self.version += 1;
        Arc::make_mut(&mut self.value).as_mut_slice()
    }
}
