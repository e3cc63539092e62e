//! Finds the line that says why a program failed, and takes out what changes from run to run.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexSet};

const MAX_LENGTH: usize = 300;

/// Kinds of line, the most telling first.
static KINDS: LazyLock<RegexSet> = LazyLock::new(|| {
    let kinds = [
        r"SUMMARY: \w*Sanitizer",
        r"ERROR: \w*Sanitizer",
        r"panicked at|^panic:|^terminate called",
        r"(?i-u)\bassert(ion)?\b|AssertionError|check failed|unreachable executed",
        r"(?i-u)\bfatal\b|internal (compiler )?error|exception\b|runtime error",
        r"^(free|malloc|realloc|munmap_chunk)\(\): |^double free|^corrupted |smashing detected",
        r"(?i-u)error\b|\bfailed\b|\bpanic\b|\bunimplemented\b",
    ];
    RegexSet::new(kinds).expect("the patterns are fixed")
});

/// Remarks, and a shell's report of a signal.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^\s*$|^(\S+:\s+)?(?i-u:warning|note|info)\b|^timeout: the monitored command",
        r"|^(.*: line \d+: +\d+ )?(Segmentation fault|Aborted|Illegal instruction|Bus error",
        r"|Floating point exception|Trace/breakpoint trap|Killed)( +\(core dumped\).*|  .*)?$",
    ))
});

static COLOUR: LazyLock<Regex> = LazyLock::new(|| fixed(r"\x1b\[[0-9;]*[A-Za-z]"));

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?-u)(?<path>([\w.~@+-]*/)*[\w.@-]+\.(?<extension>[A-Za-z]\w*)|[.~]*\B(/[\w.@-]+)+)",
        r"(?<line>:\d+|\(\d+\)|\+0x[0-9a-f]+)?",
        r"|(?<id>%[\w.]+)|(?<number>\B-\d[\d.]*|\d+\.\d+(e[+-]?\d+)?)|\w+",
    ))
});

/// The digits of a word that is a number, an address or a generated name such as `ssa_3` or `v12`.
static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^(?:0x[[:xdigit:]]+|[a-f]*[0-9][[:xdigit:]]{7,})$|^([A-Za-z]{0,2})[0-9]+|(_)[0-9]+")
});

static QUOTED: LazyLock<Regex> = LazyLock::new(|| fixed(r#"'[^']*'|"[^"]*""#));

fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// The first line of the most telling kind in these streams.
pub fn recognised(streams: &[&str]) -> Option<String> {
    let streams: Vec<_> = streams.iter().map(|text| COLOUR.replace_all(text, "")).collect();
    let lines: Vec<_> = streams.iter().flat_map(|text| text.lines()).collect();
    let kind = |line: &str| KINDS.matches(line).iter().next().filter(|_| !NOISE.is_match(line));
    let (_, start) = (0..lines.len()).filter_map(|at| Some((kind(lines[at])?, at))).min()?;
    Some(normalised(&with_continuation(&lines[start..]).join(" ")))
}

/// The last line that is more than a remark.
pub fn last(stream: &str) -> Option<String> {
    COLOUR.replace_all(stream, "").lines().rfind(|line| !NOISE.is_match(line)).map(normalised)
}

/// A message less the names that it quotes. An assertion quotes only its own source.
pub fn without_names(message: &str) -> String {
    match message.to_lowercase().contains("assert") {
        true => message.into(),
        false => QUOTED.replace_all(message, "''").into(),
    }
}

/// A heading such as `ACO ERROR:` says nothing without the lines below it.
fn with_continuation<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let is_heading = lines[0].trim_end().ends_with(':') || lines[0].starts_with("terminate called");
    let below = lines[1..].iter().take(2).take_while(|line| !NOISE.is_match(line));
    let indented = below.clone().take_while(|line| line.starts_with([' ', '\t'])).count();
    &lines[..=if is_heading { indented.max(below.take(1).count()) } else { 0 }]
}

fn normalised(line: &str) -> String {
    let line = TOKEN.replace_all(line, |token: &Captures<'_>| {
        if let Some(path) = token.name("path") {
            normalised_path(path.as_str(), token)
        } else if token.name("id").is_some() {
            "%N".into()
        } else if token.name("number").is_some() {
            "N".into()
        } else {
            COUNTER.replace_all(&token[0], "${1}${2}N").into_owned()
        }
    });
    let words: Vec<_> = line.split(|c: char| c.is_whitespace() || c.is_control()).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(MAX_LENGTH).collect()
}

