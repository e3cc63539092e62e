//! An open device.

use std::collections::BTreeSet;
use std::ffi::CString;

use ash::vk;

use super::adapter::Adapter;
use super::error::Error;
use super::features::FeatureChain;
use super::support::Enabled;

/// A device that has it, as MoltenVK does, must be opened with it.
const PORTABILITY_SUBSET: &str = "VK_KHR_portability_subset";

pub struct Device<'a> {
    pub api: ash::Device,
    pub adapter: &'a Adapter,
    pub queue_family: u32,
    pub enabled: Enabled,
}

impl<'a> Device<'a> {
    /// With these extensions and features, and no others.
    pub fn open(adapter: &'a Adapter, enabled: &Enabled) -> Result<Self, Error> {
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

        let portability = adapter.extensions.get(PORTABILITY_SUBSET);
        let names: BTreeSet<_> = enabled.extensions.iter().chain(portability).collect();
        let names = names.iter().filter_map(|name| CString::new(name.as_str()).ok());
        let names: Vec<_> = names.collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();

        let mut features = FeatureChain::new();
        for place in enabled.features.iter().filter_map(|name| adapter.place_of(name)) {
            *features.flag(place) = vk::TRUE;
        }

        if portability.is_some() {
            // These are what any other device has without asking.
            let kind = vk::StructureType::PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR;
            let mut offered = FeatureChain::new();
            offered.flags(kind);
            unsafe {
                (instance.fp_v1_1().get_physical_device_features2)(adapter.handle, offered.head())
            };
            *features.flags(kind) = *offered.flags(kind);
        }

        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        info.p_next = features.head().cast();

        let api =
            unsafe { instance.create_device(adapter.handle, &info, None) }.map_err(|result| {
                Error::Unavailable(format!("cannot open {} (VK_{result:?})", adapter.description))
            })?;
        Ok(Self { api, adapter, queue_family, enabled: enabled.clone() })
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        unsafe { self.api.destroy_device(None) };
    }
}
