//! The tests that need the real SPIR-V tools, as one binary so that they link once.

mod any_chunk;
mod canonical;
mod case_files;
mod dominators;
mod evolution;
mod loop_nest;
mod loop_split;
mod shorthand;
mod tools;
mod verifier;
