//! Writing files so that a reader, or a crash, never sees half of one.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::os::files as os;
pub use os::{is_stream, make_executable};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl WriteError {
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self { path: path.to_owned(), cause }
    }
}

/// Replaces the file in one step. On any failure it keeps what it held.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), WriteError> {
    stream_atomically(path, &|out| out.write_all(contents))
}

/// Writes what a file is to hold.
pub type Writer<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// The same, for contents that need not fit in memory.
pub fn stream_atomically(path: &Path, contents: Writer<'_>) -> Result<(), WriteError> {
    let write = || {
        if is_stream(path) {
            return contents(&mut File::options().write(true).open(path)?);
        }
        let target = behind_links(path);
        os::replace(draft(&target, contents)?, &target)
    };
    write().map_err(WriteError::at(path))
}

/// Fails where [`write_atomically`] would, and changes nothing.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    let check = || {
        if is_stream(path) {
            return Ok(());
        }
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        match File::options().write(true).open(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => draft(&behind_links(path), &|out| out.write_all(&[0])).map(drop),
        }
    };
    check().map_err(WriteError::at(path))
}

/// Copies a file to `NAME.orig`, or to `NAME.orig.1` and so on where that is taken.
pub fn keep_original(path: &Path) -> Result<PathBuf, WriteError> {
    let keep = || {
        let mut copy = draft(path, &|out| io::copy(&mut File::open(path)?, out).map(drop))?;
        copy.as_file().sync_all()?;
        let mut name = with_suffix(path, ".orig");
        let mut taken = 0;
        loop {
            match copy.persist_noclobber(&name) {
                Ok(_) => return Ok(name),
                Err(clash) if clash.error.kind() == io::ErrorKind::AlreadyExists => {
                    copy = clash.file;
                }
                Err(other) => return Err(other.error),
            }
            taken += 1;
            name = with_suffix(path, &format!(".orig.{taken}"));
        }
    };
    keep().map_err(WriteError::at(&with_suffix(path, ".orig")))
}

/// Whether both paths lead to one file, through links or not.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    // Comparing opens both, and opening a pipe would wait for its other end.
    let can_compare = [one, other].iter().all(|path| path.exists() && !is_stream(path));
    let absolute = |path| std::path::absolute(behind_links(path)).ok();
    absolute(one) == absolute(other)
        || can_compare && same_file::is_same_file(one, other).unwrap_or(false)
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

/// The file that a path leads to, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;

    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// A hidden file beside `target`, with its permissions, that is deleted unless it is renamed.
fn draft(target: &Path, contents: Writer<'_>) -> io::Result<NamedTempFile> {
    let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
    // Fails with a shorter message than the attempt below, which would name the hidden file.
    fs::metadata(folder)?;
    let mut file = os::ordinary_files().prefix(".spv-reduce-").tempfile_in(folder)?;
    if let Ok(existing) = fs::metadata(target) {
        // Some file systems have no permissions, and that is no reason to lose a result.
        let _ = file.as_file().set_permissions(existing.permissions());
    }
    contents(file.as_file_mut())?;
    Ok(file)
}
