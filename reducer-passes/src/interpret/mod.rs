//! Runs a module on given data, and says whether that is defined.
//!
//! An undefined value flows on, and is a fault only where it matters: at a branch, an address, a
//! divisor or an output. What is not modelled is a fault too, so that it never passes for defined.

mod compile;
mod environment;
mod execute;
mod fault;
mod machine;
mod memory;
mod ports;
mod program;
mod races;
mod resources;
mod trace;
mod types;
mod value;

pub use compile::compile;
pub use environment::{Budget, Choices, Environment, Observations};
pub use fault::{Fault, Flaw, Reason, Sink, Site};
pub use machine::{Launch, Machine};
pub use memory::{Field, Memory};
pub use ports::{Interpolation, Place, Port};
pub use program::Program;
pub use resources::{Border, Descriptor, Filter, FormatFit, Image, Sampler, TexelCodec, Wrap};
pub use trace::Trace;
pub use value::{NoResult, Typed, Value};
