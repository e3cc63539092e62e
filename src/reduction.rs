//! One whole reduction: the search, tied to a file, an oracle, a validator, a journal and the signals.

use crate::digest::Digest;
use crate::error::{AnyError, SearchError};
use crate::formats::Input;
use crate::journal::{Journal, JournalEntry};
use crate::oracle::Oracle;
use crate::oracle::crash::FailureComparison;
use crate::search::{self, Clue, Job, Observer, Outcome, Settings, Test, Validator, Verdict};
use crate::sys::interrupt;
use crate::validation::Validation;

pub struct Reduction<'a> {
    input: &'a Input,
    oracle: &'a Oracle,
    journal: Option<&'a Journal>,
    /// Of the file around the module, and the module's place in it.
    context: Digest,
    input_module: Vec<u8>,
}

impl<'a> Reduction<'a> {
    /// The oracle has already found the input interesting.
    pub fn new(input: &'a Input, oracle: &'a Oracle, journal: Option<&'a Journal>) -> Self {
        let shader = input.shader_name().unwrap_or_default();
        let context = Digest::of_parts([&input.contents, shader.as_bytes()]);
        Self { input, oracle, journal, context, input_module: input.module.to_bytes() }
    }

    /// After a signal this returns either the best module so far or an error; [`interrupt::signal`] tells.
    pub fn run(
        &self,
        validation: &Validation,
        settings: &Settings,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, SearchError> {
        let mut settings = settings.clone();
        settings.policy.rules = validation.rules;
        settings.policy = self.input.restrict(settings.policy);

        let validator = validation.spirv_val.as_ref().map(|tool| tool as &dyn Validator);
        settings.validator_rejects_input = validator.is_some() && validation.objection.is_some();
        search::reduce(
            self.input.module.clone(),
            &settings,
            self,
            validator,
            observer,
            interrupt::flag(),
        )
    }

    /// For a test that keeps a failure: the result's whole failure, beside the input's.
    pub fn compare(&self, outcome: &Outcome) -> Result<Option<FailureComparison>, AnyError> {
        const FEWEST_TRIES: u32 = 3;

        let tries = FEWEST_TRIES * outcome.rechecks.retries_needed();
        self.oracle.compare(self.input, &outcome.best.to_bytes(), tries)
    }

    /// A verdict is about a module, in its file, under the signature of its time.
    fn key(&self, module: &[u8]) -> Digest {
        let signature = self.oracle.same_crash().map(|test| test.signature().digest());
        let signature = signature.as_ref().map_or(&[][..], Digest::as_bytes);
        Digest::of_parts([self.context.as_bytes(), signature, module])
    }
}

impl Test for Reduction<'_> {
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, AnyError> {
        let Some(journal) = self.journal else { return self.oracle.judge(self.input, module, job) };
        let candidate = self.key(module);
        if let Some(verdict) = journal.take(&candidate) {
            return Ok(verdict);
        }

        let verdict = self.oracle.judge(self.input, module, job)?;
        if !job.is_cancelled() {
            journal.record(&JournalEntry {
                candidate,
                verdict,
                is_input: module == self.input_module,
            })?;
        }
        Ok(verdict)
    }

    fn recalls(&self, module: &[u8]) -> bool {
        self.journal.is_some_and(|journal| {
            journal.has_unused_verdicts() && journal.knows(&self.key(module))
        })
    }

    fn relax(&self, clues: &[Clue]) -> Option<String> {
        self.oracle.same_crash()?.relax(clues)
    }
}
