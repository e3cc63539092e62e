//! The runs on the input, before anything is written.

use std::sync::mpsc::sync_channel;
use std::thread;

use super::args::ReduceArgs;
use super::console::Console;
use super::slow_output;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::{Established, Learned, Runner, TestSpec};
use crate::sys::interrupt;
use crate::validation::Validations;

pub struct FirstRuns<'a> {
    pub args: &'a ReduceArgs,
    pub spec: &'a TestSpec,
    pub console: &'a Console,
    pub runner: &'a Runner,
}

impl FirstRuns<'_> {
    /// Says so if a signal ends the work.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, AnyError>) -> Result<T, AnyError> {
        let console = self.console;
        let stopped_early = || {
            console.end_status();
            console.insist("stopped before the input had proved interesting; nothing was written");
        };

        let result = interrupt::promptly(work, stopped_early);
        match &result {
            Ok(_) => {}
            Err(_) if interrupt::signal().is_some() => stopped_early(),
            Err(_) => console.end_status(),
        }
        result
    }

    /// The test and the validator may each take seconds on the input, so they run side by side.
    pub fn run(
        &self,
        input: &Input,
        earlier: Option<&Learned>,
    ) -> Result<(Established, Validations), AnyError> {
        let request = self.args.search.validation.request();
        request.tool()?;
        self.console.status("running the test on the input");

        let (echo, output) = sync_channel(64);
        self.runner.echo_next_run(Some(echo));
        let console = self.console;
        thread::scope(|scope| {
            scope.spawn(move || slow_output::show_if_slow(console, &output));
            let validations = scope.spawn(|| request.choose_all(&input.case));
            let established =
                self.spec.establish(input, self.runner, &self.args.settings(), earlier);
            self.runner.echo_next_run(None);

            let validations = validations.join().map_err(|_| "the built-in verifier panicked");
            Ok((established?, validations??))
        })
    }
}
