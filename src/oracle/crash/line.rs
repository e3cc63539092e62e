//! One masked line of a tool's output, and when two are the same.
//!
//! Where one has a name, the other may have any name, a generated one or none.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::mask::{NUMBER, Vocabulary};
use crate::pattern::fixed;

/// The words before a name in a phrase that a tool leaves out when there is no name.
const PREPOSITIONS: &[&str] =
    &["at", "called", "for", "from", "in", "named", "near", "of", "within"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| fixed(r"[[:alnum:]№]+|\S"));

/// What tools print where a module has no name.
const PLACEHOLDERS: &str = "a an anon anonymous fn func function id name nil no noname none null temp tmp unknown unnamed value var";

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
    pub fn new(raw: &str, names: &Vocabulary) -> Self {
        names.mask(raw).into()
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
    /// A bare word that happens to be a name, such as `index`, is more likely the tool's own. The
    /// alternate form hides it all the same.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static NAME: LazyLock<Regex> = LazyLock::new(|| fixed(r#"(['"`]?)«([^»]*)»?"#));
        static OPCODE: LazyLock<Regex> = LazyLock::new(|| fixed(r"№(\d)"));

        let hides_all = f.alternate();
        let spell = |found: &Captures<'_>| {
            let (_, [quote, name]) = found.extract();
            let is_plain = quote.is_empty() && name.chars().all(|c| c.is_ascii_lowercase());
            let is_kept = is_plain && !hides_all || matches!(name, "PATH" | "main");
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
        Line::new(raw, &Vocabulary::new(names.iter().copied()))
    }

    #[test]
    fn ids_addresses_and_paths_go_and_places_in_the_tool_stay() {
        for (raw, expected) in [
            (
                "error: /tmp/spv-reduce-scratch-1-a/out.c:17: '12[%sum]' at 0x7ffe12 in v3, _40, vec4, -1.5",
                "error: PATH: 'N[%N]' at N in vN, _N, vec4, N",
            ),
            ("at C:/Users/José García/My Game/ra.cpp(12) in Z:/A B C/x", "at ra.cpp(12) in PATH"),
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
        let mut names = Vocabulary::new([]);
        names.opcodes = [62, 136].into();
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
