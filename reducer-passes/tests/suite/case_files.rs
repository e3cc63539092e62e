//! Runs the before-and-after files in `tests/cases`.
//!
//! A file names its pass in a `; pass: NAME` line and is otherwise a diff, in the shorthand of
//! `shorthand.rs`: a line that starts with `-` is there only before, one with `+` only after. A line
//! that ends in `; here` (or `; here 2`) picks the first (or second) opportunity anchored there.
//! Otherwise the pass runs until it gains no more. Leftovers are swept. A file with no `-` or `+`
//! line says that the pass must change nothing. `; flags: keep-defined keep-interface` sets the policy;
//! if nothing changes then, something must without them. `; version after: 1.0` and
//! `; bound after: 5` check the header.
//! `CASE=text` in the environment runs only the files whose path contains the text.

use std::path::{Path, PathBuf};

use reducer_passes::analysis::Snapshot;
use reducer_passes::candidate::Candidate;
use reducer_passes::edit::{self, Opportunity, declarations};
use reducer_passes::ir::{Id, Instruction, Module, Role};
use reducer_passes::passes::{PASSES, Pass};
use reducer_passes::policy::Policy;
use reducer_passes::verify;

use crate::{shorthand, tools};

fn case_paths() -> Vec<PathBuf> {
    let entries =
        |folder: PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries(tools::test_data("cases")).flat_map(entries).collect();
    paths.sort();
    paths
}

fn setting<'a>(text: &'a str, name: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(&format!("; {name}: "))).unwrap_or("")
}

/// The assembly of one side of the diff.
fn side(text: &str, own: char, other: char) -> String {
    let lines = text.lines().filter(|line| !line.starts_with(other));
    shorthand::expand(
        &lines.map(|line| line.trim_start_matches(own)).collect::<Vec<_>>().join("\n"),
    )
}

/// The marked position, and which of the opportunities there is meant.
fn mark(assembly: &str) -> Option<(usize, usize)> {
    let mut instructions = assembly.lines().filter(|line| !line.starts_with(';')).enumerate();
    instructions.find_map(|(position, line)| {
        Some((position, line.split_once("; here")?.1.trim().parse().unwrap_or(1) - 1))
    })
}

fn run(pass: &Pass, input: &Candidate, mark: Option<(usize, usize)>) -> Option<Candidate> {
    let attempt =
        |from: &Candidate, opportunity: Opportunity| Some(from.attempt(&[opportunity]).ok()?.0);
    if let Some((position, nth)) = mark {
        return attempt(
            input,
            pass.opportunities(&input.snapshot)
                .filter(|found| found.anchor == position)
                .nth(nth)?,
        );
    }
    let step = |from: &Candidate| {
        pass.opportunities(&from.snapshot)
            .filter(|found| !found.grows)
            .find_map(|found| attempt(from, found))
    };
    std::iter::successors(step(input), step).last()
}

/// The module without the accidents of its ids and of the order of its types and constants.
fn canonical(module: &Module) -> Vec<String> {
    fn spell(snapshot: &Snapshot, instruction: Instruction<'_>, named: &mut Vec<Id>) -> String {
        let mut text = format!("{:?}", instruction.op);
        for (&word, &role) in instruction.words.iter().zip(instruction.roles).skip(1) {
            let shared = snapshot.definition(word).filter(|&i| is_shared(snapshot, i));
            text += &match (role, shared) {
                (Role::Result, Some(_)) => String::new(),
                (Role::Id | Role::ResultType, Some(shared)) => {
                    format!(" ({})", spell(snapshot, shared, named))
                }
                (Role::Id | Role::ResultType | Role::Result, _) => {
                    named.extend((!named.contains(&word)).then_some(word));
                    format!(" %{}", named.iter().position(|&id| id == word).unwrap())
                }
                _ => format!(" {word}"),
            };
        }
        text
    }
    fn is_shared(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
        snapshot.layout().is_global(instruction.position)
            && declarations::is_shareable(snapshot, instruction)
    }
    let (snapshot, mut named) = (Snapshot::new(module.clone(), Policy::default()), Vec::new());
    let (shared, rest): (Vec<_>, Vec<_>) =
        snapshot.instructions().partition(|&i| is_shared(&snapshot, i));
    let mut lines: Vec<_> =
        rest.iter().chain(&shared).map(|&i| spell(&snapshot, i, &mut named)).collect();
    lines[rest.len()..].sort();
    lines
}

/// The modules with which the files of this pass begin.
pub fn inputs_for(pass: &Pass) -> Vec<Module> {
    let texts = case_paths().into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    let own = texts.filter(|text| setting(text, "pass") == pass.name);
    own.map(|text| tools::assemble(&side(&text, '-', '+'))).collect()
}

fn check(path: &Path) -> Result<(), String> {
    let text = std::fs::read_to_string(path).unwrap();
    let pass =
        PASSES.iter().find(|pass| pass.name == setting(&text, "pass")).ok_or("no such pass")?;
    let assembly = side(&text, '-', '+');
    let (before, expected) = (tools::assemble(&assembly), tools::assemble(&side(&text, '+', '-')));
    tools::validate(&before).map_err(|error| format!("invalid before: {error}"))?;
    let policy = Policy {
        rules: Some(verify::strictest_rules(&before)),
        keep_defined: setting(&text, "flags").contains("keep-defined"),
        keep_interface: setting(&text, "flags").contains("keep-interface"),
        ..Policy::default()
    };
    let unrestricted = Policy { rules: policy.rules, ..Policy::default() };
    let input = Candidate::input(before.clone(), policy);
    let result = run(pass, &input, mark(&assembly));
    if result.is_none() && !setting(&text, "flags").is_empty() {
        run(pass, &Candidate::input(before, unrestricted), mark(&assembly))
            .ok_or("the edit is refused without the flags too")?;
    }
    let result = &result.as_ref().unwrap_or(&input).snapshot;
    let swept = edit::sweep(&input.snapshot, result);
    let actual = swept.as_ref().unwrap_or(result).module();
    tools::validate(actual)
        .map_err(|error| format!("invalid after: {error}\n{}", tools::disassemble(actual)))?;
    for (name, found) in [
        ("version after", actual.version().to_string()),
        ("bound after", actual.header().bound.to_string()),
    ] {
        if !["", &found].contains(&setting(&text, name)) {
            return Err(format!("{name} is {found}"));
        }
    }
    match canonical(actual) == canonical(&expected) {
        true => Ok(()),
        false => Err(format!("got\n{}", tools::disassemble(actual))),
    }
}

#[test]
fn every_case_gives_what_its_file_shows() {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let paths: Vec<_> =
        case_paths().into_iter().filter(|path| path.to_string_lossy().contains(&wanted)).collect();
    assert!(!paths.is_empty());
    let failures: Vec<_> = paths
        .iter()
        .filter_map(|path| Some(format!("{}: {}", path.display(), check(path).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_pass_has_a_case() {
    let texts: Vec<_> =
        case_paths().iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    for pass in PASSES {
        assert!(
            texts.iter().any(|text| setting(text, "pass") == pass.name),
            "{} has no case",
            pass.name
        );
    }
}
