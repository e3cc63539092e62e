//! Everything in spv-reduce that knows SPIR-V. There are no files, processes, clocks or
//! randomness here, so every function gives the same answer for the same module.
//!
//! This crate is an implementation detail of `spv-reduce`, which pins its exact version. Use the
//! API of that crate instead.

pub mod analysis;
pub mod anonymise;
pub mod candidate;
pub mod collections;
pub mod edit;
mod exercise;
pub mod interpret;
pub mod ir;
pub mod passes;
pub mod policy;
pub mod reflect;
pub mod semantics;
pub mod verify;

pub use exercise::exercise;
pub use rspirv::spirv;
