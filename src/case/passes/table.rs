//! The table that names, orders and describes the passes on a case.

use std::fmt;

use super::opportunity::{CaseOpportunity, CaseView};
use super::{
    anonymise, attachments, bindings, commands, data, pipelines, run, specialization, stages,
    state, unused, varyings,
};

pub struct CasePass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The usual chance that one of its opportunities loses the bug.
    pub risk: f32,
    /// It runs before the passes on modules.
    pub is_early: bool,
    /// It leaves the rest of a script in working order, and has work to do on a lone module too.
    pub anonymises: bool,
    pub find: fn(&CaseView<'_>) -> Vec<CaseOpportunity>,
}

impl fmt::Debug for CasePass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

const EARLY: bool = true;
const LATE: bool = false;

macro_rules! passes {
    ($anonymises:literal; $($name:literal, $risk:literal, $is_early:ident, $find:path, $summary:literal;)*) => {
        &[$(CasePass {
            name: $name,
            summary: $summary,
            risk: $risk,
            is_early: $is_early,
            anonymises: $anonymises,
            find: $find,
        }),*]
    };
}

/// They run only for `--anonymise`.
pub static ANONYMISING_PASSES: &[CasePass] = passes! {
    true;
    "plain-names", 0.02, LATE, anonymise::find_names,
        "Numbers the parts of a case and its entry points, and drops the names of the application and the engine.";
    "plain-strings", 0.02, LATE, anonymise::find_strings,
        "Replaces a string with a short name, or its letters with x.";
    "plain-numbers", 0.1, LATE, anonymise::find_numbers,
        "Replaces an unusual constant, case or value in a buffer with a plain one.";
};

pub static CASE_PASSES: &[CasePass] = passes! {
    false;
    "remove-pipeline", 0.5, EARLY, pipelines::find,
        "Removes a pipeline, with the commands that run it.";
    "remove-command", 0.15, EARLY, commands::find,
        "Removes a command or an expectation, or repeats commands less often.";
    "remove-unused-part", 0.05, EARLY, unused::find,
        "Removes a shader, buffer, sampler or scene that nothing refers to.";
    "shrink-run", 0.3, EARLY, run::find_cuts,
        "Where the data is known, cuts a dispatch to one workgroup, and a picture to one pixel or 16x16.";
    "remove-stage", 0.5, EARLY, stages::find,
        "Removes a stage that a pipeline can do without.";
    "fix-specialization", 0.1, EARLY, specialization::find_fixes,
        "Makes a specialisation value a constant of the module.";
    "remove-specialization", 0.2, EARLY, specialization::find_removals,
        "Removes a specialisation value, so that the constant has its default.";
    "remove-varying", 0.3, EARLY, varyings::find,
        "Removes an output of one stage together with the input of the next.";
    "remove-binding", 0.03, EARLY, bindings::find,
        "Removes a descriptor, push constants or a vertex attribute that no stage uses.";
    "reset-state", 0.06, EARLY, state::find,
        "Gives a piece of pipeline state its default, or drops a requirement on the device.";
    "remove-attachment", 0.15, LATE, attachments::find,
        "Removes a colour, depth, resolve or input attachment.";
    "shrink-data", 0.15, LATE, data::find_shrinks,
        "Halves a buffer, an image, the framebuffer, a dispatch or a draw.";
    "shrink-viewport", 0.4, LATE, run::find_viewports,
        "Where the data is known, draws to half of the viewport, down to one pixel.";
    "zero-data", 0.15, LATE, data::find_zeroings,
        "Fills a buffer, or half of what is left of it, with zeros.";
};
