//! Masks what a line of output has from the run or from the module.
//!
//! Addresses, ids and counts become `№`. A path, or a name that the module holds, is set in `«»`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use reducer_passes::reflect;
use reducer_passes::spirv::Op;
use regex::{Captures, Regex};

use crate::case::Case;
use crate::case::passes::chosen_names;
use crate::folder_names;
use crate::pattern::fixed;

pub const NUMBER: &str = "№";
const MAX_LENGTH: usize = 2000;
const LONGEST_NAME: usize = 300;

static PATH_OR_ID: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?-u)(?<path>(\b[A-Za-z]:/)?([\w.~@+-]*/)*[\w.@-]+\.(?<extension>[A-Za-z]\w*)",
        r"|(\b[A-Za-z]:|[.~]*\B)(/[\w.@-]+)+)",
        r"(?<place>:\d+(:\d+)?|\(\d+\)|\+0x[0-9a-f]+)?",
        r"|%[\w.]+( %[\w.]+)*",
    ))
});

/// A word with digits in it. Those in `code` say what went wrong, and not where.
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?-u)(?<code>(?i:\b(opcode|(error|exit|status|result|return) code|errno|capability|decoration|builtin|class|mode|model",
        r"|width|enum|enumerant)[ :=#(]+-?(0x[0-9a-f]+|\d+)\b|\b\d+-bit\b",
        r"|\b(\w*result|status|returned|err|error|code)[ :=(]+-\d+\b|\bcode[=:] ?\d+\b",
        r"|\b([biud]|f(16|32|64))?(vec|mat)[234](x[234])?\b",
        r"|\b(v\d+)?([iuf]|bf|fp|u?int|float|half|rgba?)(8|16|32|64)(_t)?\b",
        r"|\b(u?int|float|half|bool|double)[234](x[234])?\b)",
        r"|\bOp[A-Z]\w*|\bVUID-[\w-]+|(?i:error)[ \[]+[A-Z]{1,3}\d{3,5}\b)",
        r"|(?<number>(0x[[:xdigit:]]+|\b[[:xdigit:]]{8,}\b|(\B-)?\d+(\.\d+)*(e[+-]?\d+\b)?)(, -?\d+\b)*)",
    ))
});

/// A number that may be an opcode, or may as well be an index.
static MAYBE_OPCODE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"(?i-u)\b(op|opc|operation|operator|inst|insn|instruction)[ :=#(]+(?<number>\d+)\b")
});

/// Finds what comes from one case in a text.
pub struct Vocabulary {
    names: Option<AhoCorasick>,
    pub(super) opcodes: BTreeSet<u32>,
}

