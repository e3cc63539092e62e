//! Things that a case needs, each with the ways to get it.

use std::collections::BTreeSet;

use super::registry;
use crate::case::DeviceRequirement;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand {
    /// Any one is enough, and earlier ones are preferred. There are none if Vulkan has no way.
    pub ways: Vec<DeviceRequirement>,
    /// What in the case needs it, such as "the capability Int64".
    pub subject: String,
}

#[derive(Clone, Debug, Default)]
pub struct Demands {
    pub(super) all: BTreeSet<Demand>,
    /// That needs a feature only on a device whose Vulkan memory model is enabled.
    pub(super) uses_device_scope: bool,
}

impl Demands {
    pub fn merge(&mut self, other: &Self) {
        self.all.extend(other.all.iter().cloned());
        self.uses_device_scope |= other.uses_device_scope;
    }

    pub(super) fn any_of(&mut self, ways: Vec<DeviceRequirement>, subject: &str) {
        self.all.insert(Demand { ways, subject: subject.into() });
    }

    pub fn feature(&mut self, name: &str, subject: &str) {
        self.any_of(vec![DeviceRequirement::Feature(name.into())], subject);
    }

    pub(super) fn feature_if(&mut self, is_needed: bool, name: &str, subject: &str) {
        if is_needed {
            self.feature(name, subject);
        }
    }

    /// The version that includes it will do as well.
    pub fn extension(&mut self, name: &str, subject: &str) {
        let own = DeviceRequirement::DeviceExtension(name.into());
        self.any_of(registry::promotion(name).into_iter().chain([own]).collect(), subject);
    }

    /// A feature, or an extension if the name is one.
    pub(super) fn named(&mut self, name: &str, subject: &str) {
        match name.starts_with("VK_") {
            true => self.extension(name, subject),
            false => self.feature(name, subject),
        }
    }

    /// The name in each row whose flag is among `flags`.
    pub fn for_flags(&mut self, flags: u32, table: &[(u32, &str)], subject: &str) {
        for (_, name) in table.iter().filter(|(flag, _)| flags & flag != 0) {
            self.named(name, subject);
        }
    }
}
