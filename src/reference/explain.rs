//! A fault, in words that lead to its place.

use std::fmt;

use reducer_passes::interpret::{Fault, Site};
use reducer_passes::reflect;

use crate::case::{Author, Case, ShaderId};

/// The exit status for a run that is undefined.
const UNDEFINED: u8 = 6;

/// The exit status for a run of which that is not known.
const UNKNOWN: u8 = 7;

/// Why a case has no one right answer.
#[derive(Debug, thiserror::Error)]
pub struct Unanswered {
    pub is_undefined: bool,
    pub explanation: String,
}

impl Unanswered {
    pub fn new(case: &Case, fault: &Fault) -> Self {
        let has_several =
            case.shaders.values().filter(|one| one.author == Author::User).count() > 1;

        let spell = |site: Site| {
            let Some(shader) = case.shaders.get(&ShaderId(site.module)) else {
                return String::new();
            };
            let text = reflect::spell_instruction(&shader.module, site.position);
            let is_named = has_several || shader.author != Author::User;

            if is_named { format!("{text}, of {}", shader.name) } else { text }
        };

        Self { is_undefined: fault.reason.is_undefined(), explanation: fault.explain(&spell) }
    }

    pub fn exit_status(&self) -> u8 {
        if self.is_undefined { UNDEFINED } else { UNKNOWN }
    }

    /// What a process that ended with this status has printed.
    pub fn printed(status: i32, stderr: &str) -> Option<Self> {
        let is_undefined = status == i32::from(UNDEFINED);
        let (_, explanation) = stderr.split_once(&format!("error: {}: ", heading(is_undefined)))?;

        (is_undefined || status == i32::from(UNKNOWN))
            .then(|| Self { is_undefined, explanation: explanation.trim_end().into() })
    }
}

impl fmt::Display for Unanswered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", heading(self.is_undefined), self.explanation)
    }
}

fn heading(is_undefined: bool) -> &'static str {
    if is_undefined { "undefined behaviour" } else { "cannot tell" }
}
