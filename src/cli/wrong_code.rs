//! Compares what a driver or a compiler gives with what the interpreter finds right.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use reducer_passes::interpret::Memory;

use super::console::{self, counted, indented};
use super::picture;
use crate::case::complete::Staging;
use crate::case::outputs::{Checkpoint, Names};
use crate::case::{Case, Origin};
use crate::error::AnyError;
use crate::oracle::harness::WRONG_CODE;
use crate::reference::{self, Limits, Run, Unanswered};
use crate::vulkan::EXPECTATION_FAILED;

/// A complete case, with its run in the interpreter.
pub struct Reference {
    pub case: Case,
    pub names: Names,
    pub run: Run,
}

impl Reference {
    /// Fails with [`Unanswered`] for a case that is not defined, or not known to be.
    pub fn of(given: &Case, staging: &Staging, limits: Limits) -> Result<Self, AnyError> {
        if given.origin == Origin::Archive {
            return Err("an archive has no commands and no data, so it cannot be run".into());
        }

        let case = staging.to_run(given, &|text| console::note(text));
        let case = case.map_err(|reason| Unanswered {
            is_undefined: false,
            explanation: reason.to_string(),
        })?;

        let run = reference::run(&case, limits).map_err(|fault| Unanswered::new(&case, &fault))?;
        for fault in &run.observations.tolerated {
            let explanation = Unanswered::new(&case, fault).explanation;
            console::warning(format!(
                "undefined by the letter, though it changes no value: {explanation}"
            ));
        }

        Ok(Self { names: Names::new(&case, given.origin), case, run })
    }

    /// For a run in which nothing else was found.
    pub fn status_by_doubt(&self) -> Result<ExitCode, AnyError> {
        match &self.run.doubt {
            Some(doubt) => Err(Unanswered::new(&self.case, doubt).into()),
            None => Ok(ExitCode::SUCCESS),
        }
    }

    pub fn has_wrong_values(&self, got: &BTreeMap<Checkpoint, Memory>) -> bool {
        reference::wrong_values(&self.case, &self.run, got, &self.names).count > 0
    }

    /// Says what is wrong, if anything is.
    pub fn judge(
        &self,
        got: &BTreeMap<Checkpoint, Memory>,
        picture: Option<&Path>,
    ) -> Result<ExitCode, AnyError> {
        let wrong = reference::wrong_values(&self.case, &self.run, got, &self.names);
        if let Some(path) = picture {
            let pair = self.run.pictures_beside(&self.case, got);
            picture::save_comparison(&pair.ok_or("there is no picture: nothing was drawn")?, path)?;
        }
        if wrong.count == 0 {
            return self.status_by_doubt();
        }

        let rest = wrong.count - wrong.first.len();
        let more = (rest > 0).then(|| format!("and {}", counted(rest, "other")));
        let lines: Vec<_> = wrong.first.into_iter().chain(more).collect();

        console::error(format!("{WRONG_CODE}: wrong values{}", indented(&lines.join("\n"))));
        Ok(EXPECTATION_FAILED.into())
    }
}

/// Gives [`Unanswered`] its own exit status.
pub fn with_own_status(result: Result<ExitCode, AnyError>) -> Result<ExitCode, AnyError> {
    result.or_else(|error| {
        let reason = error.downcast::<Unanswered>()?;
        console::error(&reason);
        Ok(reason.exit_status().into())
    })
}
