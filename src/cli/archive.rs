//! Which of an archive's pipelines the search starts from.

use std::path::Path;

use super::console::counted;
use super::first_run::FirstRuns;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::failing_pipelines::{MOST_FAILURES, PipelineFinder};
use crate::search::Job;

/// The one that the user names or, with `--vulkan`, the first that fails. Any other test is left
/// to find it by halves.
pub fn narrow(first_runs: &FirstRuns<'_>, path: &Path, input: &Input) -> Result<Input, AnyError> {
    let FirstRuns { args, spec, console, runner } = first_runs;
    let archive = match (input.archive(), &args.pipeline) {
        (Some(archive), Some(name)) => {
            let places = input.case.unread_pipelines.iter().copied();
            return Ok(input.with_pipelines(archive.places_named(name, places)?));
        }
        (None, Some(_)) => {
            return Err("--pipeline picks one of an archive, and this is none".into());
        }
        (Some(archive), None) if input.case.pipeline_count() > 1 => archive,
        _ => return Ok(input.clone()),
    };
    let Some(failing_command) = spec.driver() else { return Ok(input.clone()) };

    let count = counted(input.case.pipeline_count(), "pipeline");
    console.status(format_args!("building {count}"));
    let finder = PipelineFinder { failing_command, runner, job: &Job::default() };
    let Some(failures) = finder.find(path, input)? else { return Ok(input.clone()) };
    let Some(first) = failures.first() else {
        if args.settings().retries.is_some() {
            return Ok(input.clone());
        }
        return Err(format!(
            "the input is not interesting: none of its {count} fails\nhint: 'spv-reduce vulkan' names \
             any that the device cannot take; if one fails only rarely, add --retries N"
        )
        .into());
    };

    let at_least = if failures.len() == MOST_FAILURES { "at least " } else { "" };
    console.say(format_args!("of {count}, the driver fails on {at_least}{}:", failures.len()));
    for failure in &failures {
        console.say(format_args!("    {}: {}", archive.pipeline_name(failure.place), failure.end));
    }
    if failures.len() > 1 {
        console.say("taking the first; --pipeline HASH picks another, and triage takes them all");
    }
    finder.narrow(input, 0, first.place)
}
