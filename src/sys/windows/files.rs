//! Devices, locks and renaming.

use std::fs::{self, File, Metadata};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use tempfile::NamedTempFile;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

/// A folder cannot be locked, but a file in it can be kept open.
const LOCK: &str = "lock";

pub fn ordinary_files() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// A virus scanner, an indexer or a viewer that has the file open keeps it in place for a moment.
pub fn replace(mut draft: NamedTempFile, target: &Path) -> io::Result<()> {
    let mut waits = (0..10).map(|doublings| Duration::from_millis(10 << doublings));
    loop {
        let Err(failure) = draft.persist(target) else { return Ok(()) };
        let code = failure.error.raw_os_error().unwrap_or(0) as u32;

        match waits.next().filter(|_| matches!(code, ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
        {
            Some(wait) => thread::sleep(wait),
            None => return Err(failure.error),
        }
        draft = failure.file;
    }
}

/// Its extension does that.
pub fn make_executable(_path: &Path) {}

/// A device or a pipe, such as `NUL`, which can be written to but must not be replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_console = path.as_os_str().eq_ignore_ascii_case("con");
    is_console
        || std::path::absolute(path).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\.\"))
}

/// The lock goes with the file, or with this process.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    File::create(folder.join(LOCK))
}

pub fn is_unlocked(folder: &Path) -> bool {
    let alone = File::options().read(true).share_mode(0).open(folder.join(LOCK));
    alone.err().is_none_or(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Each user has a temporary folder of their own.
pub fn is_ours(_metadata: &Metadata) -> bool {
    true
}

/// Ids are reused so soon that one says nothing.
pub fn may_be_running(_process: u32) -> bool {
    true
}

pub fn remove_folder(folder: &Path) {
    let _ = fs::remove_dir_all(folder);
}
