//! Finding programs, and learning which ones a command loads.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use super::os::programs::*;

pub fn find_on_path(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    which::which(program).ok()
}

/// Has glibc's loader log, in `folder`, what each process of the command starts and loads.
pub fn log_loading(command: &mut Command, folder: &Path) {
    if std::env::var_os("LD_DEBUG").is_none() {
        command.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", folder.join("process"));
    }
}

/// The programs, as they were invoked, and the libraries in such a log, which is emptied. A driver is one of them.
pub fn take_loaded(folder: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let log = fs::read(entry.path()).unwrap_or_default();
        // A fork server goes on appending.
        let _ = fs::write(entry.path(), []);
        for line in String::from_utf8_lossy(&log).lines() {
            let name =
                line.split_once("calling init: ").or(line.split_once("initialize program: "));
            names.extend(name.map(|(_, name)| name.to_owned()));
        }
    }
    names
}
