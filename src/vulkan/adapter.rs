//! Loads Vulkan, chooses a physical device, and asks what it offers.

use std::collections::BTreeSet;
use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk::{self, StructureType};

use super::error::Error;
use super::feature_structures;
use super::features::{self, Feature, FeatureStruct};

/// The newest Vulkan 1.x that is asked for. Later devices still offer its successors' extensions.
const NEWEST: u32 = 3;

pub struct Instance {
    pub api: ash::Instance,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

impl Instance {
    fn create() -> Result<Self, Error> {
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            Error::Unavailable(format!(
                "cannot load Vulkan ({error}); install libvulkan and a driver"
            ))
        })?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"spv-reduce")
            .api_version(vk::make_api_version(0, 1, NEWEST, 0));
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let api = unsafe { entry.create_instance(&info, None) }.map_err(no_driver)?;
        Ok(Self { api, _entry: entry })
    }

    fn name(&self, device: vk::PhysicalDevice) -> String {
        text(unsafe { self.api.get_physical_device_properties(device) }.device_name_as_c_str())
    }

    fn find(&self, wanted: Option<&str>) -> Result<vk::PhysicalDevice, Error> {
        let devices = unsafe { self.api.enumerate_physical_devices() }.map_err(no_driver)?;
        let names: Vec<_> = devices.iter().map(|&device| self.name(device)).collect();
        let wanted = wanted.unwrap_or("0");
        let by_name =
            || names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
        let index = wanted.parse().ok().filter(|&index| index < names.len()).or_else(|| {
            // A small number that is no index should not match a digit in some name.
            (wanted.len() > 2 || wanted.parse::<usize>().is_err()).then(by_name)?
        });
        index.map(|index| devices[index]).ok_or_else(|| {
            let list = names.iter().enumerate().map(|(index, name)| format!("\n  {index}: {name}"));
            Error::Unavailable(match list.collect::<String>() {
                list if list.is_empty() => "there is no Vulkan device; install a driver".into(),
                list => format!("there is no Vulkan device {wanted:?}; there are:{list}"),
            })
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe { self.api.destroy_instance(None) };
    }
}

pub struct Adapter {
    pub instance: Instance,
    pub handle: vk::PhysicalDevice,
    /// The name, driver and version, for a bug report.
    pub description: String,
    pub name: String,
    /// Such as `radv`.
    pub driver_name: String,
    /// Such as `Mesa 22.3.6`.
    pub driver_version: String,
    /// The device's own, such as `1.3.230`.
    pub api_version: String,
    /// The x of the Vulkan 1.x that is in use.
    pub minor: u32,
    pub limits: vk::PhysicalDeviceLimits,
    /// The smallest and the largest.
    pub subgroup_sizes: [u32; 2],
    pub subgroup_operations: vk::SubgroupFeatureFlags,
    pub subgroup_stages: vk::ShaderStageFlags,
    pub extensions: BTreeSet<String>,
    /// What it offers in its version, and in each extension that has a known structure.
    features: Vec<FeatureStruct>,
}

impl Adapter {
    pub fn choose(wanted: Option<&str>) -> Result<Self, Error> {
        let instance = Instance::create()?;
        let handle = instance.find(wanted)?;
        let name = instance.name(handle);
        let basics = unsafe { instance.api.get_physical_device_properties(handle) };
        let minor = vk::api_version_minor(basics.api_version).min(NEWEST);
        if minor < 2 {
            return Err(Error::Unavailable(format!(
                "{name} has Vulkan 1.{minor}, and 1.2 is needed"
            )));
        }
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut subgroups)
            .push_next(&mut driver);
        unsafe { instance.api.get_physical_device_properties2(handle, &mut properties) };
        let extensions = unsafe { instance.api.enumerate_device_extension_properties(handle) };
        let extensions = extensions.map_err(no_driver)?;
        let mut adapter = Self {
            description: format!("{name}, {}", text(driver.driver_info_as_c_str())),
            name,
            driver_name: text(driver.driver_name_as_c_str()),
            driver_version: text(driver.driver_info_as_c_str()),
            api_version: format!(
                "1.{}.{}",
                vk::api_version_minor(basics.api_version),
                vk::api_version_patch(basics.api_version)
            ),
            subgroup_sizes: [subgroups.subgroup_size; 2],
            instance,
            handle,
            minor,
            limits: basics.limits,
            subgroup_operations: subgroups.supported_operations,
            subgroup_stages: subgroups.supported_stages,
            extensions: extensions.iter().map(|one| text(one.extension_name_as_c_str())).collect(),
            features: Vec::new(),
        };
        adapter.features = adapter.features_with(adapter.extensions.iter().map(String::as_str));
        Ok(adapter)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.iter().any(|block| block.has(feature))
    }

    /// Every feature that the device offers in its version and in these extensions.
    pub fn features_with<'a>(
        &self,
        extensions: impl Iterator<Item = &'a str>,
    ) -> Vec<FeatureStruct> {
        let mut kinds = vec![
            StructureType::PHYSICAL_DEVICE_FEATURES_2,
            StructureType::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
            StructureType::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        ];
        if self.minor >= 3 {
            kinds.push(StructureType::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
        }
        let added = extensions.filter_map(feature_structures::of_extension);
        kinds.extend(added.collect::<BTreeSet<_>>());
        let mut blocks: Vec<_> = kinds.into_iter().map(FeatureStruct::new).collect();
        let query = self.instance.api.fp_v1_1().get_physical_device_features2;
        unsafe { query(self.handle, features::chain(&mut blocks)) };
        blocks
    }

    pub fn can_fetch(&self, format: vk::Format) -> bool {
        let api = &self.instance.api;
        let properties = unsafe { api.get_physical_device_format_properties(self.handle, format) };
        properties.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn no_driver(result: vk::Result) -> Error {
    Error::Unavailable(format!("no Vulkan driver works here (VK_{result:?}); install one"))
}
