//! Reduces one failing input, from wherever the store has got to with it.

use std::fs;

use super::bugs;
use super::finding::Failing;
use super::item::Item;
use super::recorder::{Recorder, file_of};
use super::records::ReductionRecord;
use super::request::{Triage, TriageEvent};
use super::store::{Part, Store};
use crate::course::Course;
use crate::digest::Digest;
use crate::error::{AnyError, SearchError};
use crate::formats::{CaseFile, Format, Input, read_back};
use crate::journal::{Earlier, Journal, JournalHeader, Question};
use crate::oracle::{Established, Learned, NotInteresting, Oracle, Runner};
use crate::reduction::Reduction;
use crate::report::Size;
use crate::search::{Job, Settings, Unobserved, Verdict};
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
    item: &Item,
    failing: &Failing,
) -> Result<bool, AnyError> {
    (triage.tell)(TriageEvent::Reducing { path: &item.path, signature: &failing.signature });
    let preparation = Preparation { triage, store, item, failing, runner: triage.runner() };
    let plan = match preparation.resume()? {
        Some(plan) => Some(plan),
        None => preparation.begin()?,
    };
    let Some(PreparedSearch { start, oracle, journal, has_missed_input, record }) = plan else {
        return Ok(false);
    };

    let validations = triage.validation.choose_all(&start.case)?;
    let settings = Settings { has_missed_input, ..triage.settings.clone() };
    let course = Course {
        goals: triage.goals,
        settings: &settings,
        validation: &triage.validation,
        journal: Some(&journal),
    };
    let mut recorder = Recorder::new(triage, store, record, &start);
    let finish = course.run(start, oracle, &validations, &mut recorder);
    interrupt::check()?;

    let finish = match finish {
        Err(error) if matches!(error.downcast_ref(), Some(SearchError::RigBroken)) => {
            return Ok(false);
        }
        finish => finish?,
    };
    let reduction =
        Reduction { input: &finish.input, oracle: &finish.oracle, journal: Some(&journal) };
    recorder.conclude(
        failing,
        reduction,
        &finish.outcome,
        finish.recognisable(finish.input.format),
    )?;

    for part in [Part::Journal, Part::Start] {
        let _ = fs::remove_file(store.part(&failing.digest, part));
    }
    Ok(true)
}

struct Preparation<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    item: &'a Item,
    failing: &'a Failing,
    runner: Runner,
}

