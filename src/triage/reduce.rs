//! Reduces one failing input, from wherever the store has got to with it.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use reducer_passes::ir::Module;
use reducer_passes::reflect;

use super::bugs;
use super::finding::Failing;
use super::records::{ReductionRecord, ResultRecord};
use super::request::{Triage, TriageEvent};
use super::scan;
use super::store::{Part, Store};
use crate::digest::Digest;
use crate::error::{AnyError, SearchError};
use crate::formats::Input;
use crate::journal::{Earlier, Journal, JournalHeader, Question};
use crate::oracle::crash::FailureComparison;
use crate::oracle::{Established, Learned, NotInteresting, Oracle, Runner};
use crate::reduction::Reduction;
use crate::report::Size;
use crate::search::{self, Job, Observer, Outcome, Settings, Statistics, Verdict};
use crate::sys::files::write_atomically;
use crate::sys::interrupt;

/// How often a module is given the chance to fail as it did before.
const CHANCES: u32 = 3;

/// A search that is about to start, or to go on.
struct PreparedSearch {
    start: Input,
    oracle: Oracle,
    journal: Journal,
    has_missed_input: bool,
    record: ReductionRecord,
}

/// Returns false if the failure does not come back.
pub fn reduce(
    triage: &Triage<'_>,
    store: &Store<'_>,
    path: &Path,
    failing: &Failing,
) -> Result<bool, AnyError> {
    (triage.tell)(TriageEvent::Reducing { path, signature: &failing.signature });
    let preparation = Preparation { triage, store, path, failing, runner: triage.runner() };
    let plan = match preparation.resume()? {
        Some(plan) => Some(plan),
        None => preparation.begin()?,
    };
    let Some(PreparedSearch { start, oracle, journal, has_missed_input, record }) = plan else {
        return Ok(false);
    };

    let validation = triage.validation.choose(&start.module)?;
    let settings = Settings { has_missed_input, ..triage.settings.clone() };
    let reduction = Reduction::new(&start, &oracle, Some(&journal));
    let mut recorder = Recorder::new(triage, store, record, &start.module);
    let outcome = reduction.run(&validation, &settings, &mut recorder);
    interrupt::check()?;

    let outcome = match outcome {
        Err(SearchError::RigBroken) => return Ok(false),
        outcome => outcome?,
    };
    let comparison = reduction.compare(&outcome)?.unwrap_or_default();
    recorder.conclude(failing, &oracle, &outcome, comparison)?;

    for part in [Part::Journal, Part::Start] {
        let _ = fs::remove_file(store.part(&failing.digest, part));
    }
    Ok(true)
}

struct Preparation<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    path: &'a Path,
    failing: &'a Failing,
    runner: Runner,
}

