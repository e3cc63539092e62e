//! A module seen from outside: what an application must set up for it, and what sets it apart.

mod blocks;
mod built_ins;
mod declarations;
mod descriptors;
mod device_needs;
mod interface;
mod marks;
pub mod modes;
mod names;
mod outline;
mod partner;
mod specialization;
mod spelling;
mod unsupported;
mod usage;
mod varyings;

pub use blocks::{Blocks, Field};
pub use built_ins::BuiltInVariable;
pub use descriptors::{Descriptor, DescriptorKind, ImageType, one_for_each_binding};
pub use device_needs::DeviceNeeds;
pub use interface::{EntryPoint, Interface, PushConstants, entry_points};
pub use marks::marks;
pub use names::names;
pub use outline::{BlockOutline, FunctionOutline, LoopOutline, outline};
pub use partner::{Neighbours, partner, ray_generation_partner};
pub use specialization::{SpecConstant, Specialization, spec_constants};
pub use spelling::spell_instruction;
pub use unsupported::Unsupported;
pub use varyings::{NumericType, Payload, Rate, Slot, Varying, Vector};
