//! Decides what a device is opened with, and what speaks against using it.

use std::collections::BTreeSet;

use super::needs::Needs;
use crate::case::DeviceRequirement;
use crate::case::needs::{Demand, Selection, needs_instance_extension};
use crate::vulkan::adapter::Adapter;

/// What a device is opened with, by the names in Vulkan's specification.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enabled {
    pub extensions: BTreeSet<String>,
    pub features: BTreeSet<&'static str>,
}

pub struct Agreement {
    /// All that is needed and that the device has, even if there are objections.
    pub enabled: Enabled,
    /// A clause for each thing that the device lacks, and for each limit that is exceeded.
    pub objections: Vec<String>,
}

pub fn negotiate(adapter: &Adapter, needs: &Needs) -> Agreement {
    let Selection { chosen, mut unmet, .. } = Selection::of(&needs.demands, adapter);

    let mut enabled = Enabled::default();
    for requirement in chosen {
        match requirement {
            // The instance has no extensions. Those that need one, as for windows, change no shader.
            DeviceRequirement::DeviceExtension(name)
                if !needs_instance_extension(&name, adapter.minor) =>
            {
                enabled.extensions.insert(name);
            }
            DeviceRequirement::Feature(name) => {
                enabled.features.extend(adapter.place_of(&name).map(|place| place.feature()));
            }
            _ => {}
        }
    }

    unmet.dedup_by(|one, other| one.ways == other.ways && !one.ways.is_empty());
    let mut objections: Vec<_> = unmet.iter().map(objection).collect();

    // The limits of what a device lacks are zero, and would only repeat that.
    if objections.is_empty() {
        objections.extend(needs.limits.exceeded(&adapter.properties));
        objections.extend(needs.stage_rules.broken(&adapter.properties));
    }
    objections.extend(settle_addresses(&mut enabled));

    Agreement { enabled, objections }
}

/// Vulkan forbids its two ways to take addresses on one device. With `--force` the core one stays.
fn settle_addresses(enabled: &mut Enabled) -> Option<String> {
    const OLDER: &str = "VK_EXT_buffer_device_address";

    if !enabled.features.contains("bufferDeviceAddress") || !enabled.extensions.remove(OLDER) {
        return None;
    }
    enabled.features.remove("bufferDeviceAddressEXT");
    Some(format!("it needs both {OLDER} and bufferDeviceAddress, which exclude each other"))
}

fn objection(Demand { ways, subject }: &Demand) -> String {
    let ways: Vec<_> = ways.iter().map(describe).collect();

    match ways.is_empty() {
        true => format!("no way is known to enable {subject} in Vulkan"),
        false => format!("the device lacks {}, which {subject} needs", ways.join(" and ")),
    }
}

fn describe(requirement: &DeviceRequirement) -> String {
    use DeviceRequirement::*;

    match requirement {
        Feature(name) => format!("the feature {name}"),
        Property(name) => format!("the property {name}"),
        DeviceExtension(name) | InstanceExtension(name) => name.clone(),
        ApiVersion { minor } => format!("Vulkan 1.{minor}"),
        SubgroupOperations(operations) => format!("{operations:?} subgroup operations"),
        SubgroupStages(stages) => format!("subgroup operations in the {stages:?} stage"),
    }
}
