//! How a command failed, in terms that stay the same while its input shrinks.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::line::Line;
use super::stack::{SHOWN, Stack};
use crate::digest::Digest;
use crate::oracle::harness::WRONG_CODE;
use crate::pattern::fixed;
use crate::vulkan::{Activity, Error as HarnessError};

pub(super) const FAILED_EXPECTATION: &str = "a failed expectation";

/// Stored by triage. The first three fields are what a person reads; the others are what is compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Signature {
    /// Such as `SIGSEGV` or `exit status 1`.
    pub end: String,
    pub message: Option<String>,
    /// The top of the stack, innermost first.
    pub frames: Vec<String>,

    pub(super) lines: Vec<Line>,
    /// Lines of the input's output that have proved to be no part of the crash.
    pub(super) dropped_lines: Vec<Line>,
    pub(super) places: Vec<String>,
    pub(super) stack_source: StackSource,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StackSource {
    Printed,
    Debugger,
    /// This kind of failure leaves no stack.
    None,
    /// It may leave one, but none was had.
    #[default]
    Unknown,
}

impl Signature {
    pub(super) fn ending_as(end: String) -> Self {
        Self { end, ..Self::default() }
    }

    pub fn is_wrong_result(&self) -> bool {
        self.end == FAILED_EXPECTATION || self.end.starts_with(WRONG_CODE)
    }

    /// Of our harness.
    pub fn is_hang_in_a_command(&self) -> bool {
        self.end == HarnessError::Hang(Activity::Running).to_string()
    }

    /// Of our harness: a lost device, or a fault in code that the driver has generated.
    pub fn is_in_running_shader(&self) -> bool {
        let lost = HarnessError::DeviceLost(Activity::Running).to_string();
        self.message.as_ref().is_some_and(|message| message.contains(&lost))
            || self.frames.first().is_some_and(|frame| frame == "?")
    }

    pub(super) fn set_lines(&mut self, lines: Vec<Line>) {
        self.message = message(lines.iter().map(Line::to_string).collect());
        self.lines = lines;
    }

    /// The same, but it reads without any word that is a name in the input, or in the user's pattern.
    pub fn anonymised(&self) -> Self {
        Self {
            message: message(self.lines.iter().map(|line| format!("{line:#}")).collect()),
            ..self.clone()
        }
    }

    pub(super) fn set_stacks(&mut self, stacks: &[Stack], source: StackSource) {
        self.frames =
            stacks.iter().take(1).flat_map(Stack::names).take(SHOWN).map(shortened).collect();
        self.places = self.places_of(stacks);
        self.stack_source = source;
    }

    pub(super) fn has_stacks(&self, stacks: &[Stack]) -> bool {
        self.places_of(stacks) == self.places
    }

    fn places_of(&self, stacks: &[Stack]) -> Vec<String> {
        let is_panic = self.lines.iter().flat_map(Line::words).any(|word| word == "panicked");
        stacks.iter().flat_map(|stack| stack.identity(is_panic)).collect()
    }

    /// Of what is compared.
    pub fn digest(&self) -> Digest {
        let lines = self.lines.iter().map(Line::marked);
        let parts = [self.end.as_str()]
            .into_iter()
            .chain(lines)
            .chain(self.places.iter().map(String::as_str));
        Digest::of_parts(parts.flat_map(|part| [part.as_bytes(), b"\n"]))
    }

    /// A few words of it for the name of a file, each followed by a hyphen.
    pub fn slug(&self) -> String {
        const LENGTH: usize = 48;

        let cause = self.frames.first().or(self.message.as_ref()).map_or("", String::as_str);
        let text = format!("{} {cause}", self.end);
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        let mut slug = String::new();
        for word in
            words.filter(|word| !matches!(*word, "" | "N" | "NAME" | "PATH" | "status" | "STATUS"))
        {
            if slug.len() + word.len() > LENGTH {
                break;
            }
            slug += &(word.to_ascii_lowercase() + "-");
        }
        slug
    }

    /// Whether a module that fails in the other way would be a good candidate for this one.
    pub fn covers(&self, other: &Self) -> bool {
        let is_known =
            |line: &Line| line.is_among(&self.lines) || line.is_among(&self.dropped_lines);
        self.end == other.end
            && self.places == other.places
            && self.lines.iter().all(|line| line.is_among(&other.lines))
            && other.lines.iter().all(is_known)
    }

    /// The failure is at the same place, though maybe by another route or about another name.
    pub fn is_near(&self, other: &Self) -> bool {
        self.end == other.end
            && self.frames.first() == other.frames.first()
            && self.gist() == other.gist()
    }

    /// The message less what it quotes. An assertion quotes only its own source.
    fn gist(&self) -> Option<String> {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| fixed(r#"'[^']*'|"[^"]*""#));

        let message = self.message.as_ref()?;
        let is_assertion = message.to_lowercase().contains("assert");
        Some(if is_assertion { message.clone() } else { QUOTED.replace_all(message, "''").into() })
    }
}

fn message(lines: Vec<String>) -> Option<String> {
    const LONGEST: usize = 400;

    (!lines.is_empty()).then(|| lines.join(" ").chars().take(LONGEST).collect())
}

/// C++ parameters can fill a screen. They are still compared.
fn shortened(function: String) -> String {
    const LONGEST_PARAMETERS: usize = 32;

    match function.split_once('(') {
        Some((name, parameters)) if parameters.len() > LONGEST_PARAMETERS => format!("{name}(...)"),
        _ => function,
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.end)?;
        if !self.frames.is_empty() {
            write!(f, " in {}", self.frames.join(" < "))?;
        }
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}