/// A place in the tool's own source or binary stays, since it tells bugs apart.
fn normalised_path(path: &str, token: &Captures<'_>) -> String {
    const SOURCES: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hpp", "inc", "rs", "go", "py", "zig"];
    const SHADERS: &[&str] = &["spv", "spvasm", "amber"];
    let extension = token.name("extension").map_or("", |found| found.as_str());
    let line = token.name("line").map_or("", |found| found.as_str());
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_temporary = path.contains("/spv-reduce-");
    if SOURCES.contains(&extension) && !is_temporary || line.starts_with('+') {
        format!("{name}{line}")
    } else if path.contains('/') || SHADERS.contains(&extension) {
        "PATH".into()
    } else {
        // Not a file at all, but something like `block_3.size`.
        let parts: Vec<_> = path.split('.').map(|p| COUNTER.replace_all(p, "${1}${2}N")).collect();
        parts.join(".")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(output: &str, expected: &str) {
        assert_eq!(recognised(&[output]).as_deref(), Some(expected));
    }

    #[test]
    fn an_assertion_keeps_its_place_and_outranks_earlier_errors() {
        check(
            "error: harmless\ntool: ../src/opt/fold.cpp:212: void fold(): Assertion `id != 57' failed.\n",
            "tool: fold.cpp:212: void fold(): Assertion `id != N' failed.",
        );
    }

    #[test]
    fn ids_addresses_and_paths_go() {
        check(
            "\x1b[31merror:\x1b[0m /tmp/spv-reduce-a1/out.c:17: '12[%sum]' at 0x7ffe12 in v3, _40, vec4, -1.5",
            "error: PATH: 'N[%N]' at N in vN, _N, vec4, N",
        );
        check(
            "error in candidate.spv and /tmp/x1y: load/store",
            "error in PATH and PATH: load/store",
        );
    }

    #[test]
    fn headings_take_the_lines_below() {
        check(
            "ACO ERROR:\n    In file ../aco/isel.cpp:93\n    Unimplemented: ssa_1\n    ssa_2\n",
            "ACO ERROR: In file isel.cpp:93 Unimplemented: ssa_N",
        );
        check(
            "thread 'main' (81) panicked at src/a.rs:7:5:\nassertion failed: x\n  left: y\n",
            "thread 'main' (N) panicked at a.rs:7:N: assertion failed: x",
        );
        check(
            "terminate called after throwing an instance of 'E'\n  what():  bad\nAborted\n",
            "terminate called after throwing an instance of 'E' what(): bad",
        );
    }

    #[test]
    fn a_sanitizer_is_known_by_its_summary() {
        check(
            "==41==ERROR: AddressSanitizer: SEGV\nSUMMARY: AddressSanitizer: SEGV (/bin/opt+0x4f2a)\n",
            "SUMMARY: AddressSanitizer: SEGV (opt+0x4f2a)",
        );
    }

    #[test]
    fn remarks_and_the_shell_say_nothing() {
        let output = "WARNING: failed to load a layer\nFloating point exception (core dumped)\n\
                      ./t.sh: line 3:  812 Aborted                 tool --fatal\n";
        assert_eq!((recognised(&[output]), last(output)), (None, None));
        assert_eq!(last("one\nstuck at 7\nAborted\n").as_deref(), Some("stuck at N"));
    }
}
