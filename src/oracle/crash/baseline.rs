//! What a tool prints when all is well, learned from a module that it is likely to accept.

use std::collections::BTreeMap;
use std::sync::Mutex;

use reducer_passes::ir::Module;
use reducer_passes::policy::Policy;
use reducer_passes::verify;

use super::debugger::FailedRun;
use super::failure::Output;
use super::line::Line;
use super::message::Background;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::runner::TestFile;
use crate::search::{self, Event, Job, Observer, Settings, Statistics, Test, Verdict};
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
        let module = emptiest(input, policy)?.to_bytes();
        let Some(subject) = TestFile::new(input, &module, failed.subject.format)? else {
            return Ok(Vec::new());
        };
        let digest = Digest::of(&subject.file);
        if let Some(known) = lock(&self.0).get(&digest) {
            return Ok(known.clone());
        }

        // The user may have set no limit yet, and this module has not been seen to end.
        let run =
            failed.runner.timed_after(failed.failure).run(failed.command, &subject, failed.job)?;
        let lines = match run.succeeded() {
            true => Output::of(&run, &module, &Background::default()).message.all,
            false => Vec::new(),
        };
        lock(&self.0).insert(digest, lines.clone());
        Ok(lines)
    }
}

/// The input with all that can go gone. It keeps the stage and the interface that the tool expects.
fn emptiest(input: &Input, policy: &Policy) -> Result<Module, AnyError> {
    let policy = input.restrict(Policy {
        rules: Some(verify::strictest_rules(&input.module)),
        keep_interface: policy.keep_interface,
        ..Policy::default()
    });
    let settings = Settings { policy, ..Settings::default() };

    let module = input.module.clone();
    Ok(search::reduce(module, &settings, &Anything, None, &mut Anything, interrupt::flag())?.best)
}

struct Anything;

impl Test for Anything {
    fn run(&self, _: &[u8], _: &Job) -> Result<Verdict, AnyError> {
        Ok(Verdict::Interesting)
    }
}

impl Observer for Anything {
    fn notify(&mut self, _: Event<'_>, _: &Statistics) -> Result<(), AnyError> {
        Ok(())
    }
}