impl Preparation<'_> {
    /// A search that was stopped, with its verdicts, so that it ends as it would have.
    fn resume(&self) -> Result<Option<PreparedSearch>, AnyError> {
        let stopped = || {
            let record = self.store.reduction(&self.failing.digest)?;
            let start = self.stored(Part::Start, record.format)?;
            let best = self.stored(Part::Best(record.format), record.format)?;
            let earlier = Earlier::read(&self.store.part(&record.input, Part::Journal)).ok()??;
            let fits = record.result.is_none()
                && record.signature == *self.failing.signature
                && earlier
                    .mismatch(&self.question(&start).ok()?, &self.store.fingerprinter)
                    .is_none();
            fits.then_some((record, start, earlier, best))
        };
        let Some((record, start, earlier, best)) = stopped() else { return Ok(None) };

        let Some(established) = self.establish(&best, Some(&earlier.header.learned))? else {
            return Ok(None);
        };
        self.plan(record, start, established, Some(earlier)).map(Some)
    }

    /// A new search: from an earlier result if that still shows the bug, or else from the input.
    fn begin(&self) -> Result<Option<PreparedSearch>, AnyError> {
        let is_unchanged =
            |input: &Input| input.digest().is_ok_and(|now| now == self.failing.digest);
        let Some(input) = self.item.load(self.triage).ok().filter(is_unchanged) else {
            return Ok(None);
        };
        let Some(established) = self.establish(&input, None)? else { return Ok(None) };
        let Some(input) = self.isolated(input, &established.oracle)? else { return Ok(None) };
        let format = input.format;

        let mut record = ReductionRecord {
            input: self.failing.digest.clone(),
            path: self.item.path.display().to_string(),
            signature: (*self.failing.signature).clone(),
            before: Size::of(&input.case),
            format,
            curve: vec![(0, input.case.instruction_count())],
            result: None,
            provenance: None,
            constraints: self.triage.constraints(),
            name: None,
            first_finished: None,
        };

        let earlier = self.store.reduction(&record.input);
        let mut start = input;
        if let Some((earlier, best)) = earlier.zip(self.stored(Part::Best(format), format)) {
            record.first_finished =
                earlier.first_finished.or(earlier.result.as_ref().map(|result| result.time));
            let is_same_bug = earlier.provenance.is_none() || earlier.signature == record.signature;
            record.name = is_same_bug.then(|| bugs::name(&earlier));

            let still_fails = || established.oracle.judge(&best, &best.case, &Job::default());
            if earlier.constraints == record.constraints && still_fails()? == Verdict::Interesting {
                record.curve = earlier.curve;
                start = best;
            }
        }

        if self.triage.goals.anonymises {
            record.name.get_or_insert_with(|| {
                // The input's own digest would tell anyone who has the shader that it is this one.
                let place = std::path::absolute(self.triage.output).unwrap_or_default();
                let salted = Digest::of(format!("{}{}", place.display(), record.input).as_bytes());
                bugs::name_after(&record.signature.anonymised(), &salted)
            });
        }

        let file = file_of(&start, &start.case)?;
        file.save(&self.store.part(&record.input, Part::Start))?;
        record.provenance = Some(self.store.provenance(&self.runner.loaded())?);
        self.store.save_reduction(&record, &file)?;

        // A resumed search has only the file to start from.
        let is_unread = !start.case.unread_pipelines.is_empty();
        let start = self.stored(Part::Start, format).filter(|_| !is_unread).unwrap_or(start);
        self.plan(record, start, established, None).map(Some)
    }

    /// Of an archive, the pipelines that the failure needs. That takes few tests, so none is stored.
    fn isolated(&self, input: Input, oracle: &Oracle) -> Result<Option<Input>, AnyError> {
        if input.archive().is_none() {
            return Ok(Some(input));
        }

        let reduction = Reduction { input: &input, oracle, journal: None };
        let outcome = reduction.run(&Default::default(), &self.triage.settings, &mut Unobserved);
        interrupt::check()?;
        let outcome = match outcome {
            Err(SearchError::RigBroken) => return Ok(None),
            outcome => outcome?,
        };

        match reduction.open(&outcome)? {
            Some(Ok(opened)) => return Ok(Some(opened)),
            Some(Err(reason)) => (self.triage.tell)(TriageEvent::Warning(&format!(
                "the pipelines that are left of {} stay as they are: {reason}",
                self.item.path.display()
            ))),
            None => {}
        }
        Ok(Some(input.with_case(outcome.best)))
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
        let header = JournalHeader::new(self.question(&start)?, conditions, learned);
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

    fn question(&self, start: &Input) -> Result<Question, AnyError> {
        let test = format!("{} {}", self.triage.question(), self.triage.constraints());
        Ok(Question::new(start.digest()?, test, self.triage.limits))
    }

    fn stored(&self, part: Part, format: Format) -> Option<Input> {
        let contents = fs::read(self.store.part(&self.failing.digest, part)).ok()?;
        let stored = read_back(&CaseFile::whole(contents), format).ok()?;

        Some(match self.triage.translator.writes_answers {
            // The values were laid out by the input's types.
            _ if self.triage.has_data() && format.is_module() => stored.with_data(
                self.item.load(self.triage).ok()?.case.data.clone(),
                self.triage.subgroup_size,
            ),
            true => stored.without_expectations(),
            false => stored,
        })
    }
}
