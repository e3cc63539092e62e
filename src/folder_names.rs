//! Makes one word of a path whose folders have spaces or accents, so that no part of it is taken
//! for other text.

use std::cmp::Reverse;
use std::env;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::pattern::fixed;

/// The folders of a path from a drive or a home folder. Each has up to four words.
static FROM_A_ROOT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(\b[A-Za-z]:|/home|/Users)[/\\](([^\s/\\:"'<>|.]+ ){0,3}[^\s/\\:"'<>|]+[/\\])+"#;
    fixed(pattern)
});

/// Those around this run that are no plain word, the longest first.
static KNOWN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let paths =
        [env::current_dir().ok(), env::current_exe().ok(), Some(env::temp_dir()), env::home_dir()];
    let folders = paths.iter().flatten().flat_map(|path| path.ancestors());
    let mut known: Vec<_> = folders
        .map(|folder| folder.display().to_string())
        .flat_map(|folder| [folder.replace('\\', "/"), folder])
        .filter(|folder| as_one_word(folder) != *folder)
        .collect();
    known.sort_by_key(|folder| Reverse(folder.len()));
    known
});

pub fn joined(text: &str) -> String {
    let text = KNOWN
        .iter()
        .fold(text.to_owned(), |text, folder| text.replace(folder, &as_one_word(folder)));
    FROM_A_ROOT.replace_all(&text, |found: &Captures<'_>| as_one_word(&found[0])).into_owned()
}

pub fn as_one_word(path: &str) -> String {
    path.replace(|c: char| !c.is_ascii_alphanumeric() && !r"/\:.~@+-".contains(c), "_")
}
