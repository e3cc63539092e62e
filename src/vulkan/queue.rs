//! Records commands, runs them and waits for their end.

use ash::vk;

use super::error::{Activity, Error};
use super::objects::Objects;
use super::watchdog::Watchdog;

pub struct Queue<'a> {
    api: &'a ash::Device,
    watchdog: &'a Watchdog,
    handle: vk::Queue,
    commands: vk::CommandBuffer,
}

impl<'a> Queue<'a> {
    pub fn create(objects: &Objects<'a>, watchdog: &'a Watchdog) -> Result<Self, Error> {
        let (api, family) = (objects.api(), objects.device.queue_family);
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        let made = unsafe { api.create_command_pool(&info, None) };
        let pool = objects.own("vkCreateCommandPool", made, ash::Device::destroy_command_pool)?;

        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let made = unsafe { api.allocate_command_buffers(&info) };
        let commands = made.map_err(Error::from_call("vkAllocateCommandBuffers"))?[0];
        Ok(Self { api, watchdog, handle: unsafe { api.get_device_queue(family, 0) }, commands })
    }

    /// Afterwards the host and later commands see all that these wrote.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<(), Error> {
        let (api, commands) = (self.api, [self.commands]);
        self.watchdog.watch(Activity::Running, || unsafe {
            let once = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            api.begin_command_buffer(self.commands, &once)
                .map_err(Error::from_call("vkBeginCommandBuffer"))?;
            record(self.commands);
            barrier(api, self.commands);
            api.end_command_buffer(self.commands)
                .map_err(Error::from_call("vkEndCommandBuffer"))?;

            let batch = vk::SubmitInfo::default().command_buffers(&commands);
            api.queue_submit(self.handle, &[batch], vk::Fence::null())
                .map_err(Error::from_call("vkQueueSubmit"))?;
            api.queue_wait_idle(self.handle).map_err(Error::from_call("vkQueueWaitIdle"))
        })
    }
}

/// Orders everything before it with everything after it.
pub fn barrier(api: &ash::Device, commands: vk::CommandBuffer) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stages};

    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
    let (from, to) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
    unsafe {
        api.cmd_pipeline_barrier(commands, from, to, Default::default(), &[memory], &[], &[]);
    }
}
