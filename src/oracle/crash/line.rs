//! One line of a tool's output, less what comes from the run or from the module.
//!
//! Addresses, ids and counts become `№`. A path, or a name that the module holds, is set in `«»`:
//! another run may have any name there, a generated one or none.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use reducer_passes::ir::Module;
use reducer_passes::reflect;
use reducer_passes::spirv::Op;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::fixed;

const NUMBER: &str = "№";
const MAX_LENGTH: usize = 2000;
const LONGEST_NAME: usize = 300;

static PATH_OR_ID: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?-u)(?<path>([\w.~@+-]*/)*[\w.@-]+\.(?<extension>[A-Za-z]\w*)|[.~]*\B(/[\w.@-]+)+)",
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

/// The words before a name in a phrase that a tool leaves out when there is no name.
const PREPOSITIONS: &[&str] =
    &["at", "called", "for", "from", "in", "named", "near", "of", "within"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| fixed(r"[[:alnum:]№]+|\S"));

/// What tools print where a module has no name.
const PLACEHOLDERS: &str = "a an anon anonymous fn func function id name nil no noname none null temp tmp unknown unnamed value var";

/// Finds what comes from one module in a text.
pub struct Names {
    names: Option<AhoCorasick>,
    opcodes: BTreeSet<u32>,
}

