//! Runs the before-and-after files in `tests/cases`.
//!
//! A file is a diff, in the shorthand of `shorthand.rs`: a line that starts with `-` is there only
//! before, and one with `+` only after. With neither, the pass must change nothing.
//!
//! - `; pass: NAME` names the pass. It runs until it gains no more. What it leaves unused is then
//!   swept, so the side after shows none of that.
//! - `; here` at the end of a line applies only the first opportunity anchored there, and
//!   `; here 2` only the second. One that grows the module has to be picked in this way.
//! - `; flags: keep-defined keep-interface` sets the policy. If nothing changes then, something
//!   must change without the flags.
//! - `; version after: 1.0` and `; bound after: 5` check the header.
//!
//! `CASE=text` in the environment runs only the files whose path contains the text.

use std::path::PathBuf;

use reducer_passes::candidate::Candidate;
use reducer_passes::collections::Idx;
use reducer_passes::edit::{self, Opportunity};
use reducer_passes::ir::{Module, Position};
use reducer_passes::passes::{PASSES, Pass};
use reducer_passes::policy::Policy;

use crate::{canonical, shorthand, tools};

struct CaseFile {
    path: PathBuf,
    text: String,
}

/// The opportunity that a file picks.
#[derive(Clone, Copy)]
struct Choice {
    anchor: Position,
    /// How many others at that anchor come before it.
    skipped: usize,
}

impl CaseFile {
    fn all() -> Vec<Self> {
        let entries =
            |folder: PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> = entries(tools::test_data("cases")).flat_map(entries).collect();
        paths.sort();

        let read = |path| Self { text: std::fs::read_to_string(&path).unwrap(), path };
        paths.into_iter().map(read).collect()
    }

    fn setting(&self, name: &str) -> Option<&str> {
        let prefix = format!("; {name}: ");
        self.text.lines().find_map(|line| line.strip_prefix(&prefix))
    }

    fn is_about(&self, pass: &Pass) -> bool {
        self.setting("pass") == Some(pass.name)
    }

    fn before(&self) -> String {
        self.side('-', '+')
    }

    fn after(&self) -> String {
        self.side('+', '-')
    }

    /// The assembly of one side of the diff.
    fn side(&self, own: char, other: char) -> String {
        let lines: Vec<_> = self
            .text
            .lines()
            .filter(|line| !line.starts_with(other))
            .map(|line| line.trim_start_matches(own))
            .collect();

        shorthand::expand(&lines.join("\n"))
    }

    fn choice(&self) -> Option<Choice> {
        let assembly = self.before();
        let instructions = assembly.lines().filter(|line| !line.starts_with(';'));

        instructions.enumerate().find_map(|(index, line)| {
            let (_, number) = line.split_once("; here")?;
            let number: usize = number.trim().parse().unwrap_or(1);
            Some(Choice { anchor: Position::new(index), skipped: number - 1 })
        })
    }

    fn policy(&self, module: &Module) -> Policy {
        let flags = self.setting("flags").unwrap_or_default();

        Policy {
            keep_defined: flags.contains("keep-defined"),
            keep_interface: flags.contains("keep-interface"),
            ..tools::strict_policy(module)
        }
    }

    fn check(&self) -> Result<(), String> {
        let pass = self.setting("pass").and_then(Pass::named).ok_or("no such pass")?;
        let before = tools::assemble(&self.before());
        tools::validate(&before).map_err(|error| format!("invalid before: {error}"))?;

        let input = Candidate::input(before.clone(), self.policy(&before));
        let result = run(pass, &input, self.choice());

        if result.is_none() && self.setting("flags").is_some() {
            let policy = tools::strict_policy(&before);
            let unrestricted = Candidate::input(before, policy);
            run(pass, &unrestricted, self.choice())
                .ok_or("the edit is refused without the flags too")?;
        }

        let result = &result.as_ref().unwrap_or(&input).snapshot;
        let swept = edit::sweep(&input.snapshot, result);
        self.check_result(swept.as_ref().unwrap_or(result))
            .map_err(|error| error + &refusals(pass, &input))
    }

    fn check_result(&self, actual: &Module) -> Result<(), String> {
        if let Err(error) = tools::validate(actual) {
            return Err(format!("invalid after: {error}\n{}", tools::disassemble(actual)));
        }

        self.check_setting("version after", actual.version().to_string())?;
        self.check_setting("bound after", actual.header().bound.to_string())?;

        let expected = tools::assemble(&self.after());
        if canonical::lines(actual) != canonical::lines(&expected) {
            let [expected, actual] = [&expected, actual].map(tools::disassemble);
            return Err(format!("expected\n{expected}got\n{actual}"));
        }
        Ok(())
    }

    fn check_setting(&self, name: &str, actual: String) -> Result<(), String> {
        match self.setting(name) {
            Some(expected) if expected != actual => Err(format!("{name} is {actual}")),
            _ => Ok(()),
        }
    }
}

/// `None` if the pass changes nothing.
fn run(pass: &Pass, input: &Candidate, choice: Option<Choice>) -> Option<Candidate> {
    if let Some(Choice { anchor, skipped }) = choice {
        let mut anchored =
            tools::opportunities(pass, &input.snapshot).filter(|found| found.anchor == anchor);
        return attempt(input, anchored.nth(skipped)?);
    }

    let step = |from: &Candidate| {
        tools::opportunities(pass, &from.snapshot)
            .filter(|found| !found.grows)
            .find_map(|found| attempt(from, found))
    };
    std::iter::successors(step(input), step).last()
}

/// Why the pass's opportunities in the input come to nothing, to explain a failure.
fn refusals(pass: &Pass, input: &Candidate) -> String {
    let explain = |found: Opportunity| {
        let anchor = found.anchor;
        let refusal = input.attempt(&[found]).err()?;
        Some(format!("\nrefused at {anchor:?}: {refusal:?}"))
    };
    tools::opportunities(pass, &input.snapshot)
        .filter_map(explain)
        .collect()
}

fn attempt(from: &Candidate, opportunity: Opportunity) -> Option<Candidate> {
    let (result, _) = from.attempt(&[opportunity]).ok()?;
    Some(result)
}

/// The modules with which the files of this pass begin.
pub fn inputs_for(pass: &Pass) -> Vec<Module> {
    let own = CaseFile::all().into_iter().filter(|case| case.is_about(pass));
    own.map(|case| tools::assemble(&case.before())).collect()
}

#[test]
fn every_case_gives_what_its_file_shows() {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let mut cases = CaseFile::all();
    cases.retain(|case| case.path.to_string_lossy().contains(&wanted));
    assert!(!cases.is_empty(), "no path under tests/cases contains {wanted:?}");

    let mut failures = Vec::new();
    for case in cases {
        if let Err(error) = case.check() {
            failures.push(format!("{}: {error}", case.path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_pass_has_a_case() {
    let cases = CaseFile::all();

    for pass in PASSES {
        assert!(cases.iter().any(|case| case.is_about(pass)), "{} has no case", pass.name);
    }
}
