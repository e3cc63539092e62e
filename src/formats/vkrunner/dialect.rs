//! The two tools that run this syntax, and give it slightly different meanings.

use std::fmt;
use std::path::Path;

use crate::case::{Number, Tolerance};
use crate::formats::format::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    VkRunner,
    /// Amber's.
    VkScript,
}

impl Dialect {
    /// By the file's extension or, if that says nothing, by what only VkScript has.
    pub fn of(path: &Path, text: &str) -> Self {
        match Format::named_by(path) {
            Some(Format::VkRunner) => Self::VkRunner,
            Some(Format::Amber | Format::VkScript) => Self::VkScript,
            _ if text.contains(" spirv hex]") || text.contains("Features.") => Self::VkScript,
            _ => Self::VkRunner,
        }
    }

    /// Before any `tolerance` command. With none, a case's own defaults apply, which are Amber's.
    pub(super) fn initial_tolerances(self) -> Vec<Tolerance> {
        match self {
            Self::VkRunner => vec![Tolerance::Absolute(Number::real(0.01))],
            Self::VkScript => Vec::new(),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}
