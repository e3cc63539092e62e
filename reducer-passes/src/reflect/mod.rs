//! A module seen from outside: what an application must set up for it, and what sets it apart.

mod declarations;
mod descriptors;
mod device_needs;
mod interface;
mod marks;
mod names;
mod outline;
mod partner;
mod stage_writer;
mod unsupported;
mod varyings;

pub use descriptors::{Descriptor, DescriptorKind, one_for_each_binding};
pub use device_needs::DeviceNeeds;
pub use interface::{EntryPoint, Interface, entry_points};
pub use marks::marks;
pub use names::names;
pub use outline::{BlockOutline, FunctionOutline, LoopOutline, outline};
pub use partner::{fragment_partner, vertex_partner};
pub use unsupported::Unsupported;
pub use varyings::{NumericType, Slot, Varying, Vector};
