//! The searches of the main command, and what is done with their result.
//!
//! There is one course of searches for each form that the case takes: an archive's unread pipelines, the case
//! itself, and its translation into the format of OUT.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use super::args::ReduceArgs;
use super::progress::Progress;
use super::target::{Target, labelled_stem};
use super::{doubts, resume, summary};
use crate::course::{Course, Follower, Purpose};
use crate::error::AnyError;
use crate::formats::Input;
use crate::journal::Journal;
use crate::oracle::Oracle;
use crate::oracle::crash::OtherBugs;
use crate::oracle::harness::{Harness, Quarry, module_flags};
use crate::reduction::{Reduction, tries};
use crate::report::Conclusion;
use crate::search::{Event, Observer, Outcome, Settings, Statistics};
use crate::sync::lock;
use crate::sys::files::{self, write_atomically};
use crate::sys::interrupt;
use crate::validation::Validations;

/// An error is why the result cannot have the format of OUT.
type NextForm = Result<Option<Input>, String>;

pub struct Session<'a> {
    pub args: &'a ReduceArgs,
    pub settings: Settings,
    pub other_bugs: Option<Arc<OtherBugs>>,
    pub journal: Option<Arc<Journal>>,
    /// Shared with the thread that ends a run which is slow to obey a signal.
    pub progress: Mutex<Progress>,
}

