//! Finds the lines that may say why a program failed.
//!
//! The cause may stand above the line with the word `error`, or below it, and that line may be
//! harmless. So all such lines count, with their neighbours, and evidence takes lines away.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::line::Line;
use super::mask::Vocabulary;
use crate::pattern::fixed;

/// As many as a `Clue` has room for.
pub const MOST_LINES: usize = 32;

/// The neighbours of a diagnostic that count with it.
const ABOVE: usize = 2;
const BELOW: usize = 3;
/// The last lines count even with no diagnostic near them.
const LAST: usize = 2;
/// A longer stream is read only near its ends and its diagnostics.
const LONGEST_WHOLE_STREAM: usize = 400;

static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?i-u)error|exception|\b(fail|fatal|assert|panic|abort|terminate called|unreachable",
        r"|unimplemented|unsupported|unhandled|invalid|cannot|corrupt|double free|smashing)",
    ))
});

static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"(?i)^\W*(\S+\s+){0,3}\W*(warn|warning|info|debug|trace)( \w*\d)?\s*[:\]]|^\W*warning\b")
});

/// SPIR-V assembly, a compiler's own IR, or source.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r#"\d = |^\s*Op[A-Z]\w*(\s*$|\s+[%"\dA-Z])|[;{}]\s*$|^\s*#[a-z]+ |^\s*\S+( \S+)?\(.*\)$"#)
});

/// Words that any failure may be announced with.
const STOCK_WORDS: &str = "a aborted aborting an build compilation compile compiler could due error errors \
    exiting failed failure fatal generated has input internal module no not occurred path shader stopped the to \
    translation unable unknown with";

/// A shell's report of a signal, and other lines that follow from the ending alone.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^\W*$|^timeout: the monitored command|RUST_BACKTRACE|^\s*\d+ \|",
        r"|^(.*: line \d+: +\d+ )?(Segmentation fault|Aborted|Illegal instruction|Bus error",
        r"|Floating point exception|Trace/breakpoint trap|Killed)( +\(core dumped\).*|  .*)?$",
    ))
});

/// These reports have one line that says it all, among pages of detail.
static SANITIZER_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^SUMMARY: (\w*Address|Memory|Thread|Leak)Sanitizer: (\d+ byte\(s\) )?\S+")
});

/// What one run printed, less the stack traces.
#[derive(Debug, Default)]
pub struct Message {
    /// Each line once.
    pub all: Vec<Line>,
    /// Those that are neither harmless, nor remarks, nor part of a listing.
    pub unexplained: Vec<Line>,
    /// Those of them that are likeliest to be the cause.
    pub telling: Vec<Line>,
    /// How the lines of its listings start.
    pub listings: BTreeSet<String>,
    /// It was too long to be read whole.
    pub is_partial: bool,
}

/// What a tool prints that has nothing to do with its failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Background {
    /// What it prints for a module that it accepts.
    pub harmless: Vec<Line>,
    /// How the lines of its logs and dumps start. A small module's may be too short to recognise.
    pub listings: BTreeSet<String>,
}

