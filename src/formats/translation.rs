//! A result in a format other than the one that it was reduced in.

use std::sync::Arc;

use super::case_file::CaseFile;
use super::format::Format;
use super::input::Input;
use super::write::Style;
use crate::case::complete::Goal;
use crate::case::{Case, Origin, Shader, ShaderId};
use crate::error::AnyError;

/// What the command line adds to modules, and a script or an archive has to hold itself.
#[derive(Clone, Default)]
pub struct Translator {
    pub partner: Option<Arc<Shader>>,
    /// The size of the picture, if the modules are run.
    pub run: Option<[u32; 2]>,
}

impl Translator {
    pub fn with_partner(&self, case: &Case) -> Case {
        let mut case = case.clone();
        let free = case.shaders.keys().last().map_or(0, |last| last.0 + 1);
        let partner = self.partner.clone().filter(|_| case.origin == Origin::Modules);
        case.shaders.extend(partner.map(|partner| (ShaderId(free), partner)));
        case
    }

    /// `note` is told what is left out, and the inner error what cannot be.
    pub fn write(
        &self,
        input: &Input,
        case: &Case,
        format: Format,
        note: &dyn Fn(&str),
    ) -> Result<Result<CaseFile, String>, AnyError> {
        let goal = self.run.map_or(Goal::BuildByScript, |size| Goal::Run { size });
        let style = Style { goal, note, ..Style::default() };
        let files = input.encode(&self.with_partner(case), format, style)?;
        Ok(files.and_then(|mut files| files.pop().ok_or("it is empty".into())))
    }
}
