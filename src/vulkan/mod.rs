//! Hands a case to the installed Vulkan driver, which is loaded at run time.
//!
//! Every `unsafe` block here is a Vulkan call whose arguments outlive it. The driver may crash on
//! any of them, so this runs in a process of its own.

mod adapter;
mod admission;
mod archive;
mod build;
mod description;
mod device;
mod error;
mod features;
mod format_support;
mod memory;
mod objects;
mod properties;
mod queue;
mod ray_tracing;
mod recorded;
mod request;
mod run;
mod submit;
mod support;
mod watchdog;

pub use adapter::load_driver_early;
pub use admission::invalid_module;
pub use archive::{PipelineSource, build_archive, describe_archive};
pub use description::Description;
pub use error::{Activity, DRIVER_ERROR, EXPECTATION_FAILED, Error, REFUSAL, REFUSED};
pub use request::{DEFAULT_TIMEOUT, Request};
pub use run::Outcome;
pub use submit::{describe, submit};
