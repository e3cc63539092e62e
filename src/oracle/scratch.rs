//! A folder that lasts for one run of one program.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::files::WriteError;

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self, WriteError> {
        let folder = tempfile::Builder::new().prefix("spv-reduce-").tempdir();
        folder.map(Self).map_err(WriteError::at(&env::temp_dir()))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, WriteError> {
        let path = self.path().join(name);
        fs::write(&path, contents).map_err(WriteError::at(&path))?;
        Ok(path)
    }

    pub fn subfolder(&self, name: &str) -> Result<PathBuf, WriteError> {
        let path = self.path().join(name);
        fs::create_dir_all(&path).map_err(WriteError::at(&path))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A test may leave read-only folders behind. `TempDir` tries again after this.
        if fs::remove_dir_all(self.path()).is_err() {
            let mut chmod = Command::new("chmod");
            let _ = chmod.args(["-R", "u+rwx"]).arg(self.path()).stderr(Stdio::null()).status();
        }
    }
}
