//! The shell, and words that it takes as they are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::process::Command;

pub const SHELL: &str = "/bin/sh";

/// A test that succeeds where a command fails.
pub const INVERTED: &str = "'! COMMAND {}'";

pub const QUOTES: &[char] = &['"', '\'', '`'];
pub const ESCAPE: char = '\\';
/// Outside quotes, each ends a word and redirects or joins commands.
pub const OPERATORS: &[char] = &['|', '&', ';', '<', '>', '(', ')', '\n'];

/// Runs `line`, with `files` for each `{}` in it.
pub fn command(line: &str, files: &[PathBuf]) -> Command {
    let parts: Vec<_> = line.split("{}").map(str::as_bytes).collect();
    let files: Vec<_> = files.iter().map(|file| quote(file.as_os_str().as_bytes())).collect();

    let mut command = Command::new(SHELL);
    command.arg("-c").arg(OsString::from_vec(parts.join(&files.join(&b' ')[..])));
    command
}

/// The value of a variable, as one word.
pub fn variable(name: &str) -> String {
    format!("\"${name}\"")
}

/// The first word of a line, if the shell would not find it and would not say so by its status.
pub fn unknown_program(_line: &str) -> Option<&str> {
    None
}

/// A line for the prompt, as a line of a script.
pub fn line_in_script(line: &str) -> String {
    line.into()
}

/// One word of a script.
pub fn quoted_in_script(word: &OsStr) -> String {
    quoted(word)
}

/// One word for the shell, as text.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let text = |part: &str| String::from_utf8_lossy(&quote(part.as_bytes())).into_owned();
    match word.split_once('=') {
        // People expect to read `--flag=value` bare.
        Some((flag, value)) if flag.starts_with('-') => format!("{}={}", text(flag), text(value)),
        _ => text(&word),
    }
}

fn quote(word: &[u8]) -> Vec<u8> {
    let quoter = shlex::bytes::Quoter::new().allow_nul(true);
    quoter.quote(word).expect("only a zero byte is refused, and that is allowed").into_owned()
}
