//! One whole reduction: the search, tied to a file format, a validator and the signals.

use crate::formats::{Format, Input};
use crate::oracle::interrupt;
use crate::oracle::validation::Validation;
use crate::search::{
    self, Failure, Job, Observer, Outcome, SearchError, Settings, Test, Validator, Verdict,
};

/// Reduces an input that `test` has already found interesting.
///
/// The test gets whole files in the input's format. After a signal this returns either the best
/// module so far or an error; [`interrupt::signal`] tells.
pub fn reduce(
    input: &Input,
    test: &dyn Test,
    validation: &Validation,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Outcome, SearchError> {
    let mut settings = settings.clone();
    settings.policy.rules = validation.rules;
    // The rest of an Amber script binds the shader's resources.
    settings.policy.keep_interface |= input.shader_name().is_some();
    // In assembly the version is a comment, and the test assembles for a version of its own.
    settings.policy.keep_version = input.format != Format::Binary;
    let validator = validation.spirv_val.as_ref().map(|tool| tool as &dyn Validator);
    settings.validator_rejects_input = validator.is_some() && validation.objection.is_some();
    let test = InFormat { input, test };
    search::reduce(input.module.clone(), &settings, &test, validator, observer, interrupt::flag())
}

struct InFormat<'a> {
    input: &'a Input,
    test: &'a dyn Test,
}

impl InFormat<'_> {
    fn judge(
        &self,
        module: &[u8],
        run: impl FnOnce(&[u8]) -> Result<Verdict, Failure>,
    ) -> Result<Verdict, Failure> {
        self.input.encode(module, self.input.format)?.map_or(Ok(Verdict::Boring), |file| run(&file))
    }
}

impl Test for InFormat<'_> {
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        self.judge(module, |file| self.test.run(file, job))
    }

    fn recheck(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        self.judge(module, |file| self.test.recheck(file, job))
    }
}
