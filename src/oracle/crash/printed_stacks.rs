//! The stack traces that a tool prints itself: a sanitizer's, Rust's, Python's, Java's, Node's, Go's.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::stack::{Cause, Frame, Stack};
use crate::pattern::fixed;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"^\s*((?<python>Traceback \(most recent call last\))|(?<rust>[Ss]tack backtrace)|goroutine \d+ .*):$",
    )
});

/// Lines within a trace that are no frames.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"^\s+(\[Previous line repeated|\.\.\. \d+ more|at \S+ ?\((Native|Unknown|<anon))|^During handling of|^The above exception",
    )
});

static SANITIZER: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^\s*#(?<number>\d+) 0x[0-9a-f]+ +(in )?(?<function>.*?) *",
        r"(\((?<object>[^()]*)\+0x(?<offset>[0-9a-f]+)\)|(?<path>\S+?):(?<line>\d+)(:\d+)?)?",
        r"( \(BuildId: \w+\))?$",
    ))
});

static PYTHON: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"^\s+File "(?<path>.*)", line (?<line>\d+),? in (?<function>.*)$"#));

static RUST: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"^\s+\d+: +(0x[0-9a-f]+ - )?(?<function>.+)$"));

static JAVA_OR_NODE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^\s+at ((?<function>[^(]+?) ?\()?(?<path>[^()]+?):(?<line>\d+)(:\d+)?\)?$")
});

static GO: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"^\t(?<path>\S+\.go):(?<line>\d+)( \+0x.*)?$"));

static OVERFLOW: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(?i)stack[ -]?overflow|RecursionError|Maximum call stack"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Sanitizer,
    Python,
    Rust,
    Other,
}

struct PrintedTrace {
    style: Style,
    frames: Vec<Frame>,
}

/// Splits output into traces and other lines.
#[derive(Default)]
pub struct TraceSplitter {
    traces: Vec<PrintedTrace>,
    /// The line before belonged to the last trace.
    is_in_trace: bool,
    is_overflow: bool,
}

impl TraceSplitter {
    /// The lines of a stream that belong to no trace.
    pub fn split<'a>(&mut self, stream: &'a str) -> Vec<&'a str> {
        let mut others = Vec::new();
        for line in stream.lines() {
            if let Some(found) = GO.captures(line) {
                let call = others.pop().and_then(|call: &str| call.rsplit_once('('));
                self.is_in_trace = !self.traces.is_empty();
                let function = call.map(|(function, _)| function.to_owned());
                self.push(Style::Other, Frame { function, ..frame(&found) });
            } else if !self.takes(line) {
                self.is_in_trace = false;
                self.is_overflow |= OVERFLOW.is_match(line);
                others.push(line);
            }
        }
        self.is_in_trace = false;
        others
    }

    /// The first stack and, since an exception may wrap its cause or follow it, the last.
    pub fn stacks(mut self) -> Vec<Stack> {
        self.traces.retain(|trace| !trace.frames.is_empty());
        // A sanitizer's later stacks tell where the memory came from, which is free to change.
        let last = self.traces.pop_if(|trace| trace.style != Style::Sanitizer);
        self.traces.truncate(1);
        self.traces.extend(last);

        let stack = |mut trace: PrintedTrace| {
            if trace.style == Style::Python {
                trace.frames.reverse();
            }
            let cause = match trace.style {
                _ if self.is_overflow => Cause::Overflow,
                Style::Sanitizer => Cause::Fault,
                _ => Cause::Deliberate,
            };
            Stack::new(trace.frames, cause)
        };
        self.traces.into_iter().filter_map(stack).collect()
    }

    fn takes(&mut self, line: &str) -> bool {
        let style = self.traces.last().map(|trace| trace.style).filter(|_| self.is_in_trace);
        if let Some(found) = HEADER.captures(line) {
            let styles = [("python", Style::Python), ("rust", Style::Rust)];
            let named = styles.into_iter().find(|(group, _)| found.name(group).is_some());
            self.traces.push(PrintedTrace {
                style: named.map_or(Style::Other, |(_, style)| style),
                frames: Vec::new(),
            });
            self.is_in_trace = true;
        } else if let Some(found) = SANITIZER.captures(line) {
            self.is_in_trace &= &found["number"] != "0";
            self.push(Style::Sanitizer, frame(&found));
        } else if let Some(found) = PYTHON.captures(line) {
            self.push(Style::Other, frame(&found));
        } else if let Some(found) = RUST.captures(line).filter(|_| style == Some(Style::Rust)) {
            self.push(Style::Rust, frame(&found));
        } else if let Some(found) = JAVA_OR_NODE.captures(line) {
            // Rust gives the place on a line of its own, in the same words.
            let last = self.traces.last_mut().and_then(|trace| trace.frames.last_mut());
            match last.filter(|_| style == Some(Style::Rust)) {
                Some(last) => last.source = frame(&found).source,
                None => self.push(Style::Other, frame(&found)),
            }
        } else {
            let is_python_source = style == Some(Style::Python) && line.starts_with("    ");
            return is_python_source || FILLER.is_match(line);
        }
        true
    }

    /// Adds to the trace that is under way, or else starts one in this style.
    fn push(&mut self, style: Style, frame: Frame) {
        match self.traces.last_mut().filter(|_| self.is_in_trace) {
            Some(trace) => trace.frames.push(frame),
            None => self.traces.push(PrintedTrace { style, frames: vec![frame] }),
        }
        self.is_in_trace = true;
    }
}

