//! The programs that a command names, itself or through its scripts.
//!
//! The loader reports neither scripts nor static programs, so these are found by reading.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

use super::command::CommandTemplate;
use crate::sys::programs::{find_on_path, is_executable};

const SCRIPT_EXTENSIONS: &[&str] = &["bash", "jar", "js", "pl", "ps1", "py", "rb", "sh"];
const LARGEST_SCRIPT: u64 = 64 << 10;
/// How many scripts deep the search goes.
const DEPTH: u32 = 4;

/// Each by a path, by a name that PATH resolves, or by a `$VARIABLE` that holds either.
#[derive(Default)]
pub struct NamedPrograms(pub BTreeSet<String>);

impl NamedPrograms {
    pub fn add_command(&mut self, command: &CommandTemplate) {
        if !matches!(command, CommandTemplate::Shell(_)) {
            // These may have spaces in them.
            for word in command.words(&[]) {
                self.add(&word.to_string_lossy(), DEPTH);
            }
        }
        for word in words_of(&command.to_string()) {
            self.add(&word, DEPTH);
        }
    }

    pub fn add_file(&mut self, path: &Path) {
        self.0.insert(as_name(path));
    }

    fn add(&mut self, name: &str, depth: u32) {
        let Some(path) = resolve(name) else { return };
        let is_script = SCRIPT_EXTENSIONS.iter().any(|extension| has_extension(&path, extension));
        if !(is_script || is_executable(&path)) || !self.0.insert(name.into()) {
            return;
        }

        // The words of the system's own scripts would lead on and on.
        let is_users = !path.starts_with("/usr") && !path.starts_with("/bin");
        let is_small = fs::metadata(&path).is_ok_and(|metadata| metadata.len() <= LARGEST_SCRIPT);
        if depth > 0
            && is_users
            && is_small
            && let Ok(text) = fs::read_to_string(&path)
        {
            self.add_script(&path, &text, depth - 1);
        }
    }

    fn add_script(&mut self, script: &Path, text: &str, depth: u32) {
        let folder = script.parent().unwrap_or(Path::new(""));
        for word in words_of(text) {
            self.add(&word, depth);
            // As in `"$(dirname "$0")/tool"`.
            if let Some((_, relative)) = word.split_once('/') {
                self.add(&as_name(&folder.join(relative)), depth);
            }
        }

        let imports =
            text.lines().filter(|line| has_extension(script, "py") && line.contains("import "));
        for word in imports.flat_map(words_of) {
            if let Some(module) = word.split('.').find(|part| !part.is_empty()) {
                self.add_python_module(&folder.join(module), depth);
            }
        }
    }

    fn add_python_module(&mut self, module: &Path, depth: u32) {
        const MOST_IN_PACKAGE: usize = 2000;

        self.add(&as_name(&module.with_extension("py")), depth);
        for entry in WalkDir::new(module).into_iter().flatten().take(MOST_IN_PACKAGE) {
            if has_extension(entry.path(), "py") {
                self.add_file(entry.path());
            }
        }
    }
}

/// The file that a name stands for now.
pub fn resolve(name: &str) -> Option<PathBuf> {
    let name = match name.strip_prefix('$') {
        Some(variable) if !variable.is_empty() && !variable.contains(['/', '=']) => {
            env::var(variable).ok()?
        }
        _ => name.into(),
    };
    let path = Path::new(&name);
    let as_path = path.is_file().then(|| path.into());
    if name.contains(std::path::is_separator) { as_path } else { find_on_path(&name).or(as_path) }
}

fn words_of(text: &str) -> BTreeSet<String> {
    let text = text.replace("${", "$");
    let words = text.split(|c: char| c.is_whitespace() || "'\"`;|&<>(){}=,".contains(c));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// With a slash in it, so that PATH has no say.
fn as_name(path: &Path) -> String {
    Path::new(".").join(path).to_string_lossy().into_owned()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
