//! Matches what a case needs with what a device offers.

use std::collections::BTreeSet;

use super::adapter::Adapter;
use super::feature_structures;
use crate::case::Case;

/// What one or more cases ask of a device.
#[derive(Clone, Debug, Default)]
pub struct Needs {}

impl Needs {
    /// For a case that is complete.
    pub fn of(_case: &Case) -> Self {
        Self {}
    }

    pub fn merge(&mut self, _other: &Self) {}
}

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

pub fn negotiate(adapter: &Adapter, _needs: &Needs) -> Agreement {
    let known = adapter.extensions.iter().filter(|name| {
        feature_structures::of_extension(name).is_some()
            || *name == "VK_KHR_deferred_host_operations"
    });
    let enabled = Enabled { extensions: known.cloned().collect(), features: BTreeSet::new() };
    Agreement { enabled, objections: Vec::new() }
}
