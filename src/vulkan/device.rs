//! An open device, which destroys what was made on it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk;

use super::adapter::Adapter;
use super::error::Error;
use super::features;
use super::plan::Shader;

type Destroy<Handle> = unsafe fn(&ash::Device, Handle, Option<&vk::AllocationCallbacks<'_>>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Device<'a> {
    pub api: ash::Device,
    pub adapter: &'a Adapter,
    pub queue_family: u32,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl<'a> Device<'a> {
    /// With these extensions, and every feature that the device has in them and in its version.
    pub fn open(adapter: &'a Adapter, extensions: &BTreeSet<&str>) -> Result<Self, Error> {
        let instance = &adapter.instance.api;
        let families =
            unsafe { instance.get_physical_device_queue_family_properties(adapter.handle) };
        let with = |wanted| families.iter().position(|family| family.queue_flags.contains(wanted));
        let queue_family = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS)
            .or_else(|| with(vk::QueueFlags::COMPUTE))
            .unwrap_or(0) as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let names: Vec<_> = extensions.iter().filter_map(|&name| CString::new(name).ok()).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let mut blocks = adapter.features_with(extensions.iter().copied());
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        info.p_next = features::chain(&mut blocks).cast();
        let api =
            unsafe { instance.create_device(adapter.handle, &info, None) }.map_err(|result| {
                Error::Unavailable(format!("cannot open {} (VK_{result:?})", adapter.description))
            })?;
        Ok(Self { api, adapter, queue_family, cleanups: RefCell::default() })
    }

    /// The object that `call` made, which now lasts as long as the device.
    pub fn own<Handle: Copy + 'static>(
        &self,
        call: &'static str,
        made: VkResult<Handle>,
        destroy: Destroy<Handle>,
    ) -> Result<Handle, Error> {
        let handle = made.map_err(Error::from_call(call))?;
        self.cleanups.borrow_mut().push(Box::new(move |api| unsafe { destroy(api, handle, None) }));
        Ok(handle)
    }

    pub fn own_pipeline(
        &self,
        call: &'static str,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<vk::Pipeline, Error> {
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        self.own(call, made, ash::Device::destroy_pipeline)
    }

    pub fn stage<'s>(
        &self,
        shader: &'s Shader,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'s>, Error> {
        let info = vk::ShaderModuleCreateInfo::default().code(&shader.code);
        let made = unsafe { self.api.create_shader_module(&info, None) };
        let module = self.own("vkCreateShaderModule", made, ash::Device::destroy_shader_module)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage);
        Ok(stage.module(module).name(&shader.entry))
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.api));
        unsafe { self.api.destroy_device(None) };
    }
}
