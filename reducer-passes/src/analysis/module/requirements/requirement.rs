//! What a module may need, and whether its declarations meet that.

use rspirv::spirv::Capability;
use rustc_hash::FxHashSet;

use super::versions;
use crate::analysis::snapshot::Snapshot;
use crate::ir::{Position, Version};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    AnyCapability(Vec<u32>),
    AnyExtension(Vec<String>),
    Version(Version),
}

impl Requirement {
    pub(super) fn any_capability(capabilities: &[Capability]) -> Self {
        Self::AnyCapability(capabilities.iter().map(|&capability| capability as u32).collect())
    }
}

/// What a module declares, or would after some removal.
#[derive(Clone, Debug)]
pub struct Enabled {
    /// With those that are implied.
    pub capabilities: FxHashSet<u32>,
    pub extensions: FxHashSet<String>,
    pub version: Version,
}

impl Enabled {
    pub fn by(snapshot: &Snapshot) -> Self {
        Self {
            capabilities: snapshot.capabilities().clone(),
            extensions: snapshot.extensions().collect(),
            version: snapshot.version(),
        }
    }

    pub fn meets(&self, requirement: &Requirement) -> bool {
        match requirement {
            Requirement::AnyCapability(any) => {
                any.iter().any(|capability| self.capabilities.contains(capability))
            }
            Requirement::AnyExtension(any) => any.iter().any(|name| self.has_extension(name)),
            Requirement::Version(version) => *version <= self.version,
        }
    }

    fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
            || versions::promoted_in(name).is_some_and(|version| version <= self.version)
    }
}

#[derive(Default)]
pub struct Requirements {
    /// Each with the first instruction that has it.
    pub all: Vec<(Requirement, Position)>,
    seen: FxHashSet<Requirement>,
}

impl Requirements {
    /// Whether `reduced` meets every requirement that `current` meets.
    pub fn allow(&self, current: &Enabled, reduced: &Enabled) -> bool {
        self.all
            .iter()
            .all(|(requirement, _)| reduced.meets(requirement) || !current.meets(requirement))
    }

    pub(super) fn add(&mut self, requirement: Requirement, at: Position) {
        if self.seen.insert(requirement.clone()) {
            self.all.push((requirement, at));
        }
    }
}
