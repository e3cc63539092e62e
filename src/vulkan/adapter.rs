//! Loads Vulkan, chooses a physical device, and asks what it offers.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;

use super::error::Error;
use super::features::FeatureChain;
use super::properties::Properties;
use super::recorded::Application;
use crate::case::needs::{FeaturePlace, Offer};
use crate::case::{DeviceRequirement, Extras};

/// The newest Vulkan 1.x that is asked for. Later devices still offer its successors' extensions.
const NEWEST: u32 = 4;

thread_local! {
    static EARLY: RefCell<Option<(Application, Instance)>> = const { RefCell::new(None) };
}

/// Makes the instance that most cases ask for. Any error will show again when one does.
pub fn load_driver_early() {
    let application = Application::of(&Extras::default());
    let instance =
        Instance::create(&application).ok().filter(|instance| instance.find(None).is_ok());

    EARLY.set(instance.map(|instance| (application, instance)));
}

pub struct Instance {
    pub api: ash::Instance,
    /// Also keeps the library loaded.
    entry: ash::Entry,
}

impl Instance {
    fn create(application: &Application) -> Result<Self, Error> {
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            Error::Unavailable(format!(
                "cannot load Vulkan ({error}); install libvulkan and a driver"
            ))
        })?;
        let application = application.info().api_version(vk::make_api_version(0, 1, NEWEST, 0));
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);

        // Without this the loader hides a driver that is not fully conformant, such as MoltenVK.
        let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
        if offers(&entry, "VK_KHR_portability_enumeration") {
            info = info
                .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
                .enabled_extension_names(&portability);
        }

        let api = unsafe { entry.create_instance(&info, None) }.map_err(no_driver)?;
        Ok(Self { api, entry })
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
    /// The smallest and the largest that a stage may require.
    pub subgroup_sizes: [u32; 2],
    pub properties: Properties,
    pub extensions: BTreeSet<String>,
}

impl Adapter {
    pub fn choose(wanted: Option<&str>, application: &Application) -> Result<Self, Error> {
        let instance = match EARLY.take() {
            Some((early, instance)) if early == *application => instance,
            // The driver stays loaded while it has an instance.
            _other => Instance::create(application)?,
        };
        let handle = instance.find(wanted)?;
        let name = instance.name(handle);
        let basics = unsafe { instance.api.get_physical_device_properties(handle) };
        let minor = vk::api_version_minor(basics.api_version).min(NEWEST);
        if minor < 2 {
            return Err(Error::Unavailable(format!(
                "{name} has Vulkan 1.{minor}, and 1.2 is needed"
            )));
        }

        let extensions = unsafe { instance.api.enumerate_device_extension_properties(handle) };
        let extensions = extensions.map_err(no_driver)?;
        let extensions = extensions.iter().map(|one| text(one.extension_name_as_c_str())).collect();

        let properties = Properties::query(&instance.api, handle, minor, &extensions);
        let driver_version = text(properties.vulkan_1_2.driver_info_as_c_str());
        let own_minor = vk::api_version_minor(basics.api_version);

        Ok(Self {
            description: format!("{name}, {driver_version}"),
            name,
            driver_name: text(properties.vulkan_1_2.driver_name_as_c_str()),
            driver_version,
            api_version: format!("1.{own_minor}.{}", vk::api_version_patch(basics.api_version)),
            instance,
            handle,
            minor,
            limits: basics.limits,
            subgroup_sizes: [
                properties.subgroup_sizes.min_subgroup_size,
                properties.subgroup_sizes.max_subgroup_size,
            ],
            properties,
            extensions,
        })
    }

    /// `None` if neither its version nor its extensions know the feature.
    pub fn place_of(&self, feature: &str) -> Option<FeaturePlace> {
        FeaturePlace::of(feature, self.minor, |name| self.extensions.contains(name))
    }

    fn has_feature(&self, feature: &str) -> bool {
        let Some(place) = self.place_of(feature) else { return false };
        let mut chain = FeatureChain::new();
        chain.flag(place);

        let query = self.instance.api.fp_v1_1().get_physical_device_features2;
        unsafe { query(self.handle, chain.head()) };
        *chain.flag(place) == vk::TRUE
    }
}

impl Offer for Adapter {
    fn minor(&self) -> u32 {
        self.minor
    }

    fn has(&self, requirement: &DeviceRequirement) -> bool {
        let subgroups = &self.properties.vulkan_1_1;

        match requirement {
            DeviceRequirement::Feature(name) => self.has_feature(name),
            DeviceRequirement::Property(name) => self.properties.is_true(name),
            DeviceRequirement::DeviceExtension(name) => self.extensions.contains(name),
            DeviceRequirement::InstanceExtension(name) => offers(&self.instance.entry, name),
            DeviceRequirement::ApiVersion { minor } => *minor <= self.minor,
            DeviceRequirement::SubgroupOperations(wanted) => {
                subgroups.subgroup_supported_operations.contains(*wanted)
            }
            DeviceRequirement::SubgroupStages(wanted) => {
                subgroups.subgroup_supported_stages.contains(*wanted)
            }
        }
    }
}

fn offers(entry: &ash::Entry, extension: &str) -> bool {
    let all = unsafe { entry.enumerate_instance_extension_properties(None) };
    all.unwrap_or_default().iter().any(|one| text(one.extension_name_as_c_str()) == extension)
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn no_driver(result: vk::Result) -> Error {
    Error::Unavailable(format!("no Vulkan driver works here (VK_{result:?}); install one"))
}
