//! Finds the lines that may say why a program failed.
//!
//! The cause may stand above the line with the word `error`, or below it, and that line may be
//! harmless. So all such lines count, with their neighbours, and evidence takes lines away.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::fixed;
use super::line::{Line, Names};

/// As many as a `Clue` has room for.
pub const MOST_LINES: usize = 32;

/// The neighbours of a diagnostic that count with it.
const ABOVE: usize = 2;
const BELOW: usize = 3;
/// The last lines count even with no diagnostic near them.
const LAST: usize = 2;
/// Standard output that is longer than this is the tool's product, apart from its diagnostics.
const SHORT_OUTPUT: usize = 4;

static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?i-u)error|exception|\b(fail|fatal|assert|panic|abort|terminate called|unreachable",
        r"|unimplemented|unsupported|unhandled|invalid|cannot|corrupt|double free|smashing)",
    ))
});

static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"(?i)^\W*(\S+\s+){0,3}\W*(warn|warning|info|debug|trace)( \w*\d)?\s*[:\]]|^\W*warning\b")
});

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
    /// Those that may be the cause.
    pub telling: Vec<Line>,
}

struct Entry {
    line: Line,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Diagnostic,
    /// A warning, or the like.
    Remark,
    Other,
}

impl Message {
    /// `harmless` are lines that the tool also prints for a module that it accepts. `has_stack`
    /// says that the output gave the place of the failure.
    pub fn read(
        [stdout, stderr]: [&[&str]; 2],
        names: &Names,
        harmless: &[Line],
        has_stack: bool,
    ) -> Self {
        let summary = stdout.iter().chain(stderr).rev().find_map(|raw| {
            // The place in a summary is often the sanitizer's own `memcpy`.
            let kind = SANITIZER_SUMMARY.find(raw)?.as_str();
            Some(Line::new(if has_stack { kind } else { raw }, names))
        });
        if let Some(summary) = summary {
            return Self { all: vec![summary.clone()], telling: vec![summary] };
        }

        let [stdout, stderr] = [stdout, stderr].map(|stream| entries(stream, names));
        let all = distinct(stdout.iter().chain(&stderr).map(|entry| &entry.line));

        let is_unexplained = |entry: &Entry| !entry.line.is_among(harmless);
        let [stdout, stderr] = [stdout, stderr].map(|entries| -> Vec<_> {
            without_listings(entries).into_iter().filter(is_unexplained).collect()
        });
        // With -Werror, a warning is the cause.
        let remarks_are_fatal = stdout.iter().chain(&stderr).any(|entry| {
            let words: Vec<_> = entry.line.words().map(str::to_lowercase).collect();
            words.iter().any(|word| word == "werror")
                || words.join(" ").contains("treated as error")
        });
        let counts = |entry: &&Entry| remarks_are_fatal || entry.kind != Kind::Remark;
        let stdout: Vec<_> = stdout.iter().filter(counts).collect();
        let stderr: Vec<_> = stderr.iter().filter(counts).collect();

        let last_of_stdout = if stdout.len() <= SHORT_OUTPUT { LAST } else { 0 };
        let mut telling = distinct(select(&stdout, last_of_stdout).chain(select(&stderr, LAST)));
        if telling.len() > MOST_LINES {
            telling.drain(MOST_LINES / 2..telling.len() - MOST_LINES / 2);
        }
        Self { all, telling }
    }
}

pub fn is_diagnostic(line: &Line) -> bool {
    DIAGNOSTIC.is_match(&line.words().collect::<Vec<_>>().join(" "))
}

