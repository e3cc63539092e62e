//! What a tool prints when all is well, learned from a module that it is likely to accept.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use reducer_passes::policy::Policy;
use reducer_passes::verify;

use super::debugger::FailedRun;
use super::failure::Output;
use super::line::Line;
use super::message::Background;
use crate::case::Case;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::Input;
use crate::formats::script::Spelling;
use crate::oracle::test_files::TestFiles;
use crate::search::{self, Job, Settings, Test, Unobserved, Validity, Verdict};
use crate::sync::lock;
use crate::sys::interrupt;

/// What the command printed for each emptied module; nothing, if it did not accept that.
#[derive(Default)]
pub struct Baselines(Mutex<BTreeMap<Digest, Vec<Line>>>);

impl Baselines {
    pub fn harmless_lines(
        &self,
        input: &Input,
        policy: &Policy,
        failed: FailedRun<'_>,
    ) -> Result<Vec<Line>, AnyError> {
        let case = emptiest(input, policy)?;
        let Ok(subject) = TestFiles::new(input, &case, failed.subject.format, Spelling::Assembly)?
        else {
            return Ok(Vec::new());
        };
        let digest = subject.digest()?;
        if let Some(known) = lock(&self.0).get(&digest) {
            return Ok(known.clone());
        }

        // The user may have set no limit yet, and this module has not been seen to end.
        let run =
            failed.runner.timed_after(failed.failure).run(failed.command, &subject, failed.job)?;
        let lines = match run.succeeded() {
            true => Output::of(&run, &case, &Background::default()).message.all,
            false => Vec::new(),
        };
        lock(&self.0).insert(digest, lines.clone());
        Ok(lines)
    }
}

/// The input with all that can go gone. It keeps the stage and the interface that the tool expects.
fn emptiest(input: &Input, policy: &Policy) -> Result<Arc<Case>, AnyError> {
    let mut settings = Settings { keeps_specialization: true, ..Settings::default() };
    settings.policy.keep_interface = policy.keep_interface;
    if input.format.is_module() {
        // The command may count its arguments.
        settings.case_passes.clear();
    }
    let settings = input.restrict(settings);

    let validities = input.case.shaders.iter().map(|(&id, shader)| {
        (
            id,
            Validity {
                rules: Some(verify::strictest_rules(&shader.module)),
                ..Validity::default()
            },
        )
    });
    let (case, validities) = (input.case.clone(), validities.collect());
    Ok(search::reduce(case, &settings, &Anything, &validities, &mut Unobserved, interrupt::flag())?
        .best)
}

struct Anything;

impl Test for Anything {
    fn run(&self, _: &Case, _: &Job) -> Result<Verdict, AnyError> {
        Ok(Verdict::Interesting)
    }
}