fn frame(found: &Captures<'_>) -> Frame {
    let text = |group| {
        found.name(group).map(|part| part.as_str().to_owned()).filter(|text| !text.is_empty())
    };
    let line = text("line").and_then(|line| line.parse().ok());
    let offset = text("offset").and_then(|offset| u64::from_str_radix(&offset, 16).ok());
    Frame {
        function: text("function"),
        source: text("path").zip(line),
        object: text("object").zip(offset),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(output: &[&str], others: &[&str], stacks: &[&[&str]]) {
        let output = output.join("\n");
        let mut splitter = TraceSplitter::default();
        assert_eq!(splitter.split(&output), others);
        let found: Vec<Vec<_>> =
            splitter.stacks().iter().map(|stack| stack.listing().collect()).collect();
        assert_eq!(found, stacks);
    }

    #[test]
    fn a_sanitizer_gives_its_first_stack_below_the_interceptor() {
        let output = [
            "    #0 0x7f60 in __interceptor_memcpy ../libsanitizer/common.inc:827",
            "    #1 0x55ce in lower(Op const&, int) /src/tool.cpp:42:7",
            "    #2 0x55ed  (/bin/tool+0x3480) (BuildId: 93ac)",
            "allocated here:",
            "    #0 0x7f28 in main /src/tool.cpp:9",
        ];
        check(
            &output,
            &["allocated here:"],
            &[&["lower(Op const&, int) at tool.cpp:42", "tool+0x3480"]],
        );
    }

    #[test]
    fn python_gives_the_cause_and_the_exception_that_wraps_it() {
        let output = [
            "Traceback (most recent call last):",
            r#"  File "/src/tool.py", line 3, in lower"#,
            "    parse(x)",
            r#"  File "/usr/lib/python3.11/json/decoder.py", line 9, in decode"#,
            "KeyError: 7",
            "The above exception was the direct cause of the following exception:",
            "Traceback (most recent call last):",
            r#"  File "/src/tool.py", line 8, in <module>"#,
            r#"  File "/lib/python3.11/site-packages/cc.py", line 5, in run"#,
            "Failed",
        ];
        let wrapper = ["run at cc.py:5", "<module> at tool.py:8"];
        check(&output, &["KeyError: 7", "Failed"], &[&["lower at tool.py:3"], &wrapper]);
    }

    #[test]
    fn rust_java_node_and_go_are_read_and_a_list_of_causes_is_no_trace() {
        let rust = [
            "  0: no divider",
            "stack backtrace:",
            "   0: core::panicking::panic_fmt",
            "   1: tool::Arena::get",
            "             at ./src/tool.rs:10:15",
        ];
        check(&rust, &["  0: no divider"], &[&["tool::Arena::get at tool.rs:10"]]);

        let java =
            ["\tat java.base/java.util.List.get(List.java:4)", "\tat cc.Main.lower(Main.java:12)"];
        check(&java, &[], &[&["cc.Main.lower at Main.java:12"]]);

        let node = ["    at lower (/src/cc.js:3:9)", "    at node:internal/main:28:49"];
        check(&node, &[], &[&["lower at cc.js:3"]]);

        let go = [
            "goroutine 1 [running]:",
            "main.lower(0x1)",
            "\t/src/cc.go:7 +0x1d",
            "main.main()",
            "\t/src/cc.go:9",
        ];
        check(&go, &[], &[&["main.lower at cc.go:7", "main.main at cc.go:9"]]);
    }
}
