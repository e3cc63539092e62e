//! `--reduce-flags`: drops the arguments of a command that its failure on one case does not need.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::arguments::{self, Argument};
use crate::case::Case;
use crate::error::AnyError;
use crate::oracle::Oracle;
use crate::reduction::Reduction;
use crate::search::Settings;
use crate::sys::process::{self, Supervision};
use crate::sys::shell;

const TIME_FOR_HELP: Duration = Duration::from_secs(10);

pub struct FlagReduction<'a> {
    reduction: Reduction<'a>,
    case: &'a Case,
    settings: &'a Settings,
    start: Instant,
    /// With the shortest command so far.
    pub oracle: Oracle,
    /// They must stay as they are, or the commands might differ for a new reason.
    outputs: Option<Vec<String>>,
    rejected: BTreeSet<(usize, String)>,
    pub tests: u64,
}

impl<'a> FlagReduction<'a> {
    pub fn run(
        reduction: Reduction<'a>,
        case: &'a Case,
        settings: &'a Settings,
    ) -> Result<Self, AnyError> {
        let oracle = reduction.oracle.clone();
        let outputs = oracle.outputs(reduction.input, case)?;
        let tests = outputs.is_some().into();
        let mut flags = Self {
            reduction,
            case,
            settings,
            start: Instant::now(),
            oracle,
            outputs,
            rejected: BTreeSet::new(),
            tests,
        };

        for command in 0..flags.oracle.commands().len() {
            flags.drop_arguments(command)?;
            while flags.expand_a_recipe(command)? {
                flags.drop_arguments(command)?;
            }
        }
        Ok(flags)
    }

    fn line(&self, command: usize) -> String {
        self.oracle.commands()[command].users_line().unwrap_or_default().into()
    }

    /// In ever smaller chunks, and from the back: what follows a crash never runs.
    fn drop_arguments(&mut self, command: usize) -> Result<(), AnyError> {
        let mut size = arguments::arguments(&self.line(command)).len();
        while size > 0 {
            let before = self.line(command);
            let mut end = usize::MAX;
            while end > 0 {
                let all = arguments::arguments(&self.line(command));
                let start = end.min(all.len()).saturating_sub(size);
                self.try_without(command, &all[start..end.min(all.len())])?;
                end = start;
            }

            size = match size {
                1 => usize::from(self.line(command) != before),
                _ => size.div_ceil(2),
            };
        }
        Ok(())
    }

    fn try_without(&mut self, command: usize, chunk: &[Argument]) -> Result<(), AnyError> {
        let line = self.line(command);
        let places: Vec<_> = chunk.iter().map(|argument| argument.whole.clone()).collect();
        if chunk.is_empty() || self.try_line(command, arguments::without(&line, &places))? {
            return Ok(());
        }

        // The next word may have been no value of the flag.
        if let [Argument { flag: Some(flag), .. }] = chunk {
            self.try_line(command, arguments::without(&line, std::slice::from_ref(flag)))?;
        }
        Ok(())
    }

    fn expand_a_recipe(&mut self, command: usize) -> Result<bool, AnyError> {
        let line = self.line(command);
        for recipe in arguments::recipes(&line) {
            let help = process::run(
                shell::command(&recipe.help, &[]),
                Supervision::with_timeout(TIME_FOR_HELP),
            )?;
            let Some(flags) = arguments::listed_in(&help.output(), recipe.flag) else { continue };

            let mut expanded = line.clone();
            expanded.replace_range(recipe.place, &flags);
            if !flags.contains("--legalize-hlsl") && self.try_line(command, expanded)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn try_line(&mut self, command: usize, line: String) -> Result<bool, AnyError> {
        let is_late = self.settings.time_limit.is_some_and(|limit| self.start.elapsed() >= limit);
        if is_late || self.rejected.contains(&(command, line.clone())) {
            return Ok(false);
        }

        let oracle = self.oracle.with_line(command, &line);
        let holds = self.fails_alike(&oracle)?;
        if holds {
            self.oracle = oracle;
        } else {
            self.rejected.insert((command, line));
        }
        Ok(holds)
    }

    fn fails_alike(&mut self, oracle: &Oracle) -> Result<bool, AnyError> {
        let reduction = Reduction { oracle, ..self.reduction };
        let tries = self.settings.retries.unwrap_or(1);
        for _ in 0..self.settings.confirm {
            let runs = reduction.runs_until_shown(self.case, tries)?;
            self.tests += u64::from(runs.unwrap_or(tries));
            if runs.is_none() {
                return Ok(false);
            }
        }

        self.tests += u64::from(self.outputs.is_some());
        Ok(self.outputs.is_none() || oracle.outputs(reduction.input, self.case)? == self.outputs)
    }
}
