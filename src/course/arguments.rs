//! The arguments in a line for the shell that can be left out, and those that stand for many.

use std::ops::Range;
use std::path::Path;

use crate::sys::programs::{TEMPORARY_FOLDER_VARIABLES, find_on_path};
use crate::sys::shell::{ESCAPE, OPERATORS, QUOTES};

/// spirv-opt lists in its help the passes that each of these runs.
const RECIPES: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];

/// A word, or a flag with the word after it, which may be its value.
pub struct Argument {
    /// With the space before it.
    pub whole: Range<usize>,
    /// Of two words, the first.
    pub flag: Option<Range<usize>>,
}

/// A flag that stands for a list of others.
pub struct Recipe<'a> {
    pub flag: &'a str,
    pub place: Range<usize>,
    /// The line that prints the tool's help.
    pub help: String,
}

#[derive(Clone)]
struct Word<'a> {
    text: &'a str,
    /// With the space before it.
    place: Range<usize>,
}

/// Nothing goes that could make the tool write anywhere else: where the output goes stays, and a
/// file of the user's neither loses its flag nor moves up into the place of another word.
pub fn arguments(line: &str) -> Vec<Argument> {
    let mut all = Vec::new();
    for command in commands_on_candidate(line) {
        let pairs = pairs(command);
        for (at, (word, value)) in pairs.iter().enumerate() {
            let may_shift = !pairs[at + 1..].iter().any(|(later, _)| is_file(later.text));
            if is_fixed(word.text) || names_output(word.text) || !is_flag(word.text) && !may_shift {
                continue;
            }

            let end = value.as_ref().unwrap_or(word).place.end;
            let may_part = may_shift && value.as_ref().is_some_and(|value| !is_file(value.text));
            all.push(Argument {
                whole: word.place.start..end,
                flag: may_part.then(|| word.place.clone()),
            });
        }
    }
    all
}

/// The words after the program, each flag with the word that may be its value.
fn pairs(command: Vec<Word<'_>>) -> Vec<(Word<'_>, Option<Word<'_>>)> {
    let is_setting = |word: &Word<'_>| word.text.contains('=') && !is_flag(word.text);
    let mut words = command.into_iter().skip_while(is_setting).skip(1).peekable();

    let mut all = Vec::new();
    while let Some(word) = words.next() {
        let value = words.next_if(|next| {
            let may_be_value = !is_flag(next.text) && (!is_fixed(next.text) || is_file(next.text));
            is_flag(word.text)
                && !word.text.contains('=')
                && (may_be_value || names_output(word.text))
        });
        all.push((word, value));
    }
    all
}

/// The places are in order.
pub fn without(line: &str, places: &[Range<usize>]) -> String {
    let mut line = line.to_owned();
    places.iter().rev().for_each(|place| line.replace_range(place.clone(), ""));
    line
}

pub fn recipes(line: &str) -> Vec<Recipe<'_>> {
    let mut all = Vec::new();
    for command in commands_on_candidate(line) {
        for (at, word) in
            command.iter().enumerate().filter(|(_, word)| RECIPES.contains(&word.text))
        {
            let Some(tool) =
                command[..at].iter().rfind(|word| is_program(word.text)).or(command.first())
            else {
                continue;
            };
            let help = format!("{} --help", &line[command[0].place.start..tool.place.end]);
            all.push(Recipe { flag: word.text, place: word.place.clone(), help });
        }
    }
    all
}

/// The flags that a help text lists under this one, each with a space before it.
pub fn listed_in(help: &str, flag: &str) -> Option<String> {
    let is_name = |line: &&str| {
        line.starts_with(char::is_alphabetic)
            && line.chars().all(|c| c.is_ascii_alphanumeric() || "-=.".contains(c))
            && !line.ends_with('.')
    };

    let below = help.lines().map(str::trim).skip_while(|line| *line != flag).skip(1);
    let about = below.take_while(|line| !line.starts_with('-'));
    let listed = about
        .skip_while(|line| !line.ends_with(':'))
        .filter(|line| !line.is_empty())
        .skip(1)
        .take_while(is_name);

    Some(listed.map(|name| format!(" --{name}")).collect::<String>())
        .filter(|flags| !flags.is_empty())
}

fn is_flag(word: &str) -> bool {
    let is_of_windows = |name: &&str| cfg!(windows) && !name.contains(['/', '\\']);
    let name = word.strip_prefix('-').or(word.strip_prefix('/').filter(is_of_windows));
    name.is_some_and(|name| name.starts_with(|c: char| !c.is_ascii_digit()))
}

