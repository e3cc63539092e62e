//! Permissions, locks and renaming.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{FlockOperation, flock};
use rustix::process::{Pid, geteuid, test_kill_process};
use tempfile::NamedTempFile;

/// Makes files that others may read, as far as the umask lets them.
pub fn ordinary_files() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

pub fn replace(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    draft.persist(target)?;
    Ok(())
}

/// Some file systems have no permissions, so this may do nothing.
pub fn make_executable(path: &Path) {
    let _ = fs::set_permissions(path, Permissions::from_mode(0o755));
}

/// A device or a pipe, such as `/dev/null`, which can be written to but must not be replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The lock goes with the file, or with this process.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    // Where there are no locks, no other run can take one either.
    let _ = flock(&lock, FlockOperation::LockShared);
    Ok(lock)
}

pub fn is_unlocked(folder: &Path) -> bool {
    File::open(folder)
        .is_ok_and(|lock| flock(lock, FlockOperation::NonBlockingLockExclusive).is_ok())
}

pub fn is_ours(metadata: &Metadata) -> bool {
    metadata.uid() == geteuid().as_raw()
}

pub fn may_be_running(process: u32) -> bool {
    let process = i32::try_from(process).ok().and_then(Pid::from_raw);
    process.is_some_and(|process| test_kill_process(process).is_ok())
}

pub fn remove_folder(folder: &Path) {
    if fs::remove_dir_all(folder).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        // A test may leave read-only folders behind.
        let mut chmod = Command::new("chmod");
        let _ = chmod.args(["-R", "u+rwx"]).arg(folder).stderr(Stdio::null()).status();
        let _ = fs::remove_dir_all(folder);
    }
}