/// The lines near the ends of a stream and near its diagnostics, which bounds the work.
fn entries(stream: &[&str], names: &Names) -> Vec<Entry> {
    const REACH: usize = 12;
    const MOST_DIAGNOSTICS: usize = 20;

    let mut centres: Vec<_> =
        (0..stream.len()).filter(|&at| DIAGNOSTIC.is_match(stream[at])).collect();
    if centres.len() > MOST_DIAGNOSTICS {
        centres.drain(MOST_DIAGNOSTICS / 2..centres.len() - MOST_DIAGNOSTICS / 2);
    }
    centres.extend([0, 2 * REACH, stream.len().saturating_sub(2 * REACH), stream.len()]);
    let around = |centre: usize| centre.saturating_sub(REACH)..(centre + REACH).min(stream.len());
    let window: BTreeSet<_> = centres.into_iter().flat_map(around).collect();

    let mut entries: Vec<Entry> = Vec::new();
    for at in window {
        let raw = stream[at];
        let is_quoted_source = stream.get(at + 1).is_some_and(|next| is_caret(next));
        let line = Line::new(raw, names);
        if NOISE.is_match(raw) || is_quoted_source || line.words().next().is_none() {
            continue;
        }

        let follows_remark = entries.last().is_some_and(|entry| entry.kind == Kind::Remark);
        let continues = raw.starts_with([' ', '\t']) || raw.contains("note:");
        let starts_as_diagnostic =
            raw.split(':').next().is_some_and(|start| DIAGNOSTIC.is_match(start));
        let kind = if REMARK.is_match(raw) && !starts_as_diagnostic {
            Kind::Remark
        } else if is_diagnostic(&line) {
            Kind::Diagnostic
        } else if follows_remark && continues {
            Kind::Remark
        } else {
            Kind::Other
        };
        entries.push(Entry { line, kind });
    }
    entries
}

/// As in `    ^~~~`, below a line of source.
fn is_caret(raw: &str) -> bool {
    raw.contains('^') && raw.chars().all(|c| c.is_whitespace() || "^~|".contains(c))
}

/// Drops logs and dumps of the module: runs of plain lines that start alike.
fn without_listings(mut entries: Vec<Entry>) -> Vec<Entry> {
    const SHORTEST_LISTING: usize = 3;

    let start_of = |entry: &Entry| {
        let word = entry.line.words().next().unwrap_or_default();
        let is_instruction = word.starts_with("Op") || entry.line.to_string().contains("N = ");
        if is_instruction { String::new() } else { word.to_owned() }
    };
    let mut counts = HashMap::<_, usize>::new();
    for entry in entries.iter().filter(|entry| entry.kind == Kind::Other) {
        *counts.entry(start_of(entry)).or_default() += 1;
    }

    // The last of such lines may be the cause after all, as in `tool: reading`, `tool: no divider`.
    let is_prefixed = |entry: &Entry| entry.line.to_string().starts_with(&(start_of(entry) + ":"));
    let last_prefixed =
        entries.iter().rposition(|entry| entry.kind == Kind::Other && is_prefixed(entry));
    let mut index = 0;
    entries.retain(|entry| {
        index += 1;
        entry.kind != Kind::Other
            || counts[&start_of(entry)] < SHORTEST_LISTING
            || last_prefixed == Some(index - 1)
    });
    entries
}

/// The diagnostics with their neighbours, and so many last lines.
fn select<'a>(entries: &[&'a Entry], last: usize) -> impl Iterator<Item = &'a Line> {
    let is_telling = move |&at: &usize| {
        let near = &entries[at.saturating_sub(BELOW)..(at + ABOVE + 1).min(entries.len())];
        at + last >= entries.len() || near.iter().any(|entry| entry.kind == Kind::Diagnostic)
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
        let names = Names::new(["main"]);
        let [stdout, stderr] = [stdout, stderr].map(|text| text.lines().collect::<Vec<_>>());
        let harmless: Vec<_> = harmless.iter().map(|raw| Line::new(raw, &names)).collect();
        let message = Message::read([&stdout, &stderr], &names, &harmless, true);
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
    fn the_last_line_of_a_log_with_the_tools_name_is_kept() {
        let stderr = "cc: reading\ncc: linking\ncc: no divider\nfailed";
        assert_eq!(telling("", stderr, &[]), ["cc: no divider", "failed"]);
    }

    #[test]
    fn a_sanitizer_is_known_by_the_kind_in_its_summary() {
        let stderr = "==41==ERROR: AddressSanitizer: heap-use-after-free\nREAD of size 4\n\
                      SUMMARY: AddressSanitizer: heap-use-after-free ../a.inc:8 in memcpy\nShadow";
        assert_eq!(telling("", stderr, &[]), ["SUMMARY: AddressSanitizer: heap-use-after-free"]);
    }
}
