//! `cmd`, and words that it takes as they are.

use std::ffi::OsStr;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Captures;

use crate::pattern::fixed;

pub const SHELL: &str = "cmd.exe";

/// A test that succeeds where a command fails.
pub const INVERTED: &str = "\"COMMAND {} && exit 1 || exit 0\"";

pub const QUOTES: &[char] = &['"'];
pub const ESCAPE: char = '^';
/// Outside quotes, each ends a word and redirects or joins commands.
pub const OPERATORS: &[char] = &['|', '&', '<', '>', '(', ')', '\n'];

const BUILT_IN: &[&str] = &[
    "call", "cd", "chdir", "copy", "del", "dir", "echo", "erase", "exit", "for", "if", "md",
    "mkdir", "move", "path", "popd", "pushd", "rd", "ren", "rename", "rmdir", "set", "setlocal",
    "start", "type",
];

/// Runs `line`, with `files` for each `{}` in it. They go through variables, since no quoting keeps
/// `cmd` from expanding a `%` in the line itself.
pub fn command(line: &str, files: &[PathBuf]) -> Command {
    let names: Vec<_> =
        (0..files.len()).map(|number| format!("SPV_REDUCE_FILE_{number}")).collect();
    let words: Vec<_> = names.iter().map(|name| variable(name)).collect();

    let mut command = Command::new(SHELL);
    command.envs(names.iter().zip(files));
    command.raw_arg(format!("/d /v:off /s /c \"{}\"", line.replace("{}", &words.join(" "))));
    command
}

/// The value of a variable, as one word.
pub fn variable(name: &str) -> String {
    format!("\"%{name}%\"")
}

/// The first word of a line, if the shell would not find it and would not say so by its status.
pub fn unknown_program(line: &str) -> Option<&str> {
    let first = match line.strip_prefix('"') {
        Some(rest) => rest.split('"').next()?,
        None => line.split(|c: char| c.is_whitespace() || OPERATORS.contains(&c)).next()?,
    };

    // As in `cd..` and `echo.`.
    let stem = first.split(['.', '/', '\\']).next()?;
    let is_known = first.is_empty()
        || first.contains(['%', '@', ESCAPE])
        || first.ends_with(':')
        || BUILT_IN.iter().any(|name| name.eq_ignore_ascii_case(stem))
        || Path::new(first).is_file()
        || [Path::new(first), &Path::new(".").join(first)]
            .iter()
            .any(|name| which::which(name).is_ok());
    (!is_known).then_some(first)
}

/// A line for the prompt, as a line of a batch file. There each `%` that is not around a name counts double.
pub fn line_in_script(line: &str) -> String {
    let percents = fixed(r"(?<variable>%[A-Za-z_][\w()]*(:[^%\s]*)?%)|%");
    let spelled =
        |found: &Captures<'_>| found.name("variable").map_or("%%", |name| name.as_str()).to_owned();
    percents.replace_all(line, spelled).into_owned()
}

/// One word of a batch file.
pub fn quoted_in_script(word: &OsStr) -> String {
    quoted(word).replace('%', "%%")
}

/// One word for the prompt, as text.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_flag = word.starts_with('-');
    let is_plain =
        |c: char| c.is_alphanumeric() || r"_-+./\:@~#$".contains(c) || is_flag && "=,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }

    // Backslashes count double before a quote. A doubled quote leaves `cmd` within the quotes.
    let parts = word.split('"').map(|part| {
        let backslashes = &part[part.trim_end_matches('\\').len()..];
        format!("\"{part}{backslashes}\"")
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_file_doubles_each_percent_sign_that_is_no_variable() {
        assert_eq!(
            line_in_script("opt --load=50% {} %TMP%/x %i"),
            "opt --load=50%% {} %TMP%/x %%i"
        );
    }

    #[test]
    fn a_drive_and_a_built_in_with_no_space_after_it_are_known() {
        assert_eq!(["Z: & opt", "cd.. & opt", "echo."].map(unknown_program), [None; 3]);
    }

    #[test]
    fn words_are_quoted_as_the_c_runtime_splits_them() {
        let words = [r"C:\tools\opt.exe", "--size=2,3", "a b", r"C:\a b\", r#"say "a&b""#, ""];
        let expected = [
            r"C:\tools\opt.exe",
            "--size=2,3",
            r#""a b""#,
            r#""C:\a b\\""#,
            r#""say ""a&b""""#,
            r#""""#,
        ];
        assert_eq!(words.map(quoted), expected);
    }
}
