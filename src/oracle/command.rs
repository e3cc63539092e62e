//! A command that is run on one file after another.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::harness::{Harness, Quarry};
use super::mistakes::{self, Mistake};
use crate::case::Case;
use crate::search::Job;
use crate::sys::programs::{self, is_executable};
use crate::sys::shell::{self, quoted, quoted_in_script};

#[derive(Clone, Debug)]
pub enum CommandTemplate {
    /// A program and its arguments. The files take the place of a `{}` argument.
    Program(Vec<OsString>),
    /// A line for the shell, with at least one `{}`.
    Shell(String),
    /// `spv-reduce vulkan`, whose flags depend on the case.
    Harness(Harness),
}

impl CommandTemplate {
    /// The path of an executable, or else a shell command.
    pub fn parse(text: &OsStr) -> Result<Self, Mistake> {
        if is_executable(text.as_ref()) {
            return Self::program(vec![text.to_owned()]);
        }
        let line = text.to_str().ok_or(Mistake::NotUtf8)?.trim();
        mistakes::check_shell_line(line)?;
        let line = line.replace("'{}'", "{}").replace("\"{}\"", "{}");
        Ok(Self::Shell(if line.contains("{}") { line } else { line + " {}" }))
    }

    /// The ways to read the words of a spirv-reduce command line, the likeliest first.
    ///
    /// spirv-reduce joins them with spaces and gives the line to a shell. Read one by one instead,
    /// they keep their spaces and quotes.
    pub fn readings(words: &[OsString]) -> Result<Vec<Self>, Mistake> {
        let one_by_one = Self::program(words.to_vec());
        let is_plain = |word: &OsString| word == "{}" || *word == *quoted(word);
        let is_builtin =
            |word: &OsString| ["cd", "exec", "command", "."].iter().any(|name| word == name);
        if words.iter().all(is_plain) && !is_builtin(&words[0]) {
            return Ok(vec![one_by_one?]);
        }

        let is_operator = |word: &OsString| {
            let word = word.to_string_lossy();
            word.trim_start_matches(|c: char| c.is_ascii_digit())
                .starts_with(['|', '&', ';', '<', '>'])
        };
        // An argument such as the pattern `a|b` must not start other commands or write files.
        let hides_operator = |word: &OsString| {
            let text = word.to_string_lossy();
            !is_operator(word)
                && (text.contains(['|', '&', ';', '<', '>', '`']) || text.contains("$("))
        };
        match (one_by_one, Self::parse(&words.join(" ".as_ref()))) {
            (Ok(program), _) if words.iter().any(hides_operator) => Ok(vec![program]),
            (Ok(program), Ok(line)) if words.iter().any(is_operator) => Ok(vec![line, program]),
            (Ok(program), Ok(line)) => Ok(vec![program, line]),
            (Ok(only), Err(_)) | (Err(_), Ok(only)) => Ok(vec![only]),
            (Err(mistake), Err(_)) => Err(mistake),
        }
    }

    /// A program and its arguments, which no shell interprets. `words` is not empty.
    pub fn program(mut words: Vec<OsString>) -> Result<Self, Mistake> {
        let program = Path::new(&words[0]);
        let has_folder = words[0].to_string_lossy().contains(std::path::is_separator);
        if has_folder || is_executable(program) {
            mistakes::check_program(program)?;
            let launcher = programs::launcher(program);
            launcher.iter().take(1).try_for_each(|name| mistakes::check_on_path(name.as_ref()))?;
            if !has_folder {
                words[0] = Path::new(".").join(program).into();
            }
            words.splice(..0, launcher);
        } else {
            mistakes::check_on_path(program)?;
        }
        if !words.iter().any(|word| word == "{}") {
            words.push("{}".into());
        }
        Ok(Self::Program(words))
    }

    /// The user's own line in it, whose arguments may be reduced.
    pub fn users_line(&self) -> Option<&str> {
        match self {
            Self::Shell(line) => Some(line),
            Self::Harness(Harness { quarry: Quarry::WrongCodeOfTool(line), .. }) => line.to_str(),
            _ => None,
        }
    }

    /// With another in the place of [`users_line`](Self::users_line).
    pub fn with_line(&self, line: &str) -> Self {
        match self {
            _ if self.users_line().is_none() => self.clone(),
            Self::Harness(harness) => Self::Harness(Harness {
                quarry: Quarry::WrongCodeOfTool(line.into()),
                ..harness.clone()
            }),
            _ => Self::Shell(line.into()),
        }
    }

    /// With the flags that this case needs.
    pub fn for_case(&self, case: &Case, job: &Job) -> Self {
        match self {
            Self::Harness(harness) => Self::Program(harness.words_for(case, job)),
            other => other.clone(),
        }
    }

    /// The program and arguments that run the command on `files`.
    pub fn words(&self, files: &[PathBuf]) -> Vec<OsString> {
        let filled = |word: &OsString| match word == "{}" {
            true => files.iter().map(OsString::from).collect(),
            false => vec![word.clone()],
        };
        match self {
            Self::Program(words) => words.iter().flat_map(filled).collect(),
            Self::Shell(line) => {
                let command = shell::command(line, files);
                [command.get_program()]
                    .into_iter()
                    .chain(command.get_args())
                    .map(OsString::from)
                    .collect()
            }
            Self::Harness(harness) => harness.words().iter().flat_map(filled).collect(),
        }
    }

    /// The same, if the command needs no shell but to split it and to expand `$TMPDIR`.
    pub fn words_without_shell(
        &self,
        files: &[PathBuf],
        temporary: &Path,
    ) -> Option<Vec<OsString>> {
        let Self::Shell(line) = self else { return Some(self.words(files)) };
        let needs_shell = |c: char| shell::OPERATORS.contains(&c) || "$`*?~".contains(c);
        if line.replace("$TMPDIR", "").contains(needs_shell) {
            return None;
        }

        let words = shlex::split(line)
            .filter(|words| words.first().is_some_and(|first| !first.contains('=')))?;
        let expanded = |word: &String| word.replace("$TMPDIR", &temporary.to_string_lossy()).into();
        let is_whole = words.iter().all(|word| word == "{}" || !word.contains("{}"));
        is_whole.then(|| Self::Program(words.iter().map(expanded).collect()).words(files))
    }

    pub fn command(&self, files: &[PathBuf]) -> Command {
        match self {
            Self::Shell(line) => shell::command(line, files),
            _ => programs::command(&self.words(files)),
        }
    }

    /// The command as a line of a script, with `file`, which is shell text, for each `{}`.
    pub fn script_line(&self, file: &str) -> String {
        match self {
            Self::Shell(line) => shell::line_in_script(line).replace("{}", file),
            _ => self.line(file, quoted_in_script),
        }
    }

    fn line(&self, file: &str, quote: fn(&OsStr) -> String) -> String {
        match self {
            Self::Program(words) => {
                let spell = |word: &OsString| if word == "{}" { file.into() } else { quote(word) };
                words.iter().map(spell).collect::<Vec<_>>().join(" ")
            }
            Self::Shell(line) => line.replace("{}", file),
            Self::Harness(harness) => Self::Program(harness.words()).line(file, quote),
        }
    }
}

impl fmt::Display for CommandTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line("{}", |word| quoted(word)))
    }
}
