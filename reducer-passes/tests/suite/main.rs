//! The tests that need the real SPIR-V tools, as one binary so that they link once.

mod case_files;
mod dominators;
mod evolution;
mod loop_nest;
mod shorthand;
mod tools;
