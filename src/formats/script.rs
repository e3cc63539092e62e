//! What the readers and writers of scripts share.

use std::fs;
use std::path::Path;

/// The most that the buffers and images of one script may hold together.
pub const MAX_DATA_BYTES: u64 = 1 << 30;

/// Where a script is, and what it may read.
#[derive(Clone, Copy, Debug)]
pub struct ScriptOptions<'a> {
    pub folder: &'a Path,
    pub may_read_outside: bool,
    /// For shaders that name none. Without it, the version is worked out.
    pub target_env: Option<&'a str>,
}

impl ScriptOptions<'_> {
    /// A file that the script names, or else why it is not read.
    pub fn read_file(&self, name: &str) -> Result<Vec<u8>, String> {
        let unreadable = |error| format!("cannot read '{name}': {error}");
        let folder = Path::new(".").join(self.folder).canonicalize().map_err(unreadable)?;
        let path = folder.join(name).canonicalize().map_err(unreadable)?;
        if !self.may_read_outside && !path.starts_with(&folder) {
            return Err(format!(
                "'{name}' lies outside the script's folder (--read-outside allows that)"
            ));
        }

        // A pipe or a device might never end.
        let metadata = fs::metadata(&path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(format!("'{name}' is not a plain file"));
        } else if metadata.len() > MAX_DATA_BYTES {
            return Err(format!("'{name}' is larger than the limit of 1 GiB"));
        }
        fs::read(path).map_err(unreadable)
    }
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
