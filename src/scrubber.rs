//! Takes paths and the names of the user and the host out of a report's text.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::folder_names::{self, as_one_word};
use crate::pattern::fixed;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| fixed(r#"'[^']*'|"[^"]*""#));

/// A word with a slash of either kind, and any flag that it is joined to.
static WITH_SLASH: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r#"(?<harmless>(\$\{?TMPDIR\}?|%TMPDIR%)"?[/\\][\w.-]+|/dev/(null|std(in|out|err))\b)"#,
        r#"|(?<flag>\B-[A-Za-z])?(?<path>[^\s'"`=,;|&<>()\[\]]*[/\\][^\s'"`=,;|&<>()\[\]]*)"#,
    ))
});

static WITH_ESCAPED_SPACES: LazyLock<Regex> = LazyLock::new(|| fixed(r"\S*/\S*(\\ \S*)+"));

/// As `PATH` has them.
static FOLDER_LIST: LazyLock<Regex> = LazyLock::new(|| fixed(r"..:[/$~]"));

/// It starts as only a path does, ends in a file's name, or has several folders.
static LIKE_A_PATH: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"^([/\\][^/\\]+|[~.]+|[$%][^/\\]+|[A-Za-z]:|\\)[/\\]|[/\\][\w.-]+\.[A-Za-z]\w*(:\d+)*[:.]?$|^[\w.-]{2,}([/\\][\w.-]+){2,}$",
    )
});

pub struct Scrubber {
    /// Each name, and what takes its place.
    names: Vec<(Regex, &'static str)>,
}

impl Scrubber {
    pub fn new() -> Self {
        let home = env::home_dir();
        let home_name = home.and_then(|home| Some(home.file_name()?.to_str()?.to_owned()));
        let users = ["USER", "LOGNAME", "USERNAME"].map(|name| env::var(name).ok());
        let users = users.into_iter().chain([whoami::username().ok(), home_name]).flatten();

        let host = whoami::hostname().ok();
        let short_host = host.as_deref().and_then(|host| host.split('.').next()).map(String::from);
        let hosts = [host, short_host, env::var("HOSTNAME").ok(), env::var("COMPUTERNAME").ok()];

        let names = hosts
            .into_iter()
            .flatten()
            .map(|host| (host, "HOST"))
            .chain(users.flat_map(|user| [(as_one_word(&user), "USER"), (user, "USER")]));
        Self::with(names)
    }

    fn with(names: impl Iterator<Item = (String, &'static str)>) -> Self {
        let pattern = |name: &str| {
            Regex::new(&format!(
                r"(?i)(\b{{start-half}}|_){}(\b{{end-half}}|_)",
                regex::escape(name)
            ))
            .ok()
        };
        let names = names
            .filter(|(name, _)| name.len() > 1)
            .filter_map(|(name, label)| Some((pattern(&name)?, label)));
        Self { names: names.collect() }
    }

    /// Of a path only the file's name stays, so that a command still runs with its tools on PATH.
    pub fn scrub(&self, text: &str) -> String {
        let joined = |path: &str| path.replace(' ', "_");
        let text = QUOTED.replace_all(text, |quoted: &Captures<'_>| {
            let path = Path::new(&quoted[0][1..quoted[0].len() - 1]);
            let is_command = quoted[0].contains(" -") || quoted[0].contains("{}");
            let first_word = quoted[0][1..].split(' ').next().unwrap_or_default();
            let is_path = path.exists()
                || !is_command && LIKE_A_PATH.is_match(first_word)
                || path.parent().is_some_and(|folder| {
                    folder.is_dir() && folder.to_string_lossy().contains(' ')
                });
            if is_path { joined(&quoted[0]) } else { quoted[0].into() }
        });
        let text = WITH_ESCAPED_SPACES
            .replace_all(&text, |path: &Captures<'_>| path[0].replace("\\ ", "_"));
        let text = folder_names::joined(&text);

        let mut scrubbed = String::new();
        let mut done = 0;
        for found in WITH_SLASH.captures_iter(&text) {
            let Some(path) = found.name("path").or(found.name("harmless")) else { continue };
            scrubbed += &self.without_names(&text[done..path.start()]);
            scrubbed += &match found.name("harmless") {
                Some(_) => path.as_str().into(),
                None => self.without_names(without_folders(path.as_str())),
            };
            done = path.end();
        }
        scrubbed + &self.without_names(&text[done..])
    }

    /// A line of what is left in a result must not make that look more harmless than it is.
    pub fn scrub_remnant(&self, line: &mut String) {
        let scrubbed = self.scrub(line);
        if scrubbed != *line {
            *line = scrubbed + " (the result itself has a path or a name here)";
        }
    }

    /// The name of a file, with `input` for the name of an input that it starts with.
    pub fn file_name(&self, path: &Path, inputs: &[PathBuf]) -> String {
        let name_of =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = name_of(path);
        let stems = inputs.iter().map(|input| name_of(&input.with_extension("")));
        let stems = stems
            .flat_map(|stem| [stem.split('.').next().unwrap_or_default().into(), stem])
            .filter(|stem: &String| !stem.is_empty());

        let rest = stems.filter_map(|stem| name.strip_prefix(&stem)).min_by_key(|rest| rest.len());
        self.without_names(&rest.map_or(name.clone(), |rest| format!("input{rest}")))
    }

    fn without_names(&self, text: &str) -> String {
        self.names.iter().fold(text.into(), |text, (name, label)| {
            name.replace_all(&text, format!("${{1}}{label}${{2}}")).into_owned()
        })
    }
}

fn without_folders(word: &str) -> &str {
    let path = Path::new(word);
    if !word.contains(char::is_alphanumeric) || !LIKE_A_PATH.is_match(word) && !path.exists() {
        word
    } else if path.is_dir() || FOLDER_LIST.is_match(word) && !word.contains("://") {
        "DIR"
    } else {
        word.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrub(text: &str) -> String {
        let names = [("build-7".into(), "HOST"), ("dev".into(), "USER")];
        Scrubber::with(names.into_iter()).scrub(text)
    }

    #[test]
    fn paths_lose_their_folders() {
        assert_eq!(
            scrub("/nowhere/x/bin/opt -I/nowhere/y/z.h --log=../a/b.txt {}"),
            "opt -Iz.h --log=b.txt {}"
        );
        assert_eq!(scrub(r"at C:\Users\Ada L\src\ir.cpp:12: bad"), "at ir.cpp:12: bad");
        assert_eq!(scrub(r"$HOME/tools/opt ~/a/b \\server\share\c"), "opt b c");
    }

    #[test]
    fn folders_go_however_they_are_spelled() {
        assert_eq!(scrub(r#"/a/my\ game/opt "$PWD/my game/x.cfg""#), r#"opt "x.cfg""#);
        assert_eq!(scrub(r#""C:\Program Files\Acme Games\x.cfg""#), r#""x.cfg""#);
        assert_eq!(scrub("PATH=/opt/game:$PATH build/game/opt"), "PATH=DIR opt");
    }

    #[test]
    fn names_go_only_as_words() {
        assert_eq!(scrub("Dev@build-7: dev_tool on a device"), "USER@HOST: USER_tool on a device");
    }

    #[test]
    fn what_tells_nothing_stays() {
        for text in
            [r#"opt /O3 -o "$TMPDIR"/o.spv $TMPDIR/p 2>/dev/null"#, r"sed s/a/b/ and/or 1 / 2 \d+"]
        {
            assert_eq!(scrub(text), text);
        }
    }
}
