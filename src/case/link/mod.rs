//! Whether the parts of a pipeline fit one another.

mod formats;
mod modules;
mod specialization;
mod stages;

use super::{Case, PipelineId};

pub use formats::{declared_format, numeric_type, view_type};
pub use modules::{stages_of_module, stages_of_modules};
pub use stages::*;

/// A rule of Vulkan that is broken. It names locations and bindings but no ids, so that a fault
/// which an edit leaves alone stays equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkFault(pub String, pub Severity);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Vulkan forbids it, so the harness refuses the case.
    Invalid,
    /// It is allowed, and may give undefined values. The harness runs it, and no edit may add it.
    Undefined,
}

/// Stages against each other, the layout, the bindings, the state and the commands that run it.
pub fn faults(_case: &Case, _pipeline: PipelineId) -> Vec<LinkFault> {
    Vec::new()
}

/// For a case of `Origin::Modules`: the stages that it has, against each other.
pub fn faults_among_modules(_case: &Case) -> Vec<LinkFault> {
    Vec::new()
}
