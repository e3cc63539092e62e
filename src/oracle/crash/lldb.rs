//! Runs a command in lldb, which follows one process and only to a crash.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::debugger::{FailedRun, Trace};
use super::stack::{Cause, Frame, Stack};
use crate::error::AnyError;
use crate::pattern::fixed;
use crate::search::Job;
use crate::sys::programs::interpreter_line;
use crate::sys::scratch::Scratch;
use crate::sys::signal;

const MOST_FRAMES: usize = 96;

const SETTINGS: [&str; 4] = [
    // A bug that depends on addresses should show as often as it does outside lldb.
    "settings set target.disable-aslr false",
    "settings set target.process.stop-on-exec false",
    "settings set stop-disassembly-display never",
    concat!(
        r#"settings set frame-format "frame|${frame.pc}|{${module.file.fullpath}}|"#,
        r#"{${line.file.fullpath}}|{${line.number}}|{${function.name-without-args}}\n""#
    ),
];

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"(?m)^[ *]*frame\|0x(?<address>[0-9a-f]+)\|(?<object>[^|\n]*)\|(?<path>[^|\n]*)\|(?<line>\d*)\|(?<function>.*)$",
    )
});
static IMAGE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(?m)^\[ *\d+\] 0x(?<start>[0-9a-f]+) (?<object>.*\S)"));

pub fn trace(lldb: &Path, target: FailedRun<'_>) -> Result<Trace, AnyError> {
    let FailedRun { command, runner, subject, failure, job, .. } = target;
    let Some(number) = failure.end.signal() else { return Ok(Trace::Stackless) };

    // macOS lets nothing debug its shell.
    let scratch = Scratch::new()?;
    let command = command.for_case(subject.case, &Job::default().for_candidate(true));
    let files = runner.write(subject, &scratch)?;
    let Some(words) = command.words_without_shell(&files, &scratch.subfolder("tmp")?) else {
        return Ok(Trace::Unavailable);
    };
    if interpreter_line(words[0].as_ref()).is_some() {
        return Ok(Trace::Unavailable);
    }

    let backtrace = format!("thread backtrace -c {MOST_FRAMES}");
    let mut debugger = Command::new(lldb);
    debugger.args(["--batch", "--no-lldbinit", "--no-use-colors"]);
    debugger.args(SETTINGS.into_iter().chain(["run"]).flat_map(|line| ["-o", line]));
    debugger
        .args([&backtrace, "image list -h -f", "quit"].into_iter().flat_map(|line| ["-k", line]));
    debugger.arg("--").args(words);

    let log = runner.run_in(debugger, &scratch, target.limits(), job)?.stdout.text();
    let Some((_, at_crash)) = log.rsplit_once(&backtrace) else {
        return Ok(if log.contains("exited with status") {
            Trace::Missed
        } else {
            Trace::Unavailable
        });
    };

    let frames: Vec<_> =
        FRAME.captures_iter(at_crash).map(|found| frame(&found, at_crash)).collect();
    let cause = match signal::is_fault(number) {
        true if frames.len() >= MOST_FRAMES => Cause::Overflow,
        true => Cause::Fault,
        false => Cause::Deliberate,
    };
    Ok(Stack::new(frames, cause).map_or(Trace::Stackless, |stack| Trace::Stacks(vec![stack])))
}

fn frame(found: &Captures<'_>, log: &str) -> Frame {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let image = IMAGE.captures_iter(log).find(|image| image["object"] == found["object"]);
    let offset = image.and_then(|image| {
        hex(found.name("address")?.as_str())?.checked_sub(hex(image.name("start")?.as_str())?)
    });

    let function = found["function"].trim();
    let is_named = !function.is_empty() && !function.starts_with("___lldb_unnamed_symbol");
    Frame {
        function: is_named.then(|| function.into()),
        source: found["line"].parse().ok().map(|line| (found["path"].into(), line)),
        object: offset.map(|offset| (found["object"].into(), offset)),
    }
}
