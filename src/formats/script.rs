//! What the readers and writers of scripts share.

use std::path::Path;

/// Where a script is, and what it may read.
#[derive(Clone, Copy, Debug)]
pub struct ScriptOptions<'a> {
    pub folder: &'a Path,
    pub may_read_outside: bool,
    /// For shaders that name none. Without it, the version is worked out.
    pub target_env: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error("line {line}: {cause}")]
    Malformed { line: u32, cause: String },
    /// The script may be right, but a case cannot hold it.
    #[error("line {line}: {what} is not supported")]
    Unsupported { line: u32, what: String },
}

/// How a script spells its modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Assembly,
    /// Exact, and needs no tool to write or to read.
    Hex,
}

/// What a format cannot hold.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Inexpressible(pub String);
