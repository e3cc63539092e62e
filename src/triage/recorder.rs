//! Keeps the course and the result of one reduction in the store.

use std::time::SystemTime;

use super::finding::Failing;
use super::item;
use super::records::{ReductionRecord, ResultRecord};
use super::request::{Triage, TriageEvent};
use super::store::{Part, Store};
use crate::case::Case;
use crate::course::{Follower, Purpose};
use crate::error::AnyError;
use crate::formats::{CaseFile, Format, Input, Style};
use crate::oracle::Oracle;
use crate::oracle::crash::withhold_input_lines;
use crate::oracle::harness::module_flags;
use crate::reduction::Reduction;
use crate::report::Size;
use crate::search::{self, Observer, Outcome, Settings, Statistics};
use crate::sys::files::write_atomically;
use crate::validation::Validations;

/// An input of a triage is one file, and so is all that is made of it.
pub fn file_of(input: &Input, case: &Case) -> Result<CaseFile, AnyError> {
    Ok(input.encode(case, input.format, Style::default())??.pop().ok_or("the case is empty")?)
}

/// Saves each gain.
pub struct Recorder<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    record: ReductionRecord,
    /// Of the running search.
    start: Input,
    /// What it took to get there.
    earlier_tests: u64,
}

impl<'a> Recorder<'a> {
    pub fn new(
        triage: &'a Triage<'a>,
        store: &'a Store<'a>,
        mut record: ReductionRecord,
        start: &Input,
    ) -> Self {
        // A resumed search retraces the gains since its start.
        let before_start = record
            .curve
            .iter()
            .take_while(|&&(_, size)| size >= start.case.instruction_count())
            .count();
        record.curve.truncate(before_start.max(1));
        let earlier_tests = record.curve.last().map_or(0, |&(tests, _)| tests);
        Self { triage, store, record, start: start.clone(), earlier_tests }
    }

    fn tests(&self, statistics: &Statistics) -> u64 {
        self.earlier_tests + statistics.tests + statistics.recalled
    }

    fn save_reproducer(
        &self,
        reduction: Reduction<'_>,
        outcome: &Outcome,
    ) -> Result<Option<Format>, AnyError> {
        let is_of_driver = reduction.oracle.harness().is_some_and(|ours| {
            ours.uses_driver() && !(self.triage.goals.anonymises && ours.has_partner())
        });
        if !is_of_driver || !self.record.format.is_module() {
            return Ok(None);
        }
        let Some((file, format)) = reduction.reproducer(&self.triage.translator, outcome)? else {
            return Ok(None);
        };
        file.save(&self.store.part(&self.record.input, Part::Reproducer))?;
        Ok(Some(format))
    }

    pub fn conclude(
        mut self,
        failing: &Failing,
        reduction: Reduction<'_>,
        outcome: &Outcome,
        recognisable: Option<Vec<String>>,
    ) -> Result<(), AnyError> {
        let oracle = reduction.oracle;
        let comparison = reduction.compare(outcome)?.unwrap_or_default();
        let reproducer = self.save_reproducer(reduction, outcome)?;
        let picture = oracle.picture(&self.start, &outcome.best)?;
        if let Some(png) = &picture {
            write_atomically(&self.store.part(&self.record.input, Part::Picture), png)?;
        }

        let mut differences = comparison.differences.clone();
        if self.triage.goals.anonymises {
            withhold_input_lines(&mut differences);
        }

        let wrong_values = comparison.wrong_values();
        let after = Size::of(&outcome.best);
        let tests = self.earlier_tests;
        let ending = outcome.ending.into();
        let signature =
            oracle.same_crash().map_or(failing.signature.clone(), |test| test.signature());

        self.record.curve.push((tests, after.instructions));
        self.record.result = Some(ResultRecord {
            after,
            tests,
            // What the passes put in says nothing about which other inputs have the bug.
            marks: &item::marks(&outcome.best) & &failing.marks,
            output: comparison.run.as_ref().map(|run| run.excerpt()).unwrap_or_default(),
            flaky: outcome.flaky || comparison.run.is_none(),
            time: SystemTime::now(),
            signature: if self.triage.goals.anonymises {
                signature.anonymised()
            } else {
                (*signature).clone()
            },
            stack: comparison.stack,
            differences,
            ending,
            effort: self.triage.effort(),
            limit: self.triage.limit_behind(ending),
            has_skipped: outcome.last_steps.skipped > 0,
            driver: oracle.describe(&self.start, &outcome.best)?,
            reproducer,
            flags: module_flags(&outcome.best),
            wrong_values,
            has_picture: picture.is_some(),
            line: oracle.commands()[0]
                .users_line()
                .filter(|_| oracle.is_shortened)
                .map(String::from),
            recognisable,
        });
        let file = match self.triage.translator.writes_answers && !self.record.format.is_module() {
            true => self.triage.translator.write(
                &self.start,
                &outcome.best,
                self.record.format,
                &|_| {},
            )??,
            false => file_of(&self.start, &outcome.best)?,
        };
        self.store.save_reduction(&self.record, &file)?;

        let before = self.record.before.instructions;
        (self.triage.tell)(TriageEvent::Reduced {
            before,
            outcome,
            tests,
            differences: &comparison.differences,
        });
        Ok(())
    }
}

impl Follower for Recorder<'_> {
    fn search(
        &mut self,
        _: Purpose,
        reduction: Reduction<'_>,
        validations: &Validations,
        settings: &Settings,
    ) -> Result<Outcome, AnyError> {
        self.start = reduction.input.clone();
        let outcome = reduction.run(validations, settings, self)?;
        self.earlier_tests = self.tests(&outcome.statistics);
        Ok(outcome)
    }

    fn reduced_flags(&mut self, _: &Oracle, tests: u64) {
        self.earlier_tests += tests;
    }
}

impl Observer for Recorder<'_> {
    fn notify(
        &mut self,
        event: search::Event<'_>,
        statistics: &Statistics,
    ) -> Result<(), AnyError> {
        match event {
            search::Event::Gain { best, .. } | search::Event::Flaky { best, .. } => {
                let tests = self.tests(statistics);
                self.record.curve.push((tests, best.instruction_count()));
                (self.triage.tell)(TriageEvent::Shrunk { size: Size::of(best), tests });
                self.store.save_reduction(&self.record, &file_of(&self.start, best)?)?;
            }
            search::Event::Definedness(Err(reason)) => {
                (self.triage.tell)(TriageEvent::Note(&format!(
                    "    kept defined by static rules, since {reason}"
                )));
            }
            search::Event::PassPanicked { pass, message } => {
                let text = format!("going on without pass {pass}, which panicked: {message}");
                (self.triage.tell)(TriageEvent::Warning(&text));
            }
            _ => {}
        }
        Ok(())
    }
}
