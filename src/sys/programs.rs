//! Finding programs, and learning which ones a command loads.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::Access;

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

pub fn find_on_path(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    which::which(program).ok()
}

/// Has glibc's loader log, in `folder`, what each process of the command starts and loads.
pub fn log_loading(command: &mut Command, folder: &Path) {
    if std::env::var_os("LD_DEBUG").is_none() {
        command.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", folder.join("process"));
    }
}

/// The programs, as they were invoked, and the libraries in such a log. A driver is one of them.
pub fn loaded(folder: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let log = fs::read(entry.path()).unwrap_or_default();
        for line in String::from_utf8_lossy(&log).lines() {
            let name =
                line.split_once("calling init: ").or(line.split_once("initialize program: "));
            names.extend(name.map(|(_, name)| name.to_owned()));
        }
    }
    names
}