impl Names {
    pub fn of(module: &[u8]) -> Self {
        /// Lower ones are in every module, and as common as indices are.
        const FIRST_TELLING_OPCODE: u32 = Op::Function as u32;

        let Ok(module) = Module::parse(module) else { return Self::new([]) };
        let opcodes = module.instructions().map(|instruction| instruction.opcode());
        Self {
            opcodes: opcodes.filter(|&opcode| opcode >= FIRST_TELLING_OPCODE).collect(),
            ..Self::new(reflect::names(&module).iter().map(String::as_str))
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Line {
    marked: String,
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Token {
    text: String,
    is_name: bool,
}

impl Line {
    pub fn new(raw: &str, names: &Names) -> Self {
        let is_mark = |c: char| c.is_control() || "«»№".contains(c);
        let raw: String = raw.replace(is_mark, " ").chars().take(2 * MAX_LENGTH).collect();

        let mut marked = String::new();
        let mut done = 0;
        for found in PATH_OR_ID.captures_iter(&raw) {
            if let (Some(whole), Some(replacement)) = (found.get(0), replacement_for(&found)) {
                marked += &(names.mark(&raw[done..whole.start()]) + &replacement);
                done = whole.end();
            }
        }
        marked += &names.mark(&raw[done..]);

        let words: Vec<_> = marked.split_whitespace().collect();
        words.join(" ").chars().take(MAX_LENGTH).collect::<String>().into()
    }

    /// Whether two runs could print these for the same reason.
    pub fn matches(&self, other: &Self) -> bool {
        self.marked == other.marked || self.allows(other) || other.allows(self)
    }

    pub fn is_among(&self, lines: &[Self]) -> bool {
        lines.iter().any(|line| line.matches(self))
    }

    pub fn marked(&self) -> &str {
        &self.marked
    }

    /// The tool's own words.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let own =
            self.tokens.iter().filter(|token| !token.is_name).map(|token| token.text.as_str());
        own.filter(|text| text.contains(char::is_alphabetic))
    }

    /// Whether the other line has our tokens, with any name in place of each of our names.
    fn allows(&self, other: &Self) -> bool {
        /// As in `in function 'f'`.
        const LONGEST_PHRASE: usize = 3;

        // For each of our parts so far, the places in the other line that it may start at.
        let mut starts: Vec<(&Token, Vec<usize>)> = Vec::new();
        let mut reached = vec![0];
        for part in self.tokens.chunk_by(|a, b| a.is_name && b.is_name) {
            let fits = |&start: &usize| {
                let rest = &other.tokens[start..];
                rest.len() >= part.len() && part.iter().zip(rest).all(|(a, b)| a.reads_as(b))
            };
            let mut next: Vec<_> =
                reached.iter().copied().filter(fits).map(|start| start + part.len()).collect();

            let recent = &starts[starts.len().saturating_sub(LONGEST_PHRASE)..];
            if part[0].is_name {
                let phrases =
                    recent.iter().filter(|(first, _)| PREPOSITIONS.contains(&first.text.as_str()));
                for &start in phrases.flat_map(|(_, places)| places).chain(&reached) {
                    let longest =
                        other.tokens[start..].iter().take_while(|token| token.may_stand_for_name());
                    next.extend(start..=start + longest.count());
                }
            } else if reached.is_empty() && recent.iter().all(|(_, places)| places.is_empty()) {
                return false;
            }

            next.sort_unstable();
            next.dedup();
            starts.push((&part[0], std::mem::replace(&mut reached, next)));
        }
        reached.contains(&other.tokens.len())
    }
}

/// `None` for what is no file at all, such as `block_3.size`.
fn replacement_for(found: &Captures<'_>) -> Option<String> {
    const SOURCES: &[&str] = &[
        "c", "cc", "cpp", "cs", "cxx", "go", "h", "hpp", "inc", "java", "m", "mm", "py", "rs",
        "zig",
    ];
    const SHADERS: &[&str] = &["amber", "spv", "spvasm"];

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

impl Token {
    /// `1 error` reads as `2 errors`.
    fn reads_as(&self, other: &Self) -> bool {
        let is_plural_of = |one: &str, other: &str| one.strip_suffix('s') == Some(other);
        // What is an opcode in only one of the modules was an index.
        let is_any_number = |one: &str, other: &str| one == NUMBER && other.starts_with(NUMBER);
        self.text == other.text
            || is_any_number(&self.text, &other.text)
            || is_any_number(&other.text, &self.text)
            || is_plural_of(&self.text, &other.text)
            || is_plural_of(&other.text, &self.text)
    }

    fn may_stand_for_name(&self) -> bool {
        self.is_name
            || self.text.contains(NUMBER)
            || !self.text.contains(char::is_alphabetic)
            || PLACEHOLDERS.split(' ').any(|word| word.eq_ignore_ascii_case(&self.text))
    }
}

impl From<String> for Line {
    fn from(marked: String) -> Self {
        let mut tokens = Vec::new();
        let mut is_name = false;
        for found in TOKEN.find_iter(&marked) {
            match found.as_str() {
                "«" => is_name = true,
                "»" => is_name = false,
                text => tokens.push(Token { text: text.into(), is_name }),
            }
        }

        // The quotes around a name may go with it.
        let names: Vec<_> = tokens.iter().map(|token| token.is_name).collect();
        for (index, token) in tokens.iter_mut().enumerate() {
            let follows_name = index > 0 && names[index - 1];
            let precedes_name = names.get(index + 1) == Some(&true);
            token.is_name |= (follows_name || precedes_name) && "'\"`()[]<>".contains(&token.text);
        }
        Self { marked, tokens }
    }
}

impl From<Line> for String {
    fn from(line: Line) -> Self {
        line.marked
    }
}

impl fmt::Display for Line {
    /// A bare word that happens to be a name, such as `index`, is more likely the tool's own.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static NAME: LazyLock<Regex> = LazyLock::new(|| fixed(r#"(['"`]?)«([^»]*)»?"#));
        static OPCODE: LazyLock<Regex> = LazyLock::new(|| fixed(r"№(\d)"));

        let spell = |found: &Captures<'_>| {
            let (_, [quote, name]) = found.extract();
            let is_plain = quote.is_empty() && name.chars().all(|c| c.is_ascii_lowercase());
            let is_kept = is_plain || matches!(name, "PATH" | "main");
            format!("{quote}{}", if is_kept { name } else { "NAME" })
        };
        let text = NAME.replace_all(&self.marked, spell);
        f.write_str(&OPCODE.replace_all(&text, "$1").replace(NUMBER, "N"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(raw: &str, names: &[&str]) -> Line {
        Line::new(raw, &Names::new(names.iter().copied()))
    }

    #[test]
    fn ids_addresses_and_paths_go_and_places_in_the_tool_stay() {
        for (raw, expected) in [
            (
                "error: /tmp/spv-reduce-scratch-1-a/out.c:17: '12[%sum]' at 0x7ffe12 in v3, _40, vec4, -1.5",
                "error: PATH: 'N[%N]' at N in vN, _N, vec4, N",
            ),
            ("in candidate.spv and /tmp/x1y: load/store", "in PATH and PATH: load/store"),
            (
                "../src/main.cpp:212: Assertion `id != 57' failed.",
                "main.cpp:212: Assertion `id != N' failed.",
            ),
            (
                "thread 'main' (81) panicked at src/a.rs:7:5:",
                "thread 'main' (N) panicked at a.rs:7:5:",
            ),
            ("%9 = OpPhi %4 %5 %6 %7 %8", "%N = OpPhi %N"),
            ("value43 in block_3.size, hash 9f86d081884c", "valueN in block_N.size, hash N"),
        ] {
            assert_eq!(line(raw, &["main"]).to_string(), expected);
        }
    }

    #[test]
    fn numbers_that_say_what_went_wrong_stay() {
        for (one, other) in [
            ("unhandled opcode 136", "unhandled opcode 54"),
            ("cannot select i64", "cannot select i16"),
            ("no 16-bit storage", "no 8-bit storage"),
            ("error C1008: bad", "error C7011: bad"),
            ("[VUID-StandaloneSpirv-None-04633] bad", "[VUID-StandaloneSpirv-None-04634] bad"),
            ("VkResult -13", "VkResult -3"),
            ("no float3 here", "no float4 here"),
        ] {
            assert!(!line(one, &["opcode"]).matches(&line(other, &["opcode"])), "{one}");
        }
    }

    #[test]
    fn a_name_from_the_module_matches_whatever_takes_its_place() {
        let named = |raw| line(raw, &["shade(vf3;", "index", "main"]);
        for (with_name, without) in [
            ("no divider in 'shade(vf3;'", "no divider in '_12'"),
            ("no divider in 'shade'", "no divider in <unnamed>"),
            ("no divider in fn_shade_vf3_ now", "no divider in fn_7 now"),
            ("bad %7 (shade) here", "bad %2 here"),
            ("no divider in shade", "no divider in main"),
            ("index out of range", "index out of range"),
            ("no divider in function 'shade': at byte code 76", "no divider: at byte code 12"),
            ("no divider in shade1", "no divider in <no name>"),
            ("no divider in _Z5shadef", "no divider in _Z3f12f"),
            ("2 errors in shade", "1 error in func3"),
        ] {
            assert!(named(with_name).matches(&line(without, &["main"])), "{with_name}");
        }
    }

    #[test]
    fn a_number_counts_where_it_is_an_opcode_of_both_modules() {
        let names = Names { opcodes: [62, 136].into(), ..Names::new([]) };
        let [division, store, index] =
            [136, 62, 17].map(|n| Line::new(&format!("bad instruction {n}"), &names));
        assert!(!division.matches(&store) && division.matches(&index));
        assert_eq!(division.to_string(), "bad instruction 136");
    }

    #[test]
    fn other_words_do_not_match_even_where_one_is_a_name_by_chance() {
        let names = ["index", "main"];
        assert!(!line("index out of range", &names).matches(&line("offset out of range", &names)));
        assert!(!line("no 'OpFDiv' here", &names).matches(&line("no 'OpFMul' here", &names)));
    }
}
