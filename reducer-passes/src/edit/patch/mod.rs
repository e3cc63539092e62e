//! Collects edits that do not clash, and writes the module that they describe.

mod collect;
mod resolve;
mod write;

pub(super) use collect::Patch;
