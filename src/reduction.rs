//! One whole reduction: the search, tied to files, an oracle, validators, a journal and the signals.

use std::io::Write;
use std::sync::Arc;

use crate::case::{Case, Origin};
use crate::digest::Digest;
use crate::error::{AnyError, SearchError};
use crate::formats::script::Spelling;
use crate::formats::{CaseFile, Format, Input, Style, Translator, read_back};
use crate::journal::{Journal, JournalEntry};
use crate::oracle::Oracle;
use crate::oracle::crash::FailureComparison;
use crate::oracle::harness::specialization_flags;
use crate::reference::Referee;
use crate::search::{
    self, Clue, Event, Job, Observer, Outcome, Settings, Statistics, Test, Verdict,
};
use crate::sys::interrupt;
use crate::validation::Validations;

/// For a result to fail once more, if it has never missed.
const FEWEST_TRIES: u32 = 3;

/// Each takes memory and a run of the validator for each of its modules.
const MOST_OPEN_PIPELINES: usize = 64;

#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub input: &'a Input,
    pub oracle: &'a Oracle,
    pub journal: Option<&'a Journal>,
}

impl Reduction<'_> {
    /// The oracle has already found the input interesting.
    ///
    /// After a signal this returns either the best case so far or an error; [`interrupt::signal`] tells.
    pub fn run(
        &self,
        validations: &Validations,
        settings: &Settings,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, SearchError> {
        let mut settings = self.input.restrict(self.oracle.restrict(settings.clone()));
        settings.keeps_linking &= validations.values().all(|one| one.rules.is_some());

        let validities = validations.iter().map(|(&id, one)| (id, one.validity())).collect();
        if settings.policy.keep_defined {
            let referee = self.referee(&settings).map(Arc::new);
            let event = Event::Definedness(referee.as_deref().map_err(String::as_str));
            observer.notify(event, &Statistics::default())?;

            settings.referee = referee.ok();
            settings.policy.is_interpreted = settings.referee.is_some();
            settings.policy.keep_defined = settings.referee.is_none();
        }

        let test = Refereed { reduction: *self, referee: settings.referee.as_deref() };
        search::reduce(
            self.input.case.clone(),
            &settings,
            &test,
            &validities,
            observer,
            interrupt::flag(),
        )
    }

    /// The error says why the static rules have to do.
    fn referee(&self, settings: &Settings) -> Result<Referee, String> {
        match self.input.case.origin {
            _ if self.input.is_spliced() => Err("the rest of the script is not read".into()),
            Origin::Archive => Err("an archive has no data".into()),
            Origin::Modules if settings.staging.run.is_none() => {
                Err("the data is not known; --data or --size gives it".into())
            }
            _ => {
                let is_test_foreign = !self.oracle.seeks_wrong_code();
                let referee =
                    Referee::new(&self.input.case, settings.staging.clone(), is_test_foreign);
                referee.map_err(|reason| format!("the input has no one right answer: {reason}"))
            }
        }
    }

    /// For a test that keeps a failure: the result's whole failure, beside the input's.
    pub fn compare(&self, outcome: &Outcome) -> Result<Option<FailureComparison>, AnyError> {
        self.oracle.compare(self.input, &outcome.best, tries(outcome))
    }

    /// The pipelines that the search has left of an archive, read so that they can be reduced too.
    /// The error says why they cannot be.
    pub fn open(&self, outcome: &Outcome) -> Result<Option<Result<Input, String>>, AnyError> {
        if outcome.best.unread_pipelines.len() > MOST_OPEN_PIPELINES {
            return Ok(Some(Err(format!("more than {MOST_OPEN_PIPELINES} are needed"))));
        }
        let opened = match self.input.opened(&outcome.best) {
            None => return Ok(None),
            Some(Err(error)) => return Ok(Some(Err(error.to_string()))),
            Some(Ok(opened)) => opened,
        };
        if let Err(reason) = opened.encode(&opened.case, Format::Fossilize, Style::default())? {
            return Ok(Some(Err(reason)));
        }

        let shows_bug = self.is_shown_by(&opened, outcome)?;
        let lost = "the test does not find the bug once they are written anew";
        Ok(Some(shows_bug.then_some(opened).ok_or(lost.into())))
    }

    /// What a reader of the file gets, if that shows the bug.
    pub fn check_translation(
        &self,
        file: &CaseFile,
        format: Format,
        outcome: &Outcome,
    ) -> Result<Option<Input>, AnyError> {
        let input = read_back(file, format)?;
        Ok(self.is_shown_by(&input, outcome)?.then_some(input))
    }

    /// For `--vulkan --wrong-code`: whether the result as a script fails its own expectations.
    pub fn fails_as_written(
        &self,
        file: &CaseFile,
        format: Format,
        outcome: &Outcome,
    ) -> Result<bool, AnyError> {
        let input = read_back(file, format)?;
        for _ in 0..tries(outcome) {
            if self.oracle.fails_expectations(&input)? {
                return Ok(true);
            }
        }

        Ok(false)
    }

    /// For modules and our harness: a file that shows the bug without it, if there is one.
    pub fn reproducer(
        &self,
        translator: &Translator,
        outcome: &Outcome,
    ) -> Result<Option<(CaseFile, Format)>, AnyError> {
        for format in [Format::Amber, Format::Fossilize] {
            if let Ok(file) = translator.write(self.input, &outcome.best, format, &|_| {})?
                && self.check_translation(&file, format, outcome)?.is_some()
            {
                return Ok(Some((file, format)));
            }
        }
        Ok(None)
    }

    fn is_shown_by(&self, input: &Input, outcome: &Outcome) -> Result<bool, AnyError> {
        Ok(Reduction { input, ..*self }.runs_until_shown(&input.case, tries(outcome))?.is_some())
    }

    /// How many runs it took, of at most `tries`, for the case to show the bug.
    pub fn runs_until_shown(&self, case: &Case, tries: u32) -> Result<Option<u32>, AnyError> {
        for runs in 1..=tries {
            if self.judge(case, &Job::default())? == Verdict::Interesting {
                return Ok(Some(runs));
            }
        }
        Ok(None)
    }

    /// A verdict is about a case, in its format, under the signature and the command of its time. `None` for a case
    /// that the format cannot hold.
    fn key(&self, case: &Case) -> Result<Option<Digest>, AnyError> {
        // Cheaper than the files that the test gets, and as telling.
        let format =
            if case.origin == Origin::Modules { Format::Binary } else { self.input.format };
        let style = Style { spelling: Spelling::Hex, ..Style::default() };
        let files = match self.input.encode(case, format, style)? {
            _ if !case.unread_pipelines.is_empty() => Vec::new(),
            Ok(files) => files,
            Err(_) => return Ok(None),
        };

        let signature = self.oracle.same_crash().map(|test| test.signature().digest());
        let shaders: Vec<_> = files.iter().map(|file| file.shader.map(|id| id.0)).collect();
        let context = (signature, shaders, specialization_flags(case), &*case.unread_pipelines);
        let write = |out: &mut dyn Write| {
            serde_json::to_writer(&mut *out, &context)?;
            if self.oracle.is_shortened {
                serde_json::to_writer(&mut *out, &self.oracle.command())?;
            }
            files.iter().try_for_each(|file| file.write_to(out))
        };
        Ok(Some(Digest::of_stream(write)?))
    }
}

