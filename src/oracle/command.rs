//! A command that is run on one file after another.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use super::mistakes::{self, Mistake};

const SHELL: &str = "/bin/sh";

#[derive(Clone, Debug)]
pub enum CommandTemplate {
    /// A program and its arguments. The file takes the place of a `{}` argument, or comes last.
    Program(Vec<OsString>),
    /// A line for the shell, with at least one `{}`.
    Shell(String),
}

impl CommandTemplate {
    /// The path of an executable, or else a shell command.
    pub fn parse(text: &OsStr) -> Result<Self, Mistake> {
        if mistakes::is_executable(text.as_ref()) {
            return Self::program(vec![text.to_owned()]);
        }
        let line = text.to_str().ok_or(Mistake::NotUtf8)?.trim();
        mistakes::check_shell_line(line)?;
        let line = line.replace("'{}'", "{}").replace("\"{}\"", "{}");
        Ok(Self::Shell(if line.contains("{}") { line } else { line + " {}" }))
    }

    /// A program and its arguments, which no shell interprets. `words` is not empty.
    pub fn program(mut words: Vec<OsString>) -> Result<Self, Mistake> {
        let program = Path::new(&words[0]);
        let has_folder = words[0].as_bytes().contains(&b'/');
        if has_folder || mistakes::is_executable(program) {
            mistakes::check_program(program)?;
            let needs_shell = mistakes::lacks_interpreter_line(program);
            if !has_folder {
                words[0] = Path::new(".").join(program).into();
            }
            if needs_shell {
                words.insert(0, SHELL.into());
            }
        } else {
            mistakes::check_on_path(program)?;
        }
        if !words.iter().any(|word| word == "{}") {
            words.push("{}".into());
        }
        Ok(Self::Program(words))
    }

    /// The program and arguments that run the command on `file`.
    pub fn words(&self, file: &Path) -> Vec<OsString> {
        match self {
            Self::Program(words) => words
                .iter()
                .map(|word| if word == "{}" { file.into() } else { word.clone() })
                .collect(),
            Self::Shell(line) => {
                let parts: Vec<_> = line.split("{}").map(str::as_bytes).collect();
                let line = parts.join(quote(file.as_os_str()).as_bytes());
                vec![SHELL.into(), "-c".into(), OsString::from_vec(line)]
            }
        }
    }

    pub fn command(&self, file: &Path) -> Command {
        let words = self.words(file);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command
    }

    /// The command as a line of a script, with `file`, which is shell text, for each `{}`.
    pub fn shell_line(&self, file: &str) -> String {
        match self {
            Self::Program(words) => {
                let spell = |word: &OsString| if word == "{}" { file.into() } else { quoted(word) };
                words.iter().map(spell).collect::<Vec<_>>().join(" ")
            }
            Self::Shell(line) => line.replace("{}", file),
        }
    }
}

impl fmt::Display for CommandTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shell_line("{}"))
    }
}

/// One word for the shell, as text.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    quote(word.as_ref()).to_string_lossy().into_owned()
}

pub(super) fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._-+:,@%=".contains(&byte)
}

/// A plain word is left as it is, so that it also works inside the user's own quotes.
fn quote(word: &OsStr) -> OsString {
    let bytes = word.as_bytes();
    if !bytes.is_empty() && bytes.iter().copied().all(is_plain) {
        return word.to_owned();
    }
    let parts: Vec<_> = bytes.split(|&byte| byte == b'\'').collect();
    OsString::from_vec([b"'", &parts.join(&br"'\''"[..])[..], b"'"].concat())
}
