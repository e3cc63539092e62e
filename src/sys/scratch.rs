//! A folder that lasts for one run of one program.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, process};

use super::files::WriteError;
use super::os::files as os;

/// The owner's process id and some random letters follow.
const PREFIX: &str = "spv-reduce-scratch-";

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// Tells other runs that the folder is in use, and goes when we do.
    lock: Option<File>,
}

impl Scratch {
    pub fn new() -> Result<Self, WriteError> {
        let create = || {
            let prefix = format!("{PREFIX}{}-", process::id());
            let folder = tempfile::Builder::new().prefix(&prefix).tempdir()?;
            let lock = Some(os::lock_folder(folder.path())?);
            Ok(Self { path: folder.keep(), lock })
        };
        create().map_err(WriteError::at(&env::temp_dir()))
    }

    /// The text with one name for all such folders.
    pub fn without_names(text: &str) -> String {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let mut parts = text.split(PREFIX);
        let first = parts.next().into_iter();
        Vec::from_iter(first.chain(parts.map(|part| part.trim_start_matches(is_in_name))))
            .join(PREFIX)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, WriteError> {
        let path = self.path.join(name);
        fs::write(&path, contents).map_err(WriteError::at(&path))?;
        Ok(path)
    }

    pub fn subfolder(&self, name: &str) -> Result<PathBuf, WriteError> {
        let path = self.path.join(name);
        fs::create_dir_all(&path).map_err(WriteError::at(&path))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.lock = None;
        os::remove_folder(&self.path);
    }
}

/// Removes the folders of runs that were killed.
pub(super) fn remove_abandoned() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        if is_abandoned(&entry).unwrap_or(false) {
            os::remove_folder(&entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> Option<bool> {
    const TIME_TO_LOCK: Duration = Duration::from_secs(60);

    let name = entry.file_name();
    let (owner, _) = name.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
    let owner = owner.parse().ok()?;
    let metadata = entry.metadata().ok()?;
    if !metadata.is_dir() || !os::is_ours(&metadata) {
        return Some(false);
    }

    // A new folder may not be locked yet. After a reboot, its process id says nothing.
    let is_new = metadata.modified().ok()?.elapsed().ok()? < TIME_TO_LOCK;
    Some(!(is_new && os::may_be_running(owner)) && os::is_unlocked(&entry.path()))
}
