//! The searches on one form of a case. The command's flags take turns with the case, since fewer of
//! either often frees more of the other, and anonymising comes last.

mod arguments;
mod flags;

use std::time::Instant;

use flags::FlagReduction;

use crate::case::Case;
use crate::case::passes::ANONYMISING_PASSES;
use crate::error::AnyError;
use crate::formats::{Format, Input};
use crate::journal::Journal;
use crate::oracle::Oracle;
use crate::reduction::{Reduction, tries};
use crate::search::{Outcome, Settings};
use crate::sys::interrupt;
use crate::validation::{ValidationRequest, Validations};

/// The usual passes that take recognisable things away. A limit or `--passes` may have kept them
/// from their work.
const ALSO_ANONYMISING: &[&str] = &[
    "remove-debug-info",
    "remove-names",
    "sweep",
    "merge-duplicates",
    "simplify-debug-info",
    "simplify-constant",
    "composite-to-null",
    "shorten-debug-string",
    "fix-specialization",
    "remove-specialization",
    "reset-state",
    "shrink-data",
    "zero-data",
    "renumber-ids",
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Goals {
    pub reduces_flags: bool,
    pub anonymises: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    First,
    /// With a shorter command.
    Again,
    Anonymising,
}

/// Saves and tells what happens.
pub trait Follower {
    fn search(
        &mut self,
        purpose: Purpose,
        reduction: Reduction<'_>,
        validations: &Validations,
        settings: &Settings,
    ) -> Result<Outcome, AnyError>;

    /// These runs of the test have left this command, which may be as it was.
    fn reduced_flags(&mut self, oracle: &Oracle, tests: u64);
}

pub struct Course<'a> {
    pub goals: Goals,
    pub settings: &'a Settings,
    pub validation: &'a ValidationRequest,
    pub journal: Option<&'a Journal>,
}

pub struct Finish {
    /// Where the last search started.
    pub input: Input,
    pub oracle: Oracle,
    pub outcome: Outcome,
    is_anonymised: bool,
}

impl Finish {
    /// What a person could recognise in the result in this format, if it has been anonymised.
    pub fn recognisable(&self, format: Format) -> Option<Vec<String>> {
        self.is_anonymised.then(|| self.input.remnants(&self.outcome.best, format))
    }
}

impl Course<'_> {
    /// After a signal this returns either the best case so far or an error.
    pub fn run(
        &self,
        input: Input,
        oracle: Oracle,
        validations: &Validations,
        follower: &mut dyn Follower,
    ) -> Result<Finish, AnyError> {
        let start = Instant::now();
        let has_unread = !input.case.unread_pipelines.is_empty();
        let goals = if has_unread { Goals::default() } else { self.goals };

        // First, or the module would come to need what the needless passes do to it.
        let shorter = match goals.reduces_flags {
            true => {
                self.shorten(self.reduction(&input, &oracle), &input.case, self.settings, follower)?
            }
            false => None,
        };
        let oracle = shorter.unwrap_or(oracle);

        let settings = self.settings.after(0, start.elapsed());
        let outcome = follower.search(
            Purpose::First,
            self.reduction(&input, &oracle),
            validations,
            &settings,
        )?;
        let mut steps = outcome.statistics.steps;
        let mut finish = Finish { input, oracle, outcome, is_anonymised: false };

        while goals.reduces_flags
            && interrupt::signal().is_none()
            && finish.outcome.best.fingerprint() != finish.input.case.fingerprint()
        {
            let Finish { input, oracle, outcome, .. } = &finish;
            let retries = self.settings.retries.or(Some(outcome.rechecks.retries_needed()));
            let settings = Settings { retries, ..self.settings.after(steps, start.elapsed()) };
            let Some(oracle) =
                self.shorten(self.reduction(input, oracle), &outcome.best, &settings, follower)?
            else {
                break;
            };

            let input = input.with_case(outcome.best.clone());
            let settings = self.settings.after(steps, start.elapsed());
            let outcome = self.search_on(
                Purpose::Again,
                self.reduction(&input, &oracle),
                &settings,
                outcome,
                follower,
            )?;
            steps += outcome.statistics.steps;
            finish = Finish { input, oracle, outcome, is_anonymised: false };
        }

        if goals.anonymises && interrupt::signal().is_none() {
            self.anonymise(finish, follower)
        } else {
            Ok(finish)
        }
    }

    fn reduction<'a>(&'a self, input: &'a Input, oracle: &'a Oracle) -> Reduction<'a> {
        Reduction { input, oracle, journal: self.journal }
    }

    /// `None` if the command stays as it is.
    fn shorten(
        &self,
        reduction: Reduction<'_>,
        case: &Case,
        settings: &Settings,
        follower: &mut dyn Follower,
    ) -> Result<Option<Oracle>, AnyError> {
        let FlagReduction { oracle, tests, .. } = FlagReduction::run(reduction, case, settings)?;
        follower.reduced_flags(&oracle, tests);
        Ok(Some(oracle).filter(|shorter| shorter.command() != reduction.oracle.command()))
    }

    /// A search that starts from the result of another.
    fn search_on(
        &self,
        purpose: Purpose,
        reduction: Reduction<'_>,
        settings: &Settings,
        earlier: &Outcome,
        follower: &mut dyn Follower,
    ) -> Result<Outcome, AnyError> {
        let validations = self.validation.choose_all(&reduction.input.case)?;
        let settings = Settings { has_missed_input: earlier.flaky, ..settings.clone() };
        let outcome = follower.search(purpose, reduction, &validations, &settings)?;

        // With no step, nothing was rechecked.
        let rechecks = if outcome.rechecks.runs > 0 { outcome.rechecks } else { earlier.rechecks };
        Ok(Outcome { flaky: outcome.flaky || earlier.flaky, rechecks, ..outcome })
    }

    /// No limit holds here, since a result that is half anonymised cannot be sent.
    fn anonymise(&self, finish: Finish, follower: &mut dyn Follower) -> Result<Finish, AnyError> {
        let earlier = &finish.outcome;
        let input = finish.input.written_anew(&earlier.best)?;
        let reduction = self.reduction(&input, &finish.oracle);

        let may_differ = input.format.is_text()
            && (input.is_spliced()
                || earlier.best.fingerprint() == finish.input.case.fingerprint());
        if may_differ && reduction.runs_until_shown(&input.case, tries(earlier))?.is_none() {
            return Ok(finish);
        }

        let Settings { passes, case_passes, .. } = Settings::default();
        let mut settings = Settings {
            passes,
            case_passes,
            step_limit: None,
            time_limit: None,
            target_size: None,
            ..self.settings.clone()
        };
        settings.policy.target_function = None;
        settings.choose_passes(|name| ALSO_ANONYMISING.contains(&name));
        settings.case_passes.extend(ANONYMISING_PASSES);

        let outcome =
            self.search_on(Purpose::Anonymising, reduction, &settings, earlier, follower)?;
        let is_anonymised = !outcome.ending.is_cut_short();
        let outcome = Outcome {
            ending: outcome.ending.max(earlier.ending),
            last_steps: earlier.last_steps,
            ..outcome
        };
        Ok(Finish { input, outcome, is_anonymised, ..finish })
    }
}