impl Session<'_> {
    pub fn reduce(
        &self,
        mut input: Input,
        mut oracle: Oracle,
        mut validations: Validations,
    ) -> Result<(), AnyError> {
        self.progress().save_input(&input, "input")?;
        let (given_oracle, validation) = (oracle.clone(), self.args.search.validation.request());

        // Only a script can lose pixels and data, and that makes all the rest quicker.
        let mut translates_first = oracle.seeks_wrong_code()
            && input.format.is_module()
            && self.progress().destination.awaits_translation();

        loop {
            let may_retry = std::mem::take(&mut translates_first);
            let mut settings = self.settings_left();
            let mut goals = self.args.search.goals();
            if may_retry {
                (settings.passes, settings.case_passes, goals) = Default::default();
            }

            let journal = self.journal.as_deref();
            let course = Course { goals, settings: &settings, validation: &validation, journal };
            let finish = course.run(input.clone(), oracle, &validations, &mut Following(self))?;
            let format = self.progress().destination.out.format;
            self.progress().report_remnants(finish.recognisable(format));
            oracle = finish.oracle;

            let (reduction, outcome) =
                (Reduction { input: &finish.input, oracle: &oracle, journal }, &finish.outcome);
            input = match self.next_form(reduction, outcome)? {
                Ok(Some(next)) => next,
                Ok(None) => {
                    self.check_given_command(
                        Reduction { oracle: &given_oracle, ..reduction },
                        &oracle,
                        outcome,
                    )?;
                    return self.examine(reduction, outcome);
                }
                // What stands in the way may be no part of the bug.
                Err(_) if may_retry => continue,
                Err(problem) => return self.give_up_translation(reduction, outcome, &problem),
            };
            validations = validation.choose_all(&input.case)?;
            self.progress().report_remnants(None);
            self.progress().save_input(&input, "rewritten")?;
        }
    }

    /// With what is left of the limits.
    fn settings_left(&self) -> Settings {
        let progress = self.progress();
        self.settings.after(progress.report().steps, progress.start.elapsed())
    }

    /// A pass that has been dropped may now take away what the failure needs.
    fn check_given_command(
        &self,
        given: Reduction<'_>,
        shortened: &Oracle,
        outcome: &Outcome,
    ) -> Result<(), AnyError> {
        let is_in_doubt = shortened.is_shortened && interrupt::signal().is_none();
        if is_in_doubt && given.runs_until_shown(&outcome.best, tries(outcome))?.is_none() {
            self.progress().console.say("the result shows the bug only with the short command");
        }
        Ok(())
    }

    /// The form in which the result can be reduced further, if there is one.
    fn next_form(&self, reduction: Reduction<'_>, outcome: &Outcome) -> Result<NextForm, AnyError> {
        if interrupt::signal().is_some() {
            return Ok(Ok(None));
        }

        match reduction.open(outcome)? {
            Some(Ok(opened)) => return Ok(Ok(Some(opened))),
            Some(Err(reason)) if !outcome.ending.is_cut_short() => {
                self.progress().leave_unread(&reason)
            }
            _ => {}
        }

        self.progress().settle(reduction.input, outcome)?;
        let awaits_translation = self.progress().destination.awaits_translation();
        if awaits_translation { self.translate(reduction, outcome) } else { Ok(Ok(None)) }
    }

    /// Only our own harness is known to take any format, and so can vouch for a translation.
    fn translate(&self, reduction: Reduction<'_>, outcome: &Outcome) -> Result<NextForm, AnyError> {
        let (file, out) = {
            let progress = self.progress();
            let destination = &progress.destination;
            let note = |text: &str| progress.console.say(text);
            let out = destination.out.clone();
            (destination.translator.write(reduction.input, &outcome.best, out.format, &note)?, out)
        };

        let file = match file {
            Ok(file) => file,
            Err(reason) => return Ok(Err(reason)),
        };
        if reduction.oracle.harness().is_none() {
            self.progress().destination.save_translation(file)?;
            return Ok(Ok(None));
        }
        let Some(translated) = reduction.check_translation(&file, out.format, outcome)? else {
            return Ok(Err("the bug does not show in that form".into()));
        };

        let mut progress = self.progress();
        progress.destination.save_translation(file)?;
        progress.destination.trust_translation();

        let is_answered = reduction.oracle.seeks_wrong_code();
        Ok(Ok(Some(if is_answered { translated.without_expectations() } else { translated })))
    }

    fn give_up_translation(
        &self,
        reduction: Reduction<'_>,
        outcome: &Outcome,
        problem: &str,
    ) -> Result<(), AnyError> {
        self.examine(reduction, outcome)?;
        let mut progress = self.progress();
        progress.destination.withdraw_translation();

        let out = &progress.destination.out;
        let (path, format) = (out.path.display(), out.format.description());
        Err(format!("{path} is not written, since the result cannot be {format}: {problem}").into())
    }

    /// Compares the result's failure with the input's, and gathers what a report says of the driver.
    fn examine(&self, reduction: Reduction<'_>, outcome: &Outcome) -> Result<(), AnyError> {
        if interrupt::signal().is_some() {
            return Ok(());
        }
        if self.progress().has_new_result() || reduction.oracle.seeks_wrong_code() {
            let comparison = reduction.compare(outcome)?.unwrap_or_default();
            self.progress().report_comparison(comparison);
        }

        self.check_answers(reduction, outcome)?;

        let Some(report) =
            self.args.report.as_deref().filter(|_| reduction.oracle.harness().is_some())
        else {
            return Ok(());
        };
        let driver = reduction.oracle.describe(reduction.input, &outcome.best)?;
        if let Some(png) = reduction
            .oracle
            .picture(reduction.input, &outcome.best)?
            .filter(|_| !files::is_stream(report))
        {
            let path = files::with_suffix(&report.with_extension(""), ".picture.png");
            write_atomically(&path, &png)?;
            self.progress().report_picture(&path);
        }

        let result = self.progress().destination.trusted().clone();
        let reproducer = match result.format.is_module() {
            // A script does not call the compiler.
            _ if reduction.oracle.harness().is_some_and(|ours| !ours.uses_driver()) => None,
            false => Some(result),
            true if files::is_stream(report) => None,
            true => self.save_reproducer(reduction, outcome, &report.with_extension(""))?,
        };
        self.progress().report_driver(driver, reproducer.map(|target| target.path));
        Ok(())
    }

    /// A script's tolerances are coarser than the interpreter's ranges.
    fn check_answers(&self, reduction: Reduction<'_>, outcome: &Outcome) -> Result<(), AnyError> {
        let format = reduction.input.format;
        let is_of_driver =
            reduction.oracle.harness().is_some_and(|ours| ours.quarry == Quarry::WrongCodeOfDriver);
        if !is_of_driver || format.is_module() {
            return Ok(());
        }

        let translator = self.progress().destination.translator.clone();
        if !reduction.fails_as_written(
            &translator.write(reduction.input, &outcome.best, format, &|_| {})??,
            format,
            outcome,
        )? {
            self.progress().console.warn(
                "the script's expectations are too coarse to show the bug; 'spv-reduce vulkan --wrong-code' shows it",
            );
        }
        Ok(())
    }

    fn save_reproducer(
        &self,
        reduction: Reduction<'_>,
        outcome: &Outcome,
        beside: &Path,
    ) -> Result<Option<Target>, AnyError> {
        if self.args.search.anonymise
            && reduction.oracle.harness().is_some_and(Harness::has_partner)
        {
            let text = "there is no reproducer, since it would hold the partner as it is; -o bug.amber anonymises both";
            self.progress().console.warn(text);
            return Ok(None);
        }

        let translator = self.progress().destination.translator.clone();
        let Some((file, format)) = reduction.reproducer(&translator, outcome)? else {
            self.progress().console.warn("no script or archive of the result shows the bug");
            return Ok(None);
        };

        let target = Target::named(&labelled_stem(beside, "reproducer"), format, &outcome.best);
        target.save(&[file])?;
        Ok(Some(target))
    }

    /// Sums up, also for a run that a signal or an error has cut short.
    pub fn conclude(&self, has_succeeded: bool) -> Result<(), AnyError> {
        let mut progress = self.progress();
        let mut report = progress.report();
        progress.console.end_status();
        if interrupt::signal().is_some() {
            report.ending = Conclusion::Signal;
        } else if !has_succeeded {
            report.ending = Conclusion::Error;
        } else if progress.destination.earlier().is_none() {
            summary::show_small_result(&progress.console, &progress.best);
            doubts::tell_of_endless_loops(&progress.console, &progress.best, &report);
        }

        report.flags = module_flags(&progress.best);
        report.other_bugs = self.other_bugs.iter().flat_map(|others| others.found()).collect();
        progress.destination.close()?;
        if progress.destination.holds_result() {
            summary::summarise(&progress, self.args, &report, self.journal.is_some());
        }
        if let Some(path) = &self.args.report {
            let outputs = progress.destination.out.paths(&progress.best);
            let json = match self.args.search.anonymise {
                true => report.clone().anonymised(&self.args.inputs(), &outputs).to_json(),
                false => report.to_json(),
            };
            write_atomically(path, json.as_bytes())?;
        }

        // A scheduler that always passes --resume may start a finished job once more.
        if self.journal.is_some() && !report.ending.is_cut_short() && !self.args.resume {
            let _ = fs::remove_file(resume::journal_path(&progress.destination.out.path));
        }
        Ok(())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }
}

struct Following<'a>(&'a Session<'a>);

impl Follower for Following<'_> {
    fn search(
        &mut self,
        purpose: Purpose,
        reduction: Reduction<'_>,
        validations: &Validations,
        settings: &Settings,
    ) -> Result<Outcome, AnyError> {
        let (session, input) = (self.0, reduction.input);
        session.progress().begin_search(purpose, input, validations)?;

        let outcome = reduction.run(validations, settings, &mut Saving { session, input })?;
        let signature = reduction.oracle.signature();
        let signature = if session.args.search.anonymise {
            signature.map(|own| own.anonymised())
        } else {
            signature
        };
        session.progress().end_search(input, &outcome, signature.map(|own| own.to_string()));
        Ok(outcome)
    }

    fn reduced_flags(&mut self, oracle: &Oracle, tests: u64) {
        self.0.progress().report_command(oracle.command(), tests);
    }
}

struct Saving<'a> {
    session: &'a Session<'a>,
    input: &'a Input,
}

impl Observer for Saving<'_> {
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), AnyError> {
        self.session.progress().notify(self.input, event, statistics)
    }
}
