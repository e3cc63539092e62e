//! A folder that lasts for one run of one program.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, io};

use rustix::fs::{FlockOperation, flock};
use rustix::process::{Pid, geteuid, test_kill_process};

use super::files::WriteError;

/// The owner's process id and some random letters follow.
const PREFIX: &str = "spv-reduce-scratch-";

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// Tells other runs that the folder is in use, and goes when we do.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self, WriteError> {
        let create = || {
            let prefix = format!("{PREFIX}{}-", process::id());
            let folder = tempfile::Builder::new().prefix(&prefix).tempdir()?;
            let lock = File::open(folder.path())?;
            // Where there are no locks, no other run can take one either.
            let _ = flock(&lock, FlockOperation::LockShared);
            Ok(Self { path: folder.keep(), _lock: lock })
        };
        create().map_err(WriteError::at(&env::temp_dir()))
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
        remove(&self.path);
    }
}

/// Removes the folders of runs that were killed.
pub(super) fn remove_abandoned() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        if is_abandoned(&entry).unwrap_or(false) {
            remove(&entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> Option<bool> {
    const TIME_TO_LOCK: Duration = Duration::from_secs(60);

    let name = entry.file_name();
    let (owner, _) = name.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
    let owner = Pid::from_raw(owner.parse().ok().filter(|id| *id > 0)?)?;
    let metadata = entry.metadata().ok()?;
    if !metadata.is_dir() || metadata.uid() != geteuid().as_raw() {
        return Some(false);
    }

    // A new folder may not be locked yet. After a reboot, its process id says nothing.
    let is_new = metadata.modified().ok()?.elapsed().ok()? < TIME_TO_LOCK;
    if is_new && test_kill_process(owner).is_ok() {
        return Some(false);
    }
    Some(flock(File::open(entry.path()).ok()?, FlockOperation::NonBlockingLockExclusive).is_ok())
}

fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        // A test may leave read-only folders behind.
        let mut chmod = Command::new("chmod");
        let _ = chmod.args(["-R", "u+rwx"]).arg(folder).stderr(Stdio::null()).status();
        let _ = fs::remove_dir_all(folder);
    }
}