impl Vocabulary {
    pub fn of(case: &Case) -> Self {
        /// Lower ones are in every module, and as common as indices are.
        const FIRST_TELLING_OPCODE: u32 = Op::Function as u32;

        let instructions = case.modules().flat_map(|module| module.instructions());
        let opcodes = instructions.map(|instruction| instruction.opcode());
        let mut names: Vec<String> = case.modules().flat_map(reflect::names).collect();
        names.extend(chosen_names(case));

        Self {
            opcodes: opcodes.filter(|&opcode| opcode >= FIRST_TELLING_OPCODE).collect(),
            ..Self::new(names.iter().map(String::as_str))
        }
    }

    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let spellings =
            names.into_iter().filter(|name| name.len() <= LONGEST_NAME).flat_map(|name| {
                // glslang names a function `f(u1;`, which tools print as `f` or `f_u1_`.
                let bare = name.split('(').next().unwrap_or(name);
                let as_identifier = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let file_name = name.rsplit(['/', '\\']).next().unwrap_or(name);
                [name, bare, &as_identifier, file_name].map(|spelling| spelling.trim().to_owned())
            });
        let words = spellings.filter(|spelling| spelling.contains(char::is_alphabetic));
        Self { names: AhoCorasick::new(words).ok(), opcodes: BTreeSet::new() }
    }

    /// A whole line, in the form that a `Line` is stored in.
    pub fn mask(&self, raw: &str) -> String {
        let is_mark = |c: char| c.is_control() || "«»№".contains(c);
        let raw: String = raw
            .replace(is_mark, " ")
            .replace(std::path::MAIN_SEPARATOR, "/")
            .chars()
            .take(2 * MAX_LENGTH)
            .collect();
        let raw = folder_names::joined(&raw);

        let mut marked = String::new();
        let mut done = 0;
        for found in PATH_OR_ID.captures_iter(&raw) {
            if let (Some(whole), Some(replacement)) = (found.get(0), replacement_for(&found)) {
                marked += &(self.mark(&raw[done..whole.start()]) + &replacement);
                done = whole.end();
            }
        }
        marked += &self.mark(&raw[done..]);

        let words: Vec<_> = marked.split_whitespace().collect();
        words.join(" ").chars().take(MAX_LENGTH).collect()
    }

    /// The text, with its names marked and its numbers masked.
    fn mark(&self, text: &str) -> String {
        let occurrences = self.names.iter().flat_map(|names| names.find_overlapping_iter(text));
        let mut spans: Vec<_> =
            occurrences.filter_map(|found| word_around(text, found.range())).collect();
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));

        // A name must not hide the word that makes a number a code.
        let codes: Vec<_> =
            NUMERAL.captures_iter(text).filter_map(|found| found.name("code")).collect();
        let is_in_code = |span: &Range<usize>| {
            codes.iter().any(|code| code.range().contains(&span.start) && code.len() > span.len())
        };

        let mut marked = String::new();
        let mut done = 0;
        for span in spans {
            if span.start >= done && !is_in_code(&span) {
                marked += &self.masked(&text[done..span.start]);
                marked += &format!("«{}»", without_numbers(&text[span.clone()]));
                done = span.end;
            }
        }
        marked + &self.masked(&text[done..])
    }

    /// An opcode of the module keeps its digits, after the mark of a number.
    fn masked(&self, text: &str) -> String {
        let mut masked = String::new();
        let mut done = 0;
        for number in MAYBE_OPCODE.captures_iter(text).filter_map(|found| found.name("number")) {
            if number.as_str().parse().is_ok_and(|opcode| self.opcodes.contains(&opcode)) {
                masked += &(without_numbers(&text[done..number.end()]) + number.as_str());
                done = number.end();
            }
        }
        masked + &without_numbers(&text[done..])
    }
}

/// The whole word, if this occurrence of a name is one, or is numbered (`shade1`) or mangled (`_Z5shadef`).
fn word_around(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    const SHORTEST_WITHIN_WORD: usize = 3;

    let start = text[..name.start].trim_end_matches(char::is_alphanumeric).len();
    let end = text.len() - text[name.end..].trim_start_matches(char::is_alphanumeric).len();
    let before = &text[start..name.start];
    let after = &text[name.end..end];

    let is_numbered = before.is_empty() && after.bytes().all(|byte| byte.is_ascii_digit());
    let is_mangled = before.ends_with(&name.len().to_string());
    let is_whole = before.is_empty() && after.is_empty();
    (is_whole || name.len() >= SHORTEST_WITHIN_WORD && (is_numbered || is_mangled))
        .then_some(start..end)
}

fn without_numbers(text: &str) -> String {
    let mask =
        |found: &Captures<'_>| found.name("code").map_or(NUMBER, |code| code.as_str()).to_owned();
    NUMERAL.replace_all(text, mask).into_owned()
}

/// `None` for what is no file at all, such as `block_3.size`.
fn replacement_for(found: &Captures<'_>) -> Option<String> {
    const SOURCES: &[&str] = &[
        "c", "cc", "cpp", "cs", "cxx", "go", "h", "hpp", "inc", "java", "m", "mm", "py", "rs",
        "zig",
    ];
    const SHADERS: &[&str] = &["amber", "foz", "shader_test", "spv", "spvasm"];

    let Some(path) = found.name("path").map(|path| path.as_str()) else {
        return Some(format!("%{NUMBER}"));
    };
    let text_of = |group| found.name(group).map_or("", |part| part.as_str());
    let extension = text_of("extension");
    let place = text_of("place");

    // A place in the tool's own source or binary stays, since it tells bugs apart.
    let is_temporary = path.contains("/spv-reduce-scratch-");
    if !is_temporary && (SOURCES.contains(&extension) || place.starts_with('+')) {
        Some(format!("{}{place}", path.rsplit('/').next().unwrap_or(path)))
    } else {
        (path.contains('/') || SHADERS.contains(&extension)).then(|| "«PATH»".into())
    }
}
