//! A compute pipeline, and one workgroup of it run on fixed buffer contents.

use std::slice;

use ash::vk;
use reducer_passes::reflect::Descriptor;

use super::device::Device;
use super::error::Error;
use super::layout::{BuiltLayout, descriptor_type};
use super::plan::{Pipeline, Shader};

const SMALLEST_BUFFER: u64 = 4096;
const LARGEST_TOTAL: u64 = 256 << 20;

/// Small, so that a word is a safe index or trip count, and without a short period.
fn initial_word(index: usize) -> u32 {
    ((index * 7 + 3) % 23) as u32
}

pub fn create_pipeline(
    device: &Device<'_>,
    shader: &Shader,
    layout: &BuiltLayout,
) -> Result<vk::Pipeline, Error> {
    let stage = device.stage(shader)?;
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.handle);
    let no_cache = vk::PipelineCache::null();
    let made = unsafe { device.api.create_compute_pipelines(no_cache, &[info], None) };
    device.own_pipeline("vkCreateComputePipelines", made)
}

/// Returns `set.binding[index]=value` for each word that changed.
pub fn run(
    device: &Device<'_>,
    pipeline: &Pipeline,
    layout: &BuiltLayout,
    handle: vk::Pipeline,
) -> Result<Vec<String>, Error> {
    let sizes =
        pipeline.descriptors.iter().map(|one| size_of(one).saturating_mul(one.count.into()));
    if sizes.fold(pipeline.push_constant_bytes(), u64::saturating_add) > LARGEST_TOTAL {
        let limit = LARGEST_TOTAL >> 20;
        return Err(Error::Refused(format!("its buffers take more than the {limit} MiB of --run")));
    }
    let sets = allocate_sets(device, pipeline, layout)?;
    let mut buffers = Vec::new();
    for descriptor in &pipeline.descriptors {
        for element in 0..descriptor.count {
            buffers.push(Buffer::bind(device, sets[descriptor.set as usize], descriptor, element)?);
        }
    }
    let push_constants = vec![0; pipeline.push_constant_bytes() as usize];
    submit(device, |api, commands| unsafe {
        let compute = vk::PipelineBindPoint::COMPUTE;
        api.cmd_bind_pipeline(commands, compute, handle);
        if !sets.is_empty() {
            api.cmd_bind_descriptor_sets(commands, compute, layout.handle, 0, &sets, &[]);
        }
        if !push_constants.is_empty() {
            api.cmd_push_constants(commands, layout.handle, pipeline.stages(), 0, &push_constants);
        }
        api.cmd_dispatch(commands, 1, 1, 1);
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        api.cmd_pipeline_barrier(commands, from, to, Default::default(), &[visible], &[], &[]);
    })?;
    Ok(buffers.iter().flat_map(Buffer::changes).collect())
}

fn size_of(descriptor: &Descriptor) -> u64 {
    descriptor.bytes.div_ceil(16).saturating_mul(16).max(SMALLEST_BUFFER)
}

fn allocate_sets(
    device: &Device<'_>,
    pipeline: &Pipeline,
    layout: &BuiltLayout,
) -> Result<Vec<vk::DescriptorSet>, Error> {
    if layout.sets.is_empty() {
        return Ok(Vec::new());
    }
    let size = |one: &Descriptor| vk::DescriptorPoolSize {
        ty: descriptor_type(one.kind),
        descriptor_count: one.count,
    };
    let sizes: Vec<_> = pipeline.descriptors.iter().map(size).collect();
    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(layout.sets.len() as u32)
        .pool_sizes(&sizes);
    let made = unsafe { device.api.create_descriptor_pool(&info, None) };
    let pool = device.own("vkCreateDescriptorPool", made, ash::Device::destroy_descriptor_pool)?;
    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layout.sets);
    unsafe { device.api.allocate_descriptor_sets(&info) }
        .map_err(Error::from_call("vkAllocateDescriptorSets"))
}

