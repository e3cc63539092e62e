//! Lowers the SPIR-V version as far as the module allows.

use crate::analysis::Snapshot;
use crate::analysis::module::requirements;
use crate::analysis::module::requirements::Enabled;
use crate::edit::{Edit, Opportunity};
use crate::ir::{Instruction, Position, Version};

const NEWEST_KNOWN_MINOR: u32 = 6;
/// The one version that changed the rules for old instructions.
const STRICTER_VERSION: Version = Version::one_dot(4);

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let current = Enabled::by(snapshot);
    if snapshot.policy().keep_version || !has_known_requirements(snapshot, &current) {
        return Vec::new();
    }

    let is_allowed = |&version: &Version| {
        snapshot
            .requirements()
            .allow(&current, &Enabled { version, ..current.clone() })
    };
    let lower_minors = (0..=NEWEST_KNOWN_MINOR).filter(|&minor| minor < snapshot.version().minor());
    let mut allowed = lower_minors.map(Version::one_dot).filter(is_allowed);

    let lowest = allowed.next();
    let fallback = allowed.find(|&version| version == STRICTER_VERSION);

    let set_version = |version| {
        Opportunity::new(Position::FIRST, [Edit::SetVersion(version)])
            .variant(version)
            .keeping_values()
    };
    lowest.into_iter().chain(fallback).map(set_version).collect()
}

/// An extension that no version includes states only in prose which version it needs.
fn has_known_requirements(snapshot: &Snapshot, enabled: &Enabled) -> bool {
    snapshot.instruction_count() > 0
        && enabled
            .extensions
            .iter()
            .all(|name| requirements::promoted_in(name).is_some())
        && !snapshot.instructions().any(Instruction::is_opaque)
}
