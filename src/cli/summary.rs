//! What the user reads when a reduction starts and when it ends.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use reducer_passes::ir::Module;

use super::args::ReduceArgs;
use super::console::{self, Console, counted, indented, printable, spell_time};
use super::progress::Progress;
use crate::formats::{self, Ids, Input};
use crate::oracle::Oracle;
use crate::report::{Conclusion, Rechecks, Report};
use crate::sys::shell::quoted;
use crate::sys::{interrupt, signal};
use crate::validation::Validation;

/// A result of at most this many instructions is worth reading on the spot.
const SMALL: usize = 80;

pub fn announce_test(console: &Console, args: &ReduceArgs, input: &Input, oracle: &Oracle) {
    if args.program.len() > 1 {
        console.say(format_args!("test: {}", oracle.command()));
    }
    if oracle.format != input.format {
        console.say(format_args!(
            "the command does not read {}, so it gets binaries",
            input.format.description()
        ));
    }
    if let Some(signature) = oracle.signature() {
        console.say(format_args!("signature: {signature}"));
    }
    if let Some(caveat) = oracle.same_crash().and_then(|test| test.failure.caveat.as_ref()) {
        console.warn(caveat);
    }
    if let (None, Some(timeout)) = (args.search.timeout, oracle.timeout()) {
        console.say(format_args!("timeout: {} a test; --timeout changes it", spell_time(timeout)));
    }
}

pub fn announce_validation(console: &Console, validation: &Validation) {
    if validation.rules.is_none() {
        return console.say("rules: none, since validation is off");
    }
    console.say(format_args!("rules: {}", validation.description));
    let tool = validation.spirv_val.as_ref().map(|validator| &validator.tool);
    match tool {
        Some(tool) => console.say(format_args!("validator: built-in, and {}", tool.path.display())),
        None => console.say("validator: built-in"),
    }
    if let Some(env) = &validation.unknown_env {
        console
            .warn(format_args!("this spirv-val does not know {env}; a newer one would check it"));
    }
    let Some(objection) = validation.objection.as_deref().map(indented) else { return };
    match tool {
        Some(tool) => console.warn(format_args!(
            "spirv-val rejects the input, which is invalid or too new for {}:{objection}\n\
             Going on with the built-in verifier, until spirv-val accepts a result.",
            tool.version().unwrap_or_else(|| "it".into())
        )),
        None => console.warn(format_args!(
            "the input is invalid:{objection}\nGoing on, and adding no new kind of error."
        )),
    }
}

pub fn show_small_result(console: &Console, module: &Module) {
    if !console.is_quiet()
        && io::stdout().is_terminal()
        && module.instruction_count() <= SMALL
        && let Ok(Ok(text)) = formats::disassemble(&module.to_bytes(), Ids::Named)
    {
        let _ = console::print(format!("\n{}\n", printable(text)).as_bytes());
    }
}

pub fn summarise(progress: &Progress, report: &Report, has_journal: bool) {
    let Report { before, after, .. } = report;
    let mut lines = Vec::new();
    match (report.ending, interrupt::signal()) {
        (_, Some(number)) => lines.push(format!("stopped by {}", signal::name(number))),
        (Conclusion::StepLimit, _) => lines.push("reached the step limit".into()),
        (Conclusion::TimeLimit, _) => lines.push("reached the time limit".into()),
        _ => {}
    }
    lines.push(format!(
        "{} -> {} instructions, {} -> {} bytes",
        before.instructions, after.instructions, before.bytes, after.bytes
    ));
    let timeouts = (report.timeouts > 0).then(|| format!("; {} timed out", report.timeouts));
    let tests = counted(report.tests, "test");
    let time = spell_time(progress.start.elapsed());
    let recalled = (report.recalled > 0)
        .then(|| format!("; {} from the journal", counted(report.recalled, "verdict")));
    lines.push(format!(
        "{tests} in {time}{}{}",
        timeouts.unwrap_or_default(),
        recalled.unwrap_or_default()
    ));
    let Rechecks { reproduced, runs } = report.rechecks;
    if runs > 0 {
        let flaky = if report.flaky { "the test is flaky; " } else { "" };
        lines.push(format!(
            "{flaky}the result reproduced in {reproduced} of {}",
            counted(runs, "recheck")
        ));
    }
    if let Some((size, path)) = &progress.unreliable {
        lines.push(format!("failed a recheck: {} ({size})", path.display()));
    }
    lines.push(format!("result: {}", report.output));
    if report.ending.is_cut_short() && has_journal {
        lines.push(format!("to go on: {}", resuming_command()));
    }
    match report.ending {
        Conclusion::Signal | Conclusion::Error => progress.console.insist(lines.join("\n")),
        _ => progress.console.say(lines.join("\n")),
    }
}

/// Our own command line with `--resume`, and without a step limit, which would end it at once.
fn resuming_command() -> String {
    let mut given = std::env::args_os();
    let mut words: Vec<OsString> = given.next().into_iter().chain(["--resume".into()]).collect();
    while let Some(word) = given.next() {
        match word.to_str() {
            Some("--") => words.extend([word].into_iter().chain(&mut given)),
            Some("--step-limit") => drop(given.next()),
            Some(flag) if flag == "--resume" || flag.starts_with("--step-limit=") => {}
            _ => words.push(word),
        }
    }
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
