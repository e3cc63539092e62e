//! Data that the device finds by its address.

use ash::vk::{self, BufferUsageFlags as Usage};

use crate::vulkan::error::Error;
use crate::vulkan::memory::MappedBuffer;
use crate::vulkan::objects::Objects;

/// Copies the bytes to a multiple of `alignment`, where they last as long as the objects.
pub fn place(
    objects: &Objects<'_>,
    bytes: &[u8],
    alignment: u32,
    usage: Usage,
) -> Result<vk::DeviceAddress, Error> {
    let alignment = alignment.max(1);
    let length = bytes.len() + alignment as usize;
    let mut buffer = MappedBuffer::create(objects, length, usage | Usage::SHADER_DEVICE_ADDRESS)?;

    let start = buffer.address(objects.api());
    let aligned = start.next_multiple_of(alignment.into());
    buffer.bytes_mut()[(aligned - start) as usize..][..bytes.len()].copy_from_slice(bytes);
    Ok(aligned)
}
