//! Decides which results show the same bug, and which inputs belong to each.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::finding::{Failing, Finding};
use super::item::Item;
use super::records::{ReductionRecord, ResultRecord};
use super::request::Triage;
use crate::digest::Digest;
use crate::oracle::crash::{FailingCommand, Signature};

pub type FinishedReduction = (ReductionRecord, ResultRecord);

pub struct Bug<'a> {
    pub name: String,
    /// The smallest first.
    pub results: Vec<&'a FinishedReduction>,
    pub inputs: Vec<&'a Item>,
}

impl Bug<'_> {
    /// The one that fails on the smallest result.
    pub fn failing_command(&self, triage: &Triage<'_>) -> Arc<FailingCommand> {
        let given = &triage.failing_command;
        self.results[0]
            .1
            .line
            .as_ref()
            .map_or_else(|| given.clone(), |line| given.with_line(line).into())
    }

    /// An archive may have several pipelines with the bug.
    pub fn paths(&self) -> Vec<&Path> {
        let mut paths: Vec<_> = self.inputs.iter().map(|item| item.path.as_path()).collect();
        paths.dedup();
        paths
    }
}

/// An input that lacks what a result needs cannot be failing for that result's reason.
pub fn explains((reduction, result): &FinishedReduction, failing: &Failing) -> bool {
    let is_own = reduction.input == failing.digest && reduction.signature == *failing.signature;

    // Wrong values have no stack and no message, and come from the commonest of opcodes.
    let tells_cause = !failing.signature.is_wrong_result();
    is_own
        || tells_cause
            && result.signature.covers(&failing.signature)
            && result.marks.is_subset(&failing.marks)
}

/// The bugs that have inputs, the commonest first. `results` is oldest first.
pub fn merge<'a>(results: &'a [FinishedReduction], findings: &'a [Finding]) -> Vec<Bug<'a>> {
    let mut bugs: Vec<Bug<'_>> = Vec::new();
    let mut bug_of_result = Vec::new();
    for result in results {
        let known = bugs.iter().position(|bug| bug.results.iter().any(|r| is_same_bug(r, result)));
        let index = known.unwrap_or_else(|| {
            bugs.push(Bug { name: name(&result.0), results: Vec::new(), inputs: Vec::new() });
            bugs.len() - 1
        });
        bugs[index].results.push(result);
        bug_of_result.push(index);
    }
    for finding in findings {
        if let Some(result) = finding.failing().and_then(|failing| best_fit(results, failing)) {
            bugs[bug_of_result[result]].inputs.push(&finding.item);
        }
    }
    bugs.retain(|bug| !bug.inputs.is_empty());
    for bug in &mut bugs {
        bug.results.sort_by_key(|(_, result)| (result.after.instructions, result.after.bytes));
    }
    bugs.sort_by_key(|bug| Reverse(bug.inputs.len()));
    bugs
}

/// The input's own result, or else the one that has most in common with it.
fn best_fit(results: &[FinishedReduction], failing: &Failing) -> Option<usize> {
    (0..results.len()).filter(|&index| explains(&results[index], failing)).min_by_key(|&index| {
        let (reduction, result) = &results[index];
        (reduction.input != failing.digest, Reverse(result.marks.len()))
    })
}

fn is_same_bug((_, one): &FinishedReduction, (_, other): &FinishedReduction) -> bool {
    one.signature.is_near(&other.signature) && are_alike(&one.marks, &other.marks)
}

/// Two reductions of one bug seldom end on the very same opcodes: any comparison may end a loop.
/// So it is enough that they share more marks than either has alone.
fn are_alike(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    one == other || 2 * one.intersection(other).count() > one.len().max(other.len())
}

/// From a bug's oldest result, so that it stays the same as later ones join.
pub fn name(reduction: &ReductionRecord) -> String {
    reduction.name.clone().unwrap_or_else(|| name_after(&reduction.signature, &reduction.input))
}

pub fn name_after(signature: &Signature, input: &Digest) -> String {
    format!("{}{:08x}", signature.slug(), input.number())
}
