//! The passes, one to a file, and the table that orders them.

mod remove_instruction;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

/// Finds one kind of simplification. A pass only describes: it changes nothing, and it need not be
/// sure that an opportunity gives a valid or a simpler module, since both are checked.
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// The usual chance that one of its opportunities loses the bug.
    pub risk: f32,
    find: fn(&Snapshot) -> Box<dyn Iterator<Item = Opportunity> + '_>,
}

impl Pass {
    /// The best first, and neighbours that can share a chunk next to each other. The search takes
    /// only as many as it needs, so a pass whose list could be long builds it lazily.
    pub fn opportunities<'a>(
        &self,
        snapshot: &'a Snapshot,
    ) -> impl Iterator<Item = Opportunity> + use<'a> {
        (self.find)(snapshot)
    }
}

macro_rules! passes {
    ($($name:literal, $risk:literal, $find:path, $summary:literal;)*) => {
        /// Coarse to fine, and within that the safest first.
        pub const PASSES: &[Pass] = &[$(Pass {
            name: $name,
            summary: $summary,
            risk: $risk,
            find: |snapshot| Box::new($find(snapshot).into_iter()),
        }),*];
    };
}

passes! {
    "remove-instruction", 0.1, remove_instruction::find,
        "Removes an instruction, used or not, and gives its users a constant.";
}
