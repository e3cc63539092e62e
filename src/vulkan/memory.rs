//! Device memory, and buffers that the host can read and write.

use std::slice;

use ash::vk::{self, MemoryPropertyFlags as Properties};

use super::error::Error;
use super::objects::Objects;

/// The host touches its bytes only while the device is idle.
pub struct MappedBuffer {
    pub handle: vk::Buffer,
    /// Mapped for as long as the objects last.
    start: *mut u8,
    length: usize,
}

impl MappedBuffer {
    pub fn create(
        objects: &Objects<'_>,
        length: usize,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, Error> {
        let api = objects.api();
        // Vulkan has no empty buffers.
        let length = if length == 0 { 16 } else { length };
        let info = vk::BufferCreateInfo::default().size(length as u64).usage(usage);
        let made = unsafe { api.create_buffer(&info, None) };
        let handle = objects.own("vkCreateBuffer", made, ash::Device::destroy_buffer)?;

        let mappable = Properties::HOST_VISIBLE | Properties::HOST_COHERENT;
        let memory = allocate(
            objects,
            unsafe { api.get_buffer_memory_requirements(handle) },
            [mappable | Properties::HOST_CACHED, mappable],
            usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS),
        )?;
        unsafe { api.bind_buffer_memory(handle, memory, 0) }
            .map_err(Error::from_call("vkBindBufferMemory"))?;

        let mapped = unsafe { api.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) };
        let start = mapped.map_err(Error::from_call("vkMapMemory"))?.cast::<u8>();
        // SAFETY: the mapping holds `length` bytes.
        unsafe { start.write_bytes(0, length) };
        Ok(Self { handle, start, length })
    }

    pub fn holding(
        objects: &Objects<'_>,
        bytes: &[u8],
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, Error> {
        let mut buffer = Self::create(objects, bytes.len(), usage)?;
        buffer.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
        Ok(buffer)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping holds `length` bytes, and the device is idle.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`.
        unsafe { slice::from_raw_parts_mut(self.start, self.length) }
    }

    /// For a buffer with the usage `SHADER_DEVICE_ADDRESS`.
    pub fn address(&self, api: &ash::Device) -> vk::DeviceAddress {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.handle);
        unsafe { api.get_buffer_device_address(&info) }
    }
}

/// A device that only compiles, as RADV's does without a GPU, has none.
pub fn has_memory(objects: &Objects<'_>) -> bool {
    MappedBuffer::create(objects, 0, vk::BufferUsageFlags::STORAGE_BUFFER).is_ok()
}

pub fn back_image(objects: &Objects<'_>, image: vk::Image) -> Result<(), Error> {
    let api = objects.api();
    let needs = unsafe { api.get_image_memory_requirements(image) };
    let memory = allocate(objects, needs, [Properties::DEVICE_LOCAL, Properties::empty()], false)?;
    unsafe { api.bind_image_memory(image, memory, 0) }
        .map_err(Error::from_call("vkBindImageMemory"))
}

/// With the first of `choices` that some type of memory has.
fn allocate(
    objects: &Objects<'_>,
    needs: vk::MemoryRequirements,
    choices: [Properties; 2],
    has_address: bool,
) -> Result<vk::DeviceMemory, Error> {
    let adapter = objects.device.adapter;
    let memory =
        unsafe { adapter.instance.api.get_physical_device_memory_properties(adapter.handle) };
    let with = |wanted: Properties| {
        (0..).zip(memory.memory_types_as_slice()).find(|(index, kind)| {
            let heap = memory.memory_heaps[kind.heap_index as usize];
            let is_allowed = needs.memory_type_bits >> index & 1 == 1;
            is_allowed && kind.property_flags.contains(wanted) && needs.size <= heap.size
        })
    };
    let Some((index, _)) = choices.into_iter().find_map(with) else {
        return Err(Error::Refused(format!("the device has no memory for {} bytes", needs.size)));
    };

    let mut addressed =
        vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let mut info =
        vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    if has_address {
        info = info.push_next(&mut addressed);
    }

    match unsafe { objects.api().allocate_memory(&info, None) } {
        Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY) => {
            Err(Error::Refused("the device has too little memory for its data".into()))
        }
        made => objects.own("vkAllocateMemory", made, ash::Device::free_memory),
    }
}