struct OutputLine {
    line: Line,
    kind: LineKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineKind {
    Diagnostic,
    /// A warning, or the like.
    Remark,
    Code,
    Prose,
}

impl Message {
    /// `has_stack` says that the output gave the place of the failure.
    pub fn read(
        [stdout, stderr]: [&[&str]; 2],
        names: &Vocabulary,
        background: &Background,
        has_stack: bool,
    ) -> Self {
        let summary = stdout.iter().chain(stderr).rev().find_map(|raw| {
            // The place in a summary is often the sanitizer's own `memcpy`.
            let kind = SANITIZER_SUMMARY.find(raw)?.as_str();
            Some(Line::new(if has_stack { kind } else { raw }, names))
        });
        if let Some(summary) = summary {
            let lines = vec![summary];
            return Self {
                all: lines.clone(),
                unexplained: lines.clone(),
                telling: lines,
                ..Self::default()
            };
        }

        let is_partial = stdout.len().max(stderr.len()) > LONGEST_WHOLE_STREAM;
        let [stdout, stderr] = [stdout, stderr].map(|stream| entries(stream, names));
        let all = distinct(stdout.iter().chain(&stderr).map(|entry| &entry.line));

        let mut listings = background.listings.clone();
        listings.extend(listing_starts(&stdout).chain(listing_starts(&stderr)));
        let is_unexplained = |entry: &OutputLine| {
            let is_listed = entry.listing_start().is_some_and(|start| listings.contains(&start));
            !is_listed && !entry.line.is_among(&background.harmless)
        };
        let [stdout, stderr] = [stdout, stderr]
            .map(|entries| -> Vec<_> { entries.into_iter().filter(is_unexplained).collect() });

        // With -Werror, a warning is the cause.
        let remarks_are_fatal = stdout.iter().chain(&stderr).any(|entry| {
            let words: Vec<_> = entry.line.words().map(str::to_lowercase).collect();
            words.iter().any(|word| word == "werror")
                || words.join(" ").contains("treated as error")
        });
        let counts = |entry: &&OutputLine| remarks_are_fatal || entry.kind != LineKind::Remark;
        let stdout: Vec<_> = stdout.iter().filter(counts).collect();
        let stderr: Vec<_> = stderr.iter().filter(counts).collect();

        // Standard output may be the tool's product, so only its end and its diagnostics count.
        let unexplained = distinct(select(&stdout).chain(stderr.iter().map(|entry| &entry.line)));
        let mut telling = distinct(select(&stdout).chain(select(&stderr)));
        if telling.len() > MOST_LINES {
            telling.drain(MOST_LINES / 2..telling.len() - MOST_LINES / 2);
        }
        Self { all, unexplained, telling, listings, is_partial }
    }
}

/// As `Compilation failed` is: it does not say why.
pub fn is_generic(line: &Line) -> bool {
    line.words()
        .all(|word| STOCK_WORDS.split_whitespace().any(|stock| stock.eq_ignore_ascii_case(word)))
}

pub fn is_diagnostic(line: &Line) -> bool {
    DIAGNOSTIC.is_match(&line.words().collect::<Vec<_>>().join(" "))
}

/// The lines to read, which bounds the work.
fn window(stream: &[&str]) -> BTreeSet<usize> {
    const REACH: usize = 12;
    const MOST_DIAGNOSTICS: usize = 20;

    if stream.len() <= LONGEST_WHOLE_STREAM {
        return (0..stream.len()).collect();
    }

    let mut centres: Vec<_> =
        (0..stream.len()).filter(|&at| DIAGNOSTIC.is_match(stream[at])).collect();
    if centres.len() > MOST_DIAGNOSTICS {
        centres.drain(MOST_DIAGNOSTICS / 2..centres.len() - MOST_DIAGNOSTICS / 2);
    }
    centres.extend([0, 2 * REACH, stream.len().saturating_sub(2 * REACH), stream.len()]);
    let around = |centre: usize| centre.saturating_sub(REACH)..(centre + REACH).min(stream.len());
    centres.into_iter().flat_map(around).collect()
}

fn entries(stream: &[&str], names: &Vocabulary) -> Vec<OutputLine> {
    let mut entries: Vec<OutputLine> = Vec::new();
    for at in window(stream) {
        let raw = stream[at];
        let is_quoted_source = stream.get(at + 1).is_some_and(|next| is_caret(next));
        let line = Line::new(raw, names);
        if NOISE.is_match(raw) || is_quoted_source || line.words().next().is_none() {
            continue;
        }

        let follows_remark = entries.last().is_some_and(|entry| entry.kind == LineKind::Remark);
        let continues = raw.starts_with([' ', '\t']) || raw.contains("note:");
        let is_labelled_remark =
            REMARK.find(raw).is_some_and(|label| !DIAGNOSTIC.is_match(label.as_str()));
        let kind = if is_labelled_remark {
            LineKind::Remark
        } else if is_diagnostic(&line) {
            LineKind::Diagnostic
        } else if follows_remark && continues {
            LineKind::Remark
        } else if CODE.is_match(raw) {
            LineKind::Code
        } else {
            LineKind::Prose
        };
        entries.push(OutputLine { line, kind });
    }
    entries
}

/// As in `    ^~~~`, below a line of source.
fn is_caret(raw: &str) -> bool {
    raw.contains('^') && raw.chars().all(|c| c.is_whitespace() || "^~|".contains(c))
}

impl OutputLine {
    /// What the lines of one log or dump have in common. All code is one dump.
    fn listing_start(&self) -> Option<String> {
        let mut words = self.line.words();
        let first = words.next()?;
        match self.kind {
            LineKind::Code => Some(String::new()),
            // A tool may put its name before all that it says.
            LineKind::Prose if self.line.marked().starts_with(&format!("{first}:")) => {
                Some(format!("{first}: {}", words.next().unwrap_or_default()))
            }
            LineKind::Prose => Some(first.into()),
            LineKind::Diagnostic | LineKind::Remark => None,
        }
    }
}

/// Logs and dumps of the module: several plain lines that start alike.
fn listing_starts(entries: &[OutputLine]) -> impl Iterator<Item = String> {
    const SHORTEST_LISTING: usize = 3;

    let mut counts = HashMap::<_, usize>::new();
    for start in entries.iter().filter_map(OutputLine::listing_start) {
        *counts.entry(start).or_default() += 1;
    }
    counts.into_iter().filter(|&(_, count)| count >= SHORTEST_LISTING).map(|(start, _)| start)
}

/// The diagnostics with their neighbours, and the last lines.
fn select<'a>(entries: &[&'a OutputLine]) -> impl Iterator<Item = &'a Line> {
    let is_telling = move |&at: &usize| {
        let near = &entries[at.saturating_sub(BELOW)..(at + ABOVE + 1).min(entries.len())];
        at + LAST >= entries.len() || near.iter().any(|entry| entry.kind == LineKind::Diagnostic)
    };
    (0..entries.len()).filter(is_telling).map(|at| &entries[at].line)
}

