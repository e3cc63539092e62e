//! Any case, as a script or an archive.

use super::format::Format;
use super::script::Spelling;
use super::vkrunner::Dialect;
use super::{amber, fossilize, vkrunner};
use crate::case::complete::{Goal, complete};
use crate::case::{Case, Origin, needs};
use crate::error::AnyError;
use crate::reference;

/// How what a case leaves open is written.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub spelling: Spelling,
    /// For a script of a case that has no commands.
    pub goal: Goal,
    /// The right values take the place of the expectations.
    pub has_answers: bool,
    /// Is told what is left out.
    pub note: &'a dyn Fn(&str),
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self {
            spelling: Spelling::Assembly,
            goal: Goal::BuildByScript,
            has_answers: false,
            note: &|_| {},
        }
    }
}

/// The inner error says what the format cannot hold.
pub fn script(
    case: &Case,
    format: Format,
    style: Style<'_>,
) -> Result<Result<String, String>, AnyError> {
    let mut script = match complete(case, style.goal, style.note) {
        Ok(script) => script,
        Err(reason) => return Ok(Err(reason.to_string())),
    };
    if style.has_answers {
        script = match reference::with_answers(&script) {
            Ok(answered) => answered,
            Err(reason) => return Ok(Err(reason.to_string())),
        };
    }

    // Our harness works out what the modules need, but Amber and VkRunner have to be told.
    script.requirements = needs::requirements(&script);

    let text = match format {
        Format::VkScript => vkrunner::write(&script, Dialect::VkScript, style.spelling)?,
        Format::VkRunner => vkrunner::write(&script, Dialect::VkRunner, style.spelling)?,
        _ => amber::write(&script, style.spelling)?,
    };
    Ok(text.map_err(|reason| reason.to_string()))
}

pub fn archive(case: &Case, style: Style<'_>) -> Result<Vec<u8>, String> {
    if style.has_answers {
        return Err("an archive has no data and no expectations".into());
    } else if case.origin == Origin::Script {
        (style.note)("left out: the commands and the data, since an archive can only be built");
    }
    let case = complete(case, Goal::Build, style.note).map_err(|reason| reason.to_string())?;
    fossilize::write(&case).map_err(|reason| reason.to_string())
}