/// Records commands, runs them, and waits for their end.
fn submit(
    device: &Device<'_>,
    record: impl FnOnce(&ash::Device, vk::CommandBuffer),
) -> Result<(), Error> {
    let api = &device.api;
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
    let made = unsafe { api.create_command_pool(&info, None) };
    let pool = device.own("vkCreateCommandPool", made, ash::Device::destroy_command_pool)?;
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    unsafe {
        let commands = api
            .allocate_command_buffers(&info)
            .map_err(Error::from_call("vkAllocateCommandBuffers"))?;
        api.begin_command_buffer(commands[0], &Default::default())
            .map_err(Error::from_call("vkBeginCommandBuffer"))?;
        record(api, commands[0]);
        api.end_command_buffer(commands[0]).map_err(Error::from_call("vkEndCommandBuffer"))?;
        let queue = api.get_device_queue(device.queue_family, 0);
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        api.queue_submit(queue, &[batch], vk::Fence::null())
            .map_err(Error::from_call("vkQueueSubmit"))?;
        api.queue_wait_idle(queue).map_err(Error::from_call("vkQueueWaitIdle"))
    }
}

struct Buffer {
    name: String,
    /// Mapped for as long as the device lasts.
    words: *mut u32,
    length: usize,
}

impl Buffer {
    fn bind(
        device: &Device<'_>,
        set: vk::DescriptorSet,
        descriptor: &Descriptor,
        element: u32,
    ) -> Result<Self, Error> {
        let size = size_of(descriptor);
        let (buffer, words) = create_mapped(device, size)?;
        let length = size as usize / 4;
        for index in 0..length {
            // SAFETY: the mapping holds `length` words.
            unsafe { words.add(index).write(initial_word(index)) };
        }
        let range = [vk::DescriptorBufferInfo { buffer, offset: 0, range: size }];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(descriptor.binding)
            .dst_array_element(element)
            .descriptor_type(descriptor_type(descriptor.kind))
            .buffer_info(&range);
        unsafe { device.api.update_descriptor_sets(&[write], &[]) };
        let element = if descriptor.count > 1 { format!(".{element}") } else { String::new() };
        Ok(Self {
            name: format!("{}.{}{element}", descriptor.set, descriptor.binding),
            words,
            length,
        })
    }

    fn changes(&self) -> impl Iterator<Item = String> {
        // SAFETY: the mapping holds `length` words, and the device is idle.
        let words = unsafe { slice::from_raw_parts(self.words, self.length) };
        let changed =
            words.iter().enumerate().filter(|&(index, &word)| word != initial_word(index));
        changed.map(|(index, word)| format!("{}[{index}]={word}", self.name))
    }
}

fn create_mapped(device: &Device<'_>, size: u64) -> Result<(vk::Buffer, *mut u32), Error> {
    let api = &device.api;
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
    let info = vk::BufferCreateInfo::default().size(size).usage(usage);
    let made = unsafe { api.create_buffer(&info, None) };
    let buffer = device.own("vkCreateBuffer", made, ash::Device::destroy_buffer)?;
    let needs = unsafe { api.get_buffer_memory_requirements(buffer) };
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(coherent_memory(device, needs.memory_type_bits)?);
    let made = unsafe { api.allocate_memory(&info, None) };
    let memory = device.own("vkAllocateMemory", made, ash::Device::free_memory)?;
    unsafe { api.bind_buffer_memory(buffer, memory, 0) }
        .map_err(Error::from_call("vkBindBufferMemory"))?;
    let mapped = unsafe { api.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) };
    Ok((buffer, mapped.map_err(Error::from_call("vkMapMemory"))?.cast()))
}

fn coherent_memory(device: &Device<'_>, allowed: u32) -> Result<u32, Error> {
    let adapter = device.adapter;
    let memory =
        unsafe { adapter.instance.api.get_physical_device_memory_properties(adapter.handle) };
    let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    let mut kinds = (0..).zip(memory.memory_types_as_slice());
    let found = kinds
        .find(|(index, kind)| allowed >> index & 1 == 1 && kind.property_flags.contains(wanted));
    found.map(|(index, _)| index).ok_or_else(|| {
        Error::Refused("--run needs memory that the host can map, and the device has none".into())
    })
}