fn distinct<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<Line> {
    let mut kept = Vec::new();
    for line in lines {
        if !line.is_among(&kept) {
            kept.push(line.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn telling(stdout: &str, stderr: &str, harmless: &[&str]) -> Vec<String> {
        let names = Vocabulary::new(["main"]);
        let [stdout, stderr] = [stdout, stderr].map(|text| text.lines().collect::<Vec<_>>());
        let harmless = harmless.iter().map(|raw| Line::new(raw, &names)).collect();
        let background = Background { harmless, ..Background::default() };
        let message = Message::read([&stdout, &stderr], &names, &background, true);
        message.telling.iter().map(Line::to_string).collect()
    }

    #[test]
    fn the_cause_may_stand_above_or_below_the_diagnostic_or_on_standard_output() {
        let above = telling("", "No divider at 7\nCompilation failed", &[]);
        assert_eq!(above, ["No divider at N", "Compilation failed"]);
        let below = telling("", "Error: no parse\n\nCaused by:\n    no divider", &[]);
        assert_eq!(below, ["Error: no parse", "Caused by:", "no divider"]);
        assert_eq!(telling("No divider", "failed", &[]), ["No divider", "failed"]);
    }

    #[test]
    fn harmless_lines_remarks_and_the_shell_say_nothing() {
        let stderr = "error: no display 3\nlibEGL warning: failed to open\n    the node\n\
                      ./t.sh: line 3:  812 Aborted                 tool --fatal\nstuck\nAborted";
        assert_eq!(telling("", stderr, &["error: no display 0"]), ["stuck"]);
    }

    #[test]
    fn a_warning_counts_where_it_is_treated_as_an_error() {
        let stderr = "warning: no divider\nerror: warnings treated as errors";
        assert_eq!(telling("", stderr, &[]).len(), 2);
    }

    #[test]
    fn logs_dumps_and_the_product_are_not_the_message() {
        let stdout = "#version 450\nfloat a;\nvoid main()\nint b;\nb = a;\nreturn;";
        let stderr = "visiting OpLoad\nvisiting OpFMul\nvisiting OpFDiv\nerror: no divider\n\
                      %1 = OpLoad %2\n%3 = OpFMul %1\nOpStore %1 %3\n  x = a / b;\n        ^";
        assert_eq!(telling(stdout, stderr, &[]), ["error: no divider"]);
    }

    #[test]
    fn lines_that_only_look_like_a_log_or_a_remark_are_kept() {
        for stderr in [
            "cc: no divider\ncc: giving up",
            "OpFDiv has no lowering",
            "cc: error: debug info: no divider",
        ] {
            let lines =
                telling("", &format!("cc: reading\nOpLoad is fine\nOpFMul is fine\n{stderr}"), &[]);
            assert!(lines.join("\n").ends_with(stderr), "{lines:?}");
        }
    }

    #[test]
    fn a_sanitizer_is_known_by_the_kind_in_its_summary() {
        let stderr = "==41==ERROR: AddressSanitizer: heap-use-after-free\nREAD of size 4\n\
                      SUMMARY: AddressSanitizer: heap-use-after-free ../a.inc:8 in memcpy\nShadow";
        assert_eq!(telling("", stderr, &[]), ["SUMMARY: AddressSanitizer: heap-use-after-free"]);
    }
}
