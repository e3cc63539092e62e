//! AmberScript.

use super::script::{Inexpressible, ScriptError, ScriptOptions, Spelling};
use crate::case::Case;
use crate::error::AnyError;

pub fn is_script(_text: &str) -> bool {
    false
}

pub fn read(_text: &str, _options: ScriptOptions<'_>) -> Result<Case, ScriptError> {
    Ok(Case::default())
}

/// The case is of `Origin::Script`. The outer error is a tool that is missing.
pub fn write(_case: &Case, _spelling: Spelling) -> Result<Result<String, Inexpressible>, AnyError> {
    Ok(Ok(String::new()))
}
