//! Lowers the SPIR-V version as far as the module allows.

use crate::analysis::Snapshot;
use crate::analysis::requirements::{Declared, promoted_in};
use crate::edit::{Edit, Opportunity};
use crate::ir::{Instruction, Version};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    if snapshot.policy().keep_version {
        return Vec::new();
    }

    let current = Declared::by(snapshot);
    // Other extensions state the version that they need only in prose.
    if snapshot.instruction_count() == 0
        || !current.extensions.iter().all(|name| promoted_in(name).is_some())
        || snapshot.instructions().any(Instruction::is_opaque)
    {
        return Vec::new();
    }
    let lower = (0..snapshot.version().minor().min(7)).map(Version::one_dot);
    let allowed = lower.filter(|&version| {
        snapshot.requirements().allow(&current, &Declared { version, ..current.clone() })
    });
    // After the lowest, only versions that changed the rules for old instructions are worth a test.
    let worthwhile =
        allowed.enumerate().filter(|(index, version)| *index == 0 || version.minor() == 4);
    worthwhile
        .map(|(_, version)| {
            Opportunity::new(0, [Edit::SetVersion(version)]).variant(version).keeping_values()
        })
        .collect()
}
