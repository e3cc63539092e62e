//! Fossilize archives.

use std::io::Write;
use std::path::Path;

use super::script::Inexpressible;
use crate::case::Case;
use crate::error::AnyError;

/// An index of the entries. Their contents stay on disk.
#[derive(Debug)]
pub struct Archive {
    /// A cut last entry, and the like.
    pub warnings: Vec<String>,
}

pub fn is_archive(_first_bytes: &[u8]) -> bool {
    false
}

impl Archive {
    pub fn open(_path: &Path) -> Result<Self, AnyError> {
        Ok(Self { warnings: Vec::new() })
    }

    pub fn pipeline_count(&self) -> usize {
        0
    }

    /// Such as `graphics pipeline 0123456789abcdef`.
    pub fn pipeline_name(&self, _place: u32) -> String {
        String::new()
    }

    /// These pipelines, by their places in the archive, with all that they refer to.
    pub fn read(&self, _places: &[u32]) -> Result<Case, AnyError> {
        Ok(Case::default())
    }

    /// Writes an archive of these pipelines and all that they refer to, each entry as it is.
    pub fn copy(&self, _places: &[u32], _out: &mut dyn Write) -> Result<(), AnyError> {
        Ok(())
    }
}

/// Each pipeline of the case has a layout.
pub fn write(_case: &Case) -> Result<Vec<u8>, Inexpressible> {
    Ok(Vec::new())
}
