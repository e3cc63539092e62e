//! The script so far, and the names that it gives to the parts of the case.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display, Write};

use crate::case::{Float, Number, Scalar};
use crate::formats::amber::refusals::Refusals;
use crate::formats::amber::words::Words;

/// Words that Amber would not take for a name.
const RESERVED: &str = "END AS TO FROM IDX DATA_TYPE FORMAT KERNEL DESCRIPTOR_SET EQ_BUFFER \
    RMSE_BUFFER EQ_HISTOGRAM_EMD_BUFFER TIMED_EXECUTION";

#[derive(Default)]
pub struct Text {
    pub script: String,
    pub refusals: Refusals,
    depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.script, "{:indent$}{line}", "", indent = 2 * self.depth);
    }

    pub fn line_if(&mut self, is_needed: bool, line: impl Display) {
        if is_needed {
            self.line(line);
        }
    }

    /// Never two in a row.
    pub fn blank_line(&mut self) {
        if !self.script.ends_with("\n\n") {
            self.script.push('\n');
        }
    }

    pub fn open(&mut self, heading: impl Display) {
        self.line(heading);
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("END");
    }

    /// Refuses a value that has no word.
    pub fn word<T: Copy + PartialEq + Debug>(
        &mut self,
        words: &Words<T>,
        value: T,
    ) -> &'static str {
        words.word(value).unwrap_or_else(|| {
            self.refusals.add(format!("{value:?} as {}", words.what));
            ""
        })
    }

    /// `KEY word`, unless the value is the default.
    pub fn setting<T: Copy + PartialEq + Debug>(
        &mut self,
        key: &str,
        words: &Words<T>,
        value: T,
        default: T,
    ) -> Option<String> {
        (value != default).then(|| format!("{key} {}", self.word(words, value)))
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = Option<String>>) {
        lines.into_iter().flatten().for_each(|line| self.line(line));
    }

    /// Refuses a part that the case lacks.
    pub fn name<'a, Key: Ord>(&mut self, names: &'a Names<Key>, key: Option<Key>) -> &'a str {
        key.and_then(|key| names.given.get(&key)).map_or_else(
            || {
                self.refusals.add(format!("a missing {}", names.kind));
                ""
            },
            String::as_str,
        )
    }
}

/// Legal and unique, and else as in the case.
pub struct Names<Key> {
    /// Such as "buffer".
    kind: &'static str,
    given: BTreeMap<Key, String>,
}

impl<Key: Ord> Names<Key> {
    pub fn new<'a>(
        kind: &'static str,
        parts: impl IntoIterator<Item = (Key, &'a str)>,
        unusable: Option<&str>,
    ) -> Self {
        let mut taken: BTreeSet<String> =
            RESERVED.split(' ').chain(unusable).map(String::from).collect();
        let mut suffixes = BTreeMap::new();
        let mut given = BTreeMap::new();

        for (key, wanted) in parts {
            given.entry(key).or_insert_with(|| {
                let stem = legal(wanted, kind);
                let mut name = stem.clone();
                while !taken.insert(name.clone()) {
                    let suffix = suffixes.entry(stem.clone()).or_insert(1);
                    *suffix += 1;
                    name = format!("{stem}_{suffix}");
                }
                name
            });
        }
        Self { kind, given }
    }
}

fn legal(name: &str, kind: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' || c == '.' { c } else { '_' };
    let name: String = name.chars().map(plain).collect();

    let is_a_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if is_a_word && !name.eq_ignore_ascii_case("nan") {
        name
    } else {
        format!("{}_{name}", kind.replace(' ', "_"))
    }
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

pub fn double(value: f64) -> String {
    with_point(format!("{value:?}"))
}

/// Amber reads it as a double first.
pub fn float(Float(value): Float) -> String {
    let short = format!("{value:?}");
    let comes_back = short.parse::<f64>().is_ok_and(|read| read as f32 == value);
    if comes_back { with_point(short) } else { double(value.into()) }
}

pub fn number(scalar: Scalar, value: Number) -> String {
    match scalar {
        Scalar::Float { bits: 64 } => double(value.to_f64()),
        Scalar::Float { .. } => float(Float(value.to_f64() as f32)),
        _ => scalar.value_of(scalar.bits_of(value)).to_string(),
    }
}

/// Amber knows a real by its point, and an infinity only by its overflow.
fn with_point(real: String) -> String {
    match real.as_str() {
        "NaN" => "nan".into(),
        _ if real.contains('.') => real,
        _ => real.replace('e', ".0e").replace("inf", "1.0e999"),
    }
}
