//! A module seen from outside: what an application must set up for it, and what sets it apart.

mod declarations;
mod descriptors;
mod interface;
mod marks;
mod names;
mod outline;
mod partner;
mod requirements;
mod varyings;

pub use descriptors::{Descriptor, DescriptorKind, one_for_each_binding};
pub use interface::{EntryPoint, Interface, entry_points};
pub use marks::marks;
pub use names::names;
pub use outline::{BlockOutline, FunctionOutline, LoopOutline, outline};
pub use partner::{fragment_partner, vertex_partner};
pub use requirements::Requirements;
pub use varyings::{Number, Slot, Varying, Vector};

/// A part of a module from which no pipeline can be described.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(String);
