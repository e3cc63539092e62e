//! Shrinks a SPIR-V module to the few instructions that still show a bug.
//!
//! This is the library behind the `spv-reduce` command, for a fuzzer that reduces in process.
//!
//! ```no_run
//! # fn compiler_panics(_: &[u8]) -> bool { true }
//! let module = std::fs::read("crash.spv")?;
//! let reduced = spv_reduce::Reducer::new().reduce(&module, compiler_panics)?;
//! std::fs::write("crash.reduced.spv", &reduced.module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod case;
mod cli;
mod course;
mod digest;
mod error;
mod folder_names;
mod formats;
mod journal;
mod library;
mod oracle;
mod pattern;
mod reduction;
mod reference;
mod report;
mod scrubber;
mod search;
mod sync;
mod sys;
mod tool;
mod triage;
mod validation;
mod vulkan;

#[doc(hidden)]
pub use cli::main as run_command_line;
pub use library::{Error, Progress, Reduced, Reducer, Verdict};
