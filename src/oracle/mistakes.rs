//! The usual reasons why a test does not work, each with its remedy.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use crate::error::AnyError;
use crate::sys::files::with_suffix;
use crate::sys::process::{End, Finished};
use crate::sys::programs::{
    self, find_on_path, how_to_make_executable, interpreter_line, is_executable,
};
use crate::sys::shell::{self, quoted};

/// `cmd /c` exits 1 then, as a failing tool does.
pub(super) const NOT_FOUND_BY_CMD: &str = "as an internal or external command";

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("the test command is empty; give the path of a script or a shell command")]
    Empty,
    #[error("the test command is not valid UTF-8; put it in a script and give that script's path")]
    NotUtf8,
    #[error("the test {0} does not exist; check its path, which starts at the current directory")]
    Missing(PathBuf),
    #[error("the test {0} is a directory; give the path of a script")]
    Directory(PathBuf),
    #[error("the test {0} is not executable; {remedy}", remedy = how_to_make_executable(.0))]
    NotExecutable(PathBuf),
    #[error(
        "cmd cannot run {0}; put `powershell -NoProfile -ExecutionPolicy Bypass -File` before it"
    )]
    NeedsPowerShell(PathBuf),
    #[error("command not found: {0}; install it, add its folder to PATH, or give its full path")]
    NotOnPath(PathBuf),
    #[error(
        "the script {0} has Windows (CRLF) line ends; save it with LF line ends, or run: dos2unix {word}",
        word = quoted(.0)
    )]
    CarriageReturns(PathBuf),
    #[error(
        "the interpreter {interpreter} of {script} was not found; install it, or correct the script's #! line"
    )]
    NoInterpreter { script: PathBuf, interpreter: String },
}

/// The input does not show the bug, as opposed to the test not working at all.
#[derive(Debug, thiserror::Error)]
#[error("the input is not interesting: {0}")]
pub struct NotInteresting(pub(super) String);

/// The command fails on any script, whatever that holds.
#[derive(Debug, thiserror::Error)]
#[error("{0}; pick one assembly shader with --shader, and it gets that as a binary")]
pub struct UnreadFormat(pub(super) String);

pub(super) fn check_on_path(program: &Path) -> Result<(), Mistake> {
    match find_on_path(program) {
        Some(_) => Ok(()),
        None if program.is_file() => Err(Mistake::NotExecutable(program.into())),
        None => Err(Mistake::NotOnPath(program.into())),
    }
}

/// Checks what can be known of a shell command without running it.
pub(super) fn check_shell_line(line: &str) -> Result<(), Mistake> {
    let first = line.split_whitespace().next().ok_or(Mistake::Empty)?;
    let is_literal_path = |word: &str| word.contains('/') && quoted(word) == word;
    if Path::new(line).is_file() && find_on_path(line).is_none() {
        check_program(line.as_ref())
    } else if cfg!(windows) && first.trim_matches('"').to_lowercase().ends_with(".ps1") {
        Err(Mistake::NeedsPowerShell(first.into()))
    } else if let Some(program) = shell::unknown_program(line) {
        Err(Mistake::NotOnPath(program.into()))
    } else if is_literal_path(first) && !first.contains('=') {
        check_program(first.as_ref())
    } else {
        Ok(())
    }
}

pub(super) fn check_program(path: &Path) -> Result<(), Mistake> {
    if !path.exists() {
        let is_found = is_executable(&with_suffix(path, EXE_SUFFIX));
        return if is_found { Ok(()) } else { Err(Mistake::Missing(path.into())) };
    } else if path.is_dir() {
        return Err(Mistake::Directory(path.into()));
    } else if !is_executable(path) {
        return Err(Mistake::NotExecutable(path.into()));
    }
    let Some(line) = interpreter_line(path) else { return Ok(()) };
    let Some(interpreter_line) = line.strip_prefix("#!") else { return Ok(()) };
    if line.ends_with('\r') {
        return Err(Mistake::CarriageReturns(path.into()));
    }
    let interpreter = match interpreter_line.split_whitespace().collect::<Vec<_>>()[..] {
        [env, name] if env.ends_with("/env") && !name.starts_with('-') => name,
        [interpreter, ..] => interpreter,
        [] => "",
    };
    if is_executable(interpreter.as_ref()) || find_on_path(interpreter).is_some() {
        return Ok(());
    }
    Err(Mistake::NoInterpreter { script: path.into(), interpreter: interpreter.into() })
}

/// Why a command could not do its work at all, if its first run shows that.
pub fn diagnose(command_line: &str, run: &Finished) -> Option<String> {
    let scripts = command_line
        .split_whitespace()
        .map(|word| Path::new(word.trim_matches(['\'', '"'])))
        .filter(|path| path.is_file());
    let is_shell_script = |path: &Path| command_line.contains(&format!("sh {}", path.display()));
    for script in scripts.filter(|path| is_executable(path) || is_shell_script(path)) {
        if interpreter_line(script).is_some_and(|line| line.ends_with('\r')) {
            return Some(Mistake::CarriageReturns(script.into()).to_string());
        } else if is_executable(script) && programs::launcher(script) == [shell::SHELL] {
            return Some(format!(
                "{} has no #! line, so /bin/sh ran it; name its interpreter there, as in #!/bin/bash",
                script.display()
            ));
        }
    }
    let not_found = |line: &str| {
        line.ends_with(": not found")
            || line.ends_with("command not found")
            || line.contains(NOT_FOUND_BY_CMD)
    };
    let remedy = if run.end == End::TimedOut {
        "raise --timeout or leave it out; if the hang is the bug, use --hang COMMAND"
    } else if run.end == End::OutOfMemory {
        "raise --memory-limit; if the memory is the bug, use --crash COMMAND"
    } else if run.end == End::Exited(125) {
        "that status says that the test cannot tell; check that its device is free"
    } else if run.end == End::Exited(127) || run.output().lines().any(not_found) {
        "a command was not found; install it, add its folder to PATH, or give its full path"
    } else if run.end == End::Exited(126) {
        "a command is not executable; check its path, and run chmod +x on it"
    } else {
        return None;
    };
    Some(remedy.into())
}

/// Why a run on the input gives nothing to reduce, with its last words and a remedy.
pub fn not_interesting(
    command_line: &str,
    run: &Finished,
    problem: &str,
    remedy: &str,
) -> AnyError {
    let output = match run.excerpt() {
        excerpt if excerpt.is_empty() => ", and printed nothing".into(),
        excerpt => format!(". Its output ends:\n{excerpt}"),
    };
    let remedy = diagnose(command_line, run).unwrap_or_else(|| remedy.into());
    NotInteresting(format!("{problem}{output}\nhint: {remedy}")).into()
}
