//! The capabilities, extensions and version that a module needs.
//!
//! The list errs on the side of needing too much. That is safe, since a requirement that the input
//! already fails to meet is never held against a candidate.

mod by_type;
mod collect;
mod features;
mod requirement;
mod versions;

pub use requirement::{Enabled, Requirement, Requirements};
pub use versions::promoted_in;
