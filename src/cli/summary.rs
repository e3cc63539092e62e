//! What the user reads when a reduction starts and when it ends.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use super::args::ReduceArgs;
use super::console::{self, Console, counted, indented, printable, spell_time};
use super::doubts;
use super::progress::Progress;
use super::target::spelled;
use crate::case::Case;
use crate::case::Origin;
use crate::case::complete::DEFAULT_SIZE;
use crate::formats::{self, Ids, Input};
use crate::oracle::Oracle;
use crate::oracle::crash::OtherBug;
use crate::oracle::harness::module_flags;
use crate::report::{Conclusion, Rechecks, Report};
use crate::sys::shell::quoted;
use crate::sys::{interrupt, signal};
use crate::validation::{Validation, Validations};

/// A result of at most this many instructions is worth reading on the spot.
const SMALL: usize = 80;

pub fn announce_test(console: &Console, args: &ReduceArgs, input: &Input, oracle: &Oracle) {
    if args.program().len() > 1 {
        console.say(format_args!("test: {}", oracle.command()));
    }
    if oracle.needs_binary {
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

    let settings = oracle.restrict(args.settings());
    if settings.keeps_results {
        console.warn(
            "nearly any edit makes an expectation fail on every driver, so only those that change no \
             result are made. To go further, add --wrong-code, or a driver that passes: \
             --require 'VK_ICD_FILENAMES=other.json spv-reduce vulkan {}'",
        );
    } else if settings.policy.keep_defined
        && !oracle.seeks_wrong_code()
        && !args.settings().policy.keep_defined
    {
        console.say("undefined behaviour could fail in the same way, so --keep-defined is on");
    }

    if let (None, Some(timeout)) = (args.search.timeout, oracle.timeout()) {
        console.say(format_args!("timeout: {} a test; --timeout changes it", spell_time(timeout)));
    }
}

/// What several modules have in common is said once.
pub fn announce_validations(console: &Console, case: &Case, validations: &Validations) {
    let Some(first) = validations.values().next() else { return };
    if first.rules.is_none() {
        return console.say("rules: none, since validation is off");
    }

    console.say(format_args!("rules: {}", rules_of(validations)));
    match &first.spirv_val {
        Some(validator) => {
            console.say(format_args!("validator: built-in, and {}", validator.tool.path.display()))
        }
        None => console.say("validator: built-in"),
    }
    for (id, validation) in validations {
        let name = if validations.len() == 1 { "the input" } else { &case.shaders[id].name };
        warn_of_validation(console, name, validation);
    }
}

pub fn rules_of(validations: &Validations) -> String {
    let all: BTreeSet<_> = validations.values().map(|one| one.description.as_str()).collect();
    Vec::from_iter(all).join(", ")
}

fn warn_of_validation(console: &Console, name: &str, validation: &Validation) {
    let tool = validation.spirv_val.as_ref().map(|validator| &validator.tool);
    if let Some(env) = &validation.unknown_env {
        console
            .warn(format_args!("this spirv-val does not know {env}; a newer one would check it"));
    }
    let Some(objection) = validation.objection.as_deref().map(indented) else { return };
    match tool {
        Some(tool) => console.warn(format_args!(
            "spirv-val rejects {name}, which is invalid or too new for {}:{objection}\n\
             Going on with the built-in verifier, until spirv-val accepts a result.",
            tool.version().unwrap_or_else(|| "it".into())
        )),
        None => console.warn(format_args!(
            "{name} is invalid:{objection}\nGoing on, and adding no new kind of error."
        )),
    }
}

pub fn show_small_result(console: &Console, case: &Case) {
    if console.is_quiet() || !io::stdout().is_terminal() || case.instruction_count() > SMALL {
        return;
    }
    for module in case.modules() {
        if let Ok(Ok(text)) = formats::disassemble(&module.to_bytes(), Ids::Named) {
            let _ = console::print(format!("\n{}\n", printable(text)).as_bytes());
        }
    }
}

pub fn summarise(progress: &Progress, args: &ReduceArgs, report: &Report, has_journal: bool) {
    let Report { before, after, .. } = report;
    let mut lines = Vec::new();
    match (report.ending, interrupt::signal()) {
        (_, Some(number)) => lines.push(format!("stopped by {}", signal::name(number))),
        (Conclusion::TargetSize, _) => lines.push("reached the target size".into()),
        (Conclusion::StepLimit, _) => lines.push("reached the step limit".into()),
        (Conclusion::TimeLimit, _) => lines.push("reached the time limit".into()),
        _ => {}
    }
    let pipelines = report.pipelines;
    if pipelines.before > 1 {
        lines.push(format!("{} -> {}", pipelines.before, counted(pipelines.after, "pipeline")));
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
        lines.push(format!("failed a recheck: {path} ({size})"));
    }

    lines.extend(report.wrong_values.iter().cloned());
    lines.extend(
        report.picture.iter().map(|path| format!("right, got, and where they differ: {path}")),
    );

    let destination = &progress.destination;
    let size = destination
        .translator
        .staging
        .run
        .filter(|&size| size != DEFAULT_SIZE && progress.best.origin == Origin::Modules);
    let size = size.map(|[width, height]| format!(" --size={width}x{height}"));
    let flags: String = module_flags(&progress.best)
        .iter()
        .map(|flag| format!(" {}", quoted(flag)))
        .chain(size)
        .collect();
    lines.push(format!("result: {}{flags}", spelled(&destination.trusted().paths(&progress.best))));
    if let Some(path) = destination.untested() {
        lines.push(format!("translated, but not tested in that form: {}", path.display()));
    }
    if let Some(path) = report.reproducer.as_ref().filter(|path| **path != report.output) {
        lines.push(format!("without spv-reduce: {path}"));
    }
    if args.search.reduce_flags {
        lines.extend(report.command.lines().map(|command| format!("command: {command}")));
    }
    lines.extend(
        args.other_bugs.iter().map(|folder| other_bugs(folder, report, args.search.anonymise)),
    );
    if report.ending.is_cut_short() && has_journal {
        lines.push(format!("to go on: {}", resuming_command()));
    }
    match report.ending {
        Conclusion::Signal | Conclusion::Error => progress.console.insist(lines.join("\n")),
        _ => progress.console.say(lines.join("\n")),
    }
    if args.search.anonymise {
        doubts::tell_remnants(&progress.console, report.recognisable.as_deref());
    }
}

fn other_bugs(folder: &Path, report: &Report, anonymises: bool) -> String {
    let count = counted(report.other_bugs.len(), "other bug");
    if report.other_bugs.is_empty() {
        return count;
    }

    let line = |bug: &OtherBug| format!("\n    {}: {}", bug.files.join(" "), bug.signature);
    let listed: String = report.other_bugs.iter().map(line).collect();
    let private = if anonymises { " and not anonymised" } else { "" };
    format!("{count} in {}, for triage{private}:{listed}", folder.display())
}

/// Our own command line with `--resume`, and without a step limit or a target size, which would end it at once.
fn resuming_command() -> String {
    let mut given = std::env::args_os();
    let mut words: Vec<OsString> = given.next().into_iter().chain(["--resume".into()]).collect();
    while let Some(word) = given.next() {
        match word.to_str() {
            Some("--") => words.extend([word].into_iter().chain(&mut given)),
            Some("--step-limit" | "--target-size") => drop(given.next()),
            Some(flag)
                if flag == "--resume"
                    || flag.starts_with("--step-limit=")
                    || flag.starts_with("--target-size=") => {}
            _ => words.push(word),
        }
    }
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
