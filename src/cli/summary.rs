//! What the user reads when a reduction starts and when it ends.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use reducer_passes::ir::Module;

use super::console::{self, Console, counted, indented, printable, spell_time};
use super::progress::Progress;
use crate::formats::{self, Ids};
use crate::oracle::command::quoted;
use crate::oracle::interrupt;
use crate::oracle::validation::Validation;
use crate::report::{Conclusion, Rechecks, Report};

/// A result of at most this many instructions is worth reading on the spot.
const SMALL: usize = 80;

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

pub fn summarise(progress: &Progress, report: &Report, input_path: &Path) {
    let Report { before, after, .. } = report;
    let mut lines = Vec::new();
    match (report.ending, interrupt::signal()) {
        (_, Some(signal)) => lines.push(format!("stopped by {}", interrupt::signal_name(signal))),
        (Conclusion::StepLimit, _) => lines.push("reached the step limit".into()),
        (Conclusion::TimeLimit, _) => lines.push("reached the time limit".into()),
        _ => {}
    }
    lines.push(format!(
        "{} -> {} instructions, {} -> {} bytes",
        before.instructions, after.instructions, before.bytes, after.bytes
    ));
    let timeouts = (report.timeouts > 0).then(|| format!("; {} timed out", report.timeouts));
    let (tests, time) = (counted(report.tests, "test"), spell_time(progress.start.elapsed()));
    lines.push(format!("{tests} in {time}{}", timeouts.unwrap_or_default()));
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
    if report.ending != Conclusion::Minimal {
        lines.push(format!(
            "to go on: {}",
            resuming_command(input_path, &progress.destination.path)
        ));
    }
    match report.ending {
        Conclusion::Signal | Conclusion::Error => progress.console.insist(lines.join("\n")),
        _ => progress.console.say(lines.join("\n")),
    }
}

/// Our own command line, with OUT in place of the input.
fn resuming_command(input: &Path, output: &Path) -> String {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let Some(word) = words.iter_mut().skip(1).find(|word| *word == input) {
        *word = output.into();
    }
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
