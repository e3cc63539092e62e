//! AmberScript.

mod dialect;
mod elements;
mod features;
mod read;
mod words;

pub use dialect::FENCE_TIMEOUT;
pub use features::{feature_named, feature_word};
pub use read::read;

use super::script::{Inexpressible, Spelling};
use crate::case::Case;
use crate::error::AnyError;

pub fn is_script(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with("#!amber")
}

/// The case is of `Origin::Script`. The outer error is a tool that is missing.
pub fn write(_case: &Case, _spelling: Spelling) -> Result<Result<String, Inexpressible>, AnyError> {
    Ok(Ok(String::new()))
}
