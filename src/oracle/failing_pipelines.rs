//! The pipelines of an archive on which the driver fails, in one process for each failure.

use std::fs;
use std::path::Path;

use super::command::CommandTemplate;
use super::crash::{FailingCommand, Symptom};
use super::runner::Runner;
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::formats::Input;
use crate::search::Job;
use crate::sys::process::Limits;
use crate::sys::scratch::Scratch;

/// A driver that fails on this many has one bug in most of them.
pub const MOST_FAILURES: usize = 32;

pub struct FailingPipeline {
    pub place: u32,
    /// Such as `SIGSEGV`.
    pub end: String,
}

pub struct PipelineFinder<'a> {
    pub failing_command: &'a FailingCommand,
    pub runner: &'a Runner,
    pub job: &'a Job,
}

impl PipelineFinder<'_> {
    /// Builds the whole archive once, and goes on after each failure. `None` if the command is
    /// not our harness, or fails where no pipeline is to blame.
    pub fn find(
        &self,
        path: &Path,
        input: &Input,
    ) -> Result<Option<Vec<FailingPipeline>>, AnyError> {
        let Some(harness) = self.failing_command.harness() else { return Ok(None) };
        let mut found = Vec::new();
        let mut next = 0;

        while found.len() < MOST_FAILURES && input.case.unread_pipelines.last() >= Some(&next) {
            let scratch = Scratch::new()?;
            let progress = scratch.path().join("progress");
            let mut words = harness.words_for(&input.case, self.job);
            let flags = [
                "--progress".into(),
                progress.clone().into(),
                format!("--first-pipeline={next}").into(),
            ];
            words.splice(2..2, flags);

            // The harness times each pipeline itself.
            let limits = Limits { time: None, ..self.runner.limits };
            let command = CommandTemplate::Program(words).command(&[std::path::absolute(path)?]);
            let run = self.runner.run_in(command, &scratch, limits, self.job)?;
            let place =
                fs::read_to_string(&progress).ok().and_then(|text| text.trim().parse().ok());

            match (self.failing_command.symptom(&run), place) {
                (Symptom::Failed(end), Some(place)) => found.push(FailingPipeline { place, end }),
                (Symptom::Unexpected, Some(_)) => {}
                (Symptom::Succeeded, _) => break,
                _ if next > 0 => break,
                _ => return Ok(None),
            }
            next = place.map_or(u32::MAX, |place: u32| place + 1);
        }
        Ok(Some(found))
    }

    /// That pipeline alone if it fails so, or else with those since the failure before it.
    pub fn narrow(&self, input: &Input, first: u32, place: u32) -> Result<Input, AnyError> {
        let alone = input.with_pipelines(vec![place]);
        let files = TestFiles::of_input(&alone)?;
        let run = self.runner.run(&self.failing_command.command, &files, self.job)?;
        if matches!(self.failing_command.symptom(&run), Symptom::Failed(_)) {
            return Ok(alone);
        }

        let places = input.case.unread_pipelines.iter().copied();
        Ok(input.with_pipelines(places.filter(|other| (first..=place).contains(other)).collect()))
    }
}
