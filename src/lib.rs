//! Shrinks a SPIR-V module to the few instructions that still show a bug.

#[allow(dead_code)]
mod search;