impl Preparation<'_> {
    /// A search that was stopped, with its verdicts, so that it ends as it would have.
    fn resume(&self) -> Result<Option<PreparedSearch>, AnyError> {
        let stopped = || {
            let record = self.store.reduction(&self.failing.digest)?;
            let start = self.stored(Part::Start)?;
            let earlier = Earlier::read(&self.store.part(&record.input, Part::Journal)).ok()??;
            let fits = record.result.is_none()
                && record.signature == *self.failing.signature
                && earlier.mismatch(&self.question(&start), &self.store.fingerprinter).is_none();
            fits.then_some((record, start, earlier, self.stored(Part::Best)?))
        };
        let Some((record, start, earlier, best)) = stopped() else { return Ok(None) };

        let Some(established) = self.establish(&best, Some(&earlier.header.learned))? else {
            return Ok(None);
        };
        self.plan(record, start, established, Some(earlier)).map(Some)
    }

    /// A new search: from an earlier result if that still shows the bug, or else from the input.
    fn begin(&self) -> Result<Option<PreparedSearch>, AnyError> {
        let is_unchanged = |module: &Module| Digest::of(&module.to_bytes()) == self.failing.digest;
        let Some(input) =
            scan::load(self.triage, self.path).ok().filter(is_unchanged).map(Input::binary)
        else {
            return Ok(None);
        };
        let Some(established) = self.establish(&input, None)? else { return Ok(None) };

        let mut record = ReductionRecord {
            input: self.failing.digest.clone(),
            path: self.path.display().to_string(),
            signature: (*self.failing.signature).clone(),
            before: Size::of(&input.module),
            curve: vec![(0, input.module.instruction_count())],
            result: None,
            provenance: None,
            constraints: self.triage.constraints(),
            name: None,
            first_finished: None,
        };

        let earlier = self.store.reduction(&record.input);
        let mut start = input;
        if let Some((earlier, best)) = earlier.zip(self.stored(Part::Best)) {
            record.first_finished =
                earlier.first_finished.or(earlier.result.as_ref().map(|result| result.time));
            let is_same_bug = earlier.provenance.is_none() || earlier.signature == record.signature;
            record.name = is_same_bug.then(|| bugs::name(&earlier));

            let still_fails = || established.oracle.judge(&best, &best.contents, &Job::default());
            if earlier.constraints == record.constraints && still_fails()? == Verdict::Interesting {
                record.curve = earlier.curve;
                start = best;
            }
        }

        write_atomically(&self.store.part(&record.input, Part::Start), &start.contents)?;
        record.provenance = Some(self.store.provenance(&self.runner.loaded())?);
        self.store.save_reduction(&record, &start.contents)?;
        self.plan(record, start, established, None).map(Some)
    }

    fn plan(
        &self,
        record: ReductionRecord,
        start: Input,
        established: Established,
        earlier: Option<Earlier>,
    ) -> Result<PreparedSearch, AnyError> {
        let Established { oracle, learned, .. } = established;
        let has_missed_input = learned.has_missed_input;
        let conditions = self.store.fingerprinter.conditions(&self.runner.loaded());
        let header = JournalHeader::new(self.question(&start), conditions, learned);
        let journal =
            Journal::start(&self.store.part(&record.input, Part::Journal), &header, earlier)?;
        Ok(PreparedSearch { start, oracle, journal, has_missed_input, record })
    }

    /// `None` if the module does not fail as the input did.
    fn establish(
        &self,
        input: &Input,
        learned: Option<&Learned>,
    ) -> Result<Option<Established>, AnyError> {
        for _ in 0..CHANCES {
            let established = match self.triage.spec.establish(
                input,
                &self.runner,
                &self.triage.settings,
                learned,
            ) {
                Err(error) if error.is::<NotInteresting>() => continue,
                established => established?,
            };
            let signature = established.oracle.same_crash().map(|test| test.signature());
            if signature.is_some_and(|signature| signature.covers(&self.failing.signature)) {
                return Ok(Some(established));
            }
        }
        Ok(None)
    }

    fn question(&self, start: &Input) -> Question {
        Question::new(
            &start.contents,
            format!("{} {}", self.triage.question(), self.triage.constraints()),
            self.triage.limits,
        )
    }

    fn stored(&self, part: Part) -> Option<Input> {
        let contents = fs::read(self.store.part(&self.failing.digest, part)).ok()?;
        Module::parse(&contents).ok().map(Input::binary)
    }
}

/// Saves each gain.
struct Recorder<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    record: ReductionRecord,
    /// What it took to get to the start of this search.
    earlier_tests: u64,
}

impl<'a> Recorder<'a> {
    fn new(
        triage: &'a Triage<'a>,
        store: &'a Store<'a>,
        mut record: ReductionRecord,
        start: &Module,
    ) -> Self {
        // A resumed search retraces the gains since its start.
        let before_start =
            record.curve.iter().take_while(|&&(_, size)| size >= start.instruction_count()).count();
        record.curve.truncate(before_start.max(1));
        let earlier_tests = record.curve.last().map_or(0, |&(tests, _)| tests);
        Self { triage, store, record, earlier_tests }
    }

    fn tests(&self, statistics: &Statistics) -> u64 {
        self.earlier_tests + statistics.tests + statistics.recalled
    }

    fn conclude(
        mut self,
        failing: &Failing,
        oracle: &Oracle,
        outcome: &Outcome,
        comparison: FailureComparison,
    ) -> Result<(), AnyError> {
        let after = Size::of(&outcome.best);
        let tests = self.tests(&outcome.statistics);
        let ending = outcome.ending.into();
        let signature =
            oracle.same_crash().map_or(failing.signature.clone(), |test| test.signature());

        self.record.curve.push((tests, after.instructions));
        self.record.result = Some(ResultRecord {
            after,
            tests,
            // What the passes put in says nothing about which other inputs have the bug.
            marks: &reflect::marks(&outcome.best) & &failing.marks,
            output: comparison.run.as_ref().map(|run| run.excerpt()).unwrap_or_default(),
            flaky: outcome.flaky || comparison.run.is_none(),
            time: SystemTime::now(),
            signature: (*signature).clone(),
            stack: comparison.stack,
            differences: comparison.differences.clone(),
            ending,
            effort: self.triage.effort(),
            limit: self.triage.limit_behind(ending),
            has_skipped: outcome.last_steps.skipped > 0,
        });
        self.store.save_reduction(&self.record, &outcome.best.to_bytes())?;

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
                self.store.save_reduction(&self.record, &best.to_bytes())?;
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
