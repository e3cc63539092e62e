//! The top frames of a crash, from gdb.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use crate::oracle::command::CommandTemplate;
use crate::oracle::interrupt::signal_name;
use crate::oracle::mistakes::find_on_path;
use crate::oracle::process::{self, Finished};
use crate::oracle::runner::Runner;
use crate::oracle::scratch::Scratch;
use crate::search::{Failure, Job};

/// Fewer would confuse the callers of a shared helper; more would hold on to the route to a bug.
const FRAMES: usize = 3;

/// Printed by `stack.gdb`.
const MARKER: &str = "--- spv-reduce: stack ---";

pub struct Debugger(PathBuf);

impl Debugger {
    pub fn find() -> Option<Self> {
        find_on_path("gdb").map(Self)
    }

    pub fn can_explain(crash: &Finished) -> bool {
        let faults = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT];
        crash.end.signal().is_some_and(|signal| faults.contains(&signal))
    }

    /// Runs the command again. There are no frames if it does not crash, or may not be traced.
    pub fn top_frames(
        &self,
        command: &CommandTemplate,
        runner: &Runner,
        file: &[u8],
        crash: &Finished,
        job: &Job,
    ) -> Result<Vec<String>, Failure> {
        let Some(signal) = crash.end.signal() else { return Ok(Vec::new()) };
        let scratch = Scratch::new()?;
        let mut gdb = Command::new(&self.0);
        gdb.args(["-q", "-nx", "-batch", "-iex", "set auto-load off"]);
        gdb.args(["-iex", "set debuginfod enabled off", "-ex", "handle all nostop noprint pass"]);
        gdb.args(["-ex", &format!("handle {} stop print", signal_name(signal))]);
        gdb.args(["-ex", "set print frame-info location-and-address", "-x"]);
        gdb.arg(scratch.write("stack.gdb", include_bytes!("stack.gdb"))?);
        // gdb starts only binaries, not scripts, and quotes arguments for a POSIX shell.
        gdb.args(["--args", "/bin/sh", "-c", r#"exec "$@""#, "sh"]).env("SHELL", "/bin/sh");
        gdb.args(command.words(&runner.write(file, &scratch)?));
        let timeout = Duration::from_secs(60) + crash.elapsed * 10;
        let output = process::run_test(gdb, &scratch, Some(timeout), job)?.stdout.text();
        Ok(output.rsplit_once(MARKER).map_or_else(Vec::new, |(_, report)| top_frames(report)))
    }
}

/// Addresses, and the name of the file that is mapped there.
type Mapping<'a> = (Range<u64>, &'a str);

struct Frame<'a> {
    address: u64,
    function: Option<String>,
    file: Option<&'a str>,
}

fn top_frames(report: &str) -> Vec<String> {
    let mappings: Vec<_> = report.lines().filter_map(mapping).collect();
    let frames = report.lines().filter_map(|line| Frame::parse(line, &mappings));
    let names = frames.skip_while(Frame::is_runtime).map(|frame| frame.name(&mappings));
    let names: Vec<_> = names.collect();
    // Where in its cycle a runaway recursion hits the end of the stack is chance.
    let recurs = |name: &&String| names.iter().filter(|other| other == name).count() > 1;
    let cycle: BTreeSet<_> = names.iter().filter(recurs).collect();
    match report.lines().any(is_overflow) && !cycle.is_empty() {
        true => cycle.into_iter().take(FRAMES).cloned().collect(),
        false => names.iter().take(FRAMES).cloned().collect(),
    }
}

/// From `0x555555554000 0x55555558b000 0x37000 0x0 r--p /usr/bin/spirv-opt`.
fn mapping(line: &str) -> Option<Mapping<'_>> {
    let mut numbers = line.split_whitespace().map(hexadecimal);
    let range = numbers.next()??..numbers.next()??;
    Some((range, line.rsplit_once('/')?.1.trim_end()))
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

/// From `fault STACK_POINTER ADDRESS`.
fn is_overflow(line: &str) -> bool {
    let distance = || {
        let (top, address) = line.strip_prefix("fault ")?.split_once(' ')?;
        Some(top.parse::<u64>().ok()?.abs_diff(address.parse().ok()?))
    };
    distance().is_some_and(|distance| distance < 1 << 16)
}

impl<'a> Frame<'a> {
    /// From `#1  0x00007ffff7307d01 in name (...) from ...`, where a missing name is `??`.
    fn parse(line: &str, mappings: &[Mapping<'a>]) -> Option<Self> {
        let (_, rest) = line.strip_prefix('#')?.split_once(' ')?;
        let (address, rest) = rest.trim_start().split_once(" in ")?;
        let address = hexadecimal(address)?;
        let rest = rest.replace("(anonymous namespace)::", "");
        let function = rest.split('(').next().map(str::trim).filter(|name| *name != "??");
        let file = mappings.iter().find(|(range, _)| range.contains(&address)).map(|found| found.1);
        Some(Self { address, function: function.map(String::from), file })
    }

    /// Inside `abort` or `memcpy`, all crashes look alike.
    fn is_runtime(&self) -> bool {
        let libraries = ["libc.", "libc-", "libpthread", "libstdc++", "libgcc_s", "ld-musl"];
        let ends_process = |name: &str| name.contains("abort") || name.ends_with("raise");
        self.file.is_some_and(|file| libraries.iter().any(|library| file.starts_with(library)))
            || self.function.as_deref().is_some_and(ends_process)
    }

    fn name(&self, mappings: &[Mapping<'_>]) -> String {
        let first_mapping = |file| mappings.iter().find(|(_, other)| *other == file);
        match (&self.function, self.file.and_then(first_mapping)) {
            (Some(function), _) => function.clone(),
            (None, Some((range, file))) => format!("{file}+{:#x}", self.address - range.start),
            (None, None) => "?".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::top_frames;

    const MAPPINGS: &str = "
        0x1000 0x2000 0x1000 0x0 r--p /opt/my tools/opt
        0x2000 0x4000 0x2000 0x1000 r-xp /opt/my tools/opt
        0x7000 0x8000 0x1000 0x0 r-xp /lib/libc.so.6\n";

    #[test]
    fn frames_are_names_or_offsets_below_the_c_library() {
        let stack = "#0  0x00007010 in ?? () from /lib/libc.so.6\n\
                     #1  0x00002345 in ?? ()\n\
                     #2  0x00002400 in ir::(anonymous namespace)::fold(int) const ()\n\
                     #3  0x00009999 in ?? ()\n\
                     #4  0x00002500 in main ()\nfault 900000 8\n";
        assert_eq!(top_frames(&format!("{MAPPINGS}{stack}")), ["opt+0x1345", "ir::fold", "?"]);
    }

    #[test]
    fn an_overflow_is_known_by_its_cycle() {
        for names in [["leaf", "b", "a", "b", "a"], ["a", "b", "a", "b", "a"]] {
            let stack = names.map(|name| format!("#0  0x2000 in {name} ()\n")).concat();
            assert_eq!(top_frames(&format!("{MAPPINGS}{stack}fault 9000 8992\n")), ["a", "b"]);
        }
    }
}
