//! What a pass is to the search.

use std::fmt;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::interpret::Trace;
use crate::ir::Tag;

/// Whether the search has found that the bug needs this instruction.
pub type IsNeeded<'a> = &'a dyn Fn(Tag) -> bool;

/// What is known of a module, beyond its text.
#[derive(Clone, Copy)]
pub struct Guidance<'a> {
    pub is_needed: IsNeeded<'a>,
    /// Of a run of this very module.
    pub trace: Option<&'a Trace>,
}

pub type Opportunities<'a> = Box<dyn Iterator<Item = Opportunity> + 'a>;

/// Finds one kind of simplification. A pass only describes: it changes nothing, and it need not be
/// sure that an opportunity gives a valid or a simpler module, since both are checked.
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// The usual chance that one of its opportunities loses the bug.
    pub risk: f32,
    pub properties: &'static [Property],
    pub find: for<'a> fn(&'a Snapshot, Guidance<'_>) -> Opportunities<'a>,
}

/// What the search has to know about a pass, besides its risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// It changes only how the module is written, so a bug that it loses is an unusual one.
    Cosmetic,
    /// It grows the module, but other passes get little done until it has.
    EnablesOthers,
    /// Some of its opportunities remove what other edits leave unused.
    FindsLeftovers,
    /// It offers to remove all dead code.
    RemovesDeadCode,
    /// It has nothing to add where a pass that [removes dead code](Self::RemovesDeadCode) runs.
    DeadCodeFallback,
    /// It offers nothing without a trace.
    NeedsTrace,
    /// It takes values out of variables, so it goes before the passes that need a trace.
    ExposesValues,
}

impl Pass {
    pub fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// The best first, and neighbours that can share a chunk next to each other. The search takes
    /// only as many as it needs, so a pass whose list could be long builds it lazily.
    pub fn opportunities<'a>(&self, snapshot: &'a Snapshot) -> Opportunities<'a> {
        self.opportunities_given(snapshot, Guidance { is_needed: &|_| false, trace: None })
    }

    /// The same, with an order and risks that take into account what the bug is known to need.
    pub fn opportunities_given<'a>(
        &self,
        snapshot: &'a Snapshot,
        guidance: Guidance<'_>,
    ) -> Opportunities<'a> {
        (self.find)(snapshot, guidance)
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Each pass exists once, in the table.
impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
