//! Vulkan objects that are destroyed together.

use std::cell::RefCell;

use ash::prelude::VkResult;
use ash::vk;

use super::device::Device;
use super::error::Error;

type Destroy<Handle> = unsafe fn(&ash::Device, Handle, Option<&vk::AllocationCallbacks<'_>>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Objects<'a> {
    pub device: &'a Device<'a>,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl<'a> Objects<'a> {
    pub fn on(device: &'a Device<'a>) -> Self {
        Self { device, cleanups: RefCell::default() }
    }

    pub fn api(&self) -> &'a ash::Device {
        &self.device.api
    }

    /// The object that `call` made, which now lasts as long as the others.
    pub fn own<Handle: Copy + 'static>(
        &self,
        call: &'static str,
        made: VkResult<Handle>,
        destroy: Destroy<Handle>,
    ) -> Result<Handle, Error> {
        let handle = made.map_err(Error::from_call(call))?;
        self.on_drop(move |api| unsafe { destroy(api, handle, None) });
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

    pub fn on_drop(&self, cleanup: impl FnOnce(&ash::Device) + 'static) {
        self.cleanups.borrow_mut().push(Box::new(cleanup));
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(self.api()));
    }
}