pub fn tries(outcome: &Outcome) -> u32 {
    FEWEST_TRIES * outcome.rechecks.retries_needed()
}

impl Reduction<'_> {
    fn judge(&self, case: &Case, job: &Job) -> Result<Verdict, AnyError> {
        let Some(journal) = self.journal else { return self.oracle.judge(self.input, case, job) };
        let Some(candidate) = self.key(case)? else { return Ok(Verdict::Boring) };
        if let Some(verdict) = journal.take(&candidate) {
            return Ok(verdict);
        }

        let verdict = self.oracle.judge(self.input, case, job)?;
        if !job.is_cancelled() {
            let is_input = std::ptr::eq(case, &*self.input.case);
            journal.record(&JournalEntry { candidate, verdict, is_input })?;
        }
        Ok(verdict)
    }
}

/// The test, which passes only what the referee admits.
struct Refereed<'a> {
    reduction: Reduction<'a>,
    referee: Option<&'a Referee>,
}

impl Test for Refereed<'_> {
    fn run(&self, case: &Case, job: &Job) -> Result<Verdict, AnyError> {
        let is_refused = |referee: &Referee| job.is_for_candidate && !referee.admits(case);
        // Our harness finds undefined behaviour itself. Another test might hang on it.
        let (before, after): (Vec<_>, Vec<_>) =
            self.referee.into_iter().partition(|referee| referee.is_test_foreign());

        if before.into_iter().any(is_refused) {
            return Ok(Verdict::Boring);
        }
        Ok(match self.reduction.judge(case, job)? {
            Verdict::Interesting if after.into_iter().any(is_refused) => Verdict::Boring,
            verdict => verdict,
        })
    }

    fn recalls(&self, case: &Case) -> bool {
        self.reduction.journal.is_some_and(|journal| {
            journal.has_unused_verdicts()
                && self
                    .reduction
                    .key(case)
                    .is_ok_and(|key| key.is_none_or(|key| journal.knows(&key)))
        })
    }

    fn relax(&self, clues: &[Clue]) -> Option<String> {
        self.reduction.oracle.same_crash()?.relax(clues)
    }
}
