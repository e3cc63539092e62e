//! A module that a tool is likely to accept, to learn what it prints when all is well.

use reducer_passes::ir::Module;
use reducer_passes::policy::Policy;
use reducer_passes::verify;

use crate::error::AnyError;
use crate::formats::Input;
use crate::search::{self, Event, Job, Observer, Settings, Statistics, Test, Verdict};
use crate::sys::interrupt;

/// The input with all that can go gone. It keeps the stage and the interface that the tool expects.
pub fn emptiest(input: &Input, policy: &Policy) -> Result<Module, AnyError> {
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
