//! The shell, and words that it takes as they are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

pub const SHELL: &str = "/bin/sh";

/// The program and arguments that run `line`, with `files` for each `{}` in it.
pub fn invocation(line: &str, files: &[PathBuf]) -> Vec<OsString> {
    let parts: Vec<_> = line.split("{}").map(str::as_bytes).collect();
    let files: Vec<_> = files.iter().map(|file| quote(file.as_os_str().as_bytes())).collect();
    let line = parts.join(&files.join(&b' ')[..]);
    vec![SHELL.into(), "-c".into(), OsString::from_vec(line)]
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
