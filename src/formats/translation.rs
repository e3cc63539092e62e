//! A result in a format other than the one that it was reduced in.

use super::{CaseFile, Format, Input, Style};
use crate::case::Case;
use crate::case::complete::{Goal, Staging};
use crate::error::AnyError;

#[derive(Clone, Default)]
pub struct Translator {
    pub staging: Staging,
    /// A script gets the right values as its expectations.
    pub writes_answers: bool,
}

impl Translator {
    /// For a result, as opposed to a candidate.
    pub fn style(&self) -> Style<'static> {
        let goal = self.staging.run.map_or(Goal::BuildByScript, |size| Goal::Run { size });
        Style { goal, has_answers: self.writes_answers, ..Style::default() }
    }

    /// `note` is told what is left out, and the inner error what cannot be.
    pub fn write(
        &self,
        input: &Input,
        case: &Case,
        format: Format,
        note: &dyn Fn(&str),
    ) -> Result<Result<CaseFile, String>, AnyError> {
        let files = input.encode(
            &self.staging.with_partner(case),
            format,
            Style { note, ..self.style() },
        )?;
        Ok(files.and_then(|mut files| files.pop().ok_or("it is empty".into())))
    }
}
