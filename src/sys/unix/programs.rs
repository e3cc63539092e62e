//! What can be run, and how.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use rustix::fs::Access;

use super::shell::{SHELL, quoted};

/// All that name the temporary folder.
pub const TEMPORARY_FOLDER_VARIABLES: &[&str] = &["TMPDIR"];

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

pub fn how_to_make_executable(path: &Path) -> String {
    format!("run: chmod +x {}", quoted(path))
}

/// The first line of a script, which may name its interpreter after `#!`.
pub fn interpreter_line(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    let text = (!start.contains(&0)).then(|| String::from_utf8_lossy(&start))?;
    text.split('\n').next().map(String::from)
}

/// The words that go before a script that the system does not start itself: one without `#!`.
pub fn launcher(script: &Path) -> Vec<OsString> {
    let is_refused = interpreter_line(script).is_some_and(|line| !line.starts_with("#!"));
    Vec::from_iter(is_refused.then(|| SHELL.into()))
}

/// `words` is not empty.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