fn is_file(word: &str) -> bool {
    Path::new(word.trim_matches(QUOTES)).is_file()
}

fn names_output(flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or(flag).trim_start_matches(['-', '/']);
    is_flag(flag)
        && (["o", "Fo", "Fc", "Fh", "Fe", "Fd"].contains(&name) || name.starts_with("out"))
}

fn is_fixed(word: &str) -> bool {
    is_about_candidate(word) || word == "--" || !is_flag(word) && is_program(word)
}

fn is_program(word: &str) -> bool {
    is_file(word) || find_on_path(word.trim_matches(QUOTES)).is_some()
}

fn is_about_candidate(word: &str) -> bool {
    ["{}", "{out}"].iter().chain(TEMPORARY_FOLDER_VARIABLES).any(|mark| word.contains(mark))
}

/// The words of each simple command that works on the candidate, less its redirections.
fn commands_on_candidate(line: &str) -> Vec<Vec<Word<'_>>> {
    let mut commands = vec![(Vec::new(), false)];
    let mut is_redirected = false;

    for word in words(line) {
        let Some((command, is_on_candidate)) = commands.last_mut() else { break };
        *is_on_candidate |= is_about_candidate(word.text);

        let is_descriptor =
            line[word.place.end..].starts_with(['<', '>']) && word.text.parse::<u8>().is_ok();
        match word.text {
            "<" | ">" => is_redirected = true,
            "&" | "|" if is_redirected => {}
            text if text.starts_with(OPERATORS) => commands.push((Vec::new(), false)),
            _ if is_descriptor || std::mem::take(&mut is_redirected) => {}
            _ => command.push(word),
        }
    }
    commands
        .into_iter()
        .filter(|(_, is_on_candidate)| *is_on_candidate)
        .map(|(words, _)| words)
        .collect()
}

/// As they are spelled, quotes and all. Each character of an operator is a word.
fn words(line: &str) -> Vec<Word<'_>> {
    let mut all = Vec::new();
    let mut done = 0;

    while let Some(space) =
        line[done..].find(|c: char| !c.is_whitespace() || OPERATORS.contains(&c))
    {
        let start = done + space;
        let end = start + length_of_word(&line[start..]).max(1);
        all.push(Word { text: &line[start..end], place: done..end });
        done = end;
    }
    all
}

fn length_of_word(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut characters = text.char_indices();

    while let Some((at, c)) = characters.next() {
        match closers.last() {
            Some(&closer) if c == closer => _ = closers.pop(),
            Some('\'') => {}
            _ if c == ESCAPE => _ = characters.next(),
            _ if c == '(' && text[..at].ends_with('$') => closers.push(')'),
            Some('"') => {}
            _ if QUOTES.contains(&c) => closers.push(c),
            None if c.is_whitespace() || OPERATORS.contains(&c) => return at,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn droppable(line: &str) -> Vec<&str> {
        arguments(line).into_iter().map(|argument| line[argument.whole].trim()).collect()
    }

    #[test]
    fn a_flag_goes_with_its_value_and_files_stay() {
        let line = r#"A=1 tool -O --env vulkan1.1 --name "a b" -i {} pass -o out.spv --output=x 2>&1 >log -v"#;
        assert_eq!(
            droppable(line),
            ["-O", "--env vulkan1.1", r#"--name "a b""#, "-i", "pass", "-v"]
        );
    }

    #[test]
    fn no_file_of_the_user_can_come_to_stand_where_an_output_did() {
        assert_eq!(droppable("tool -o - Cargo.toml {} --bias -1"), ["--bias -1"]);
        assert_eq!(droppable("tool {} scratch Cargo.toml"), [""; 0]);

        let line = "tool {} --config Cargo.toml";
        assert_eq!(droppable(line), ["--config Cargo.toml"]);
        assert_eq!(arguments(line)[0].flag, None);
    }

    #[test]
    fn only_the_commands_on_the_candidate_lose_arguments() {
        let line = "setup -n && tool -a {} -o $TMPDIR/x && check -b $TMPDIR/x | grep -v time";
        assert_eq!(droppable(line), ["-a", "-b"]);
    }

    #[test]
    fn a_recipe_is_read_from_the_help() {
        let help = "  -O\n   Optimize. It is the same as\n   these:\n \n\t\tccp\n\t\tsroa=100\n\n   NOTE: more.\n  -Os\n   Size.\n  --x\n";
        assert_eq!(listed_in(help, "-O").as_deref(), Some(" --ccp --sroa=100"));
        assert_eq!(listed_in(help, "-Os"), None);
    }
}
