//! Replaces a tree of integer instructions by its simplified form, where that is shorter.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use super::expander::Expander;
use super::trees;
use super::trees::{ExpressionTree, TreeBuilder};
use crate::analysis::Snapshot;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::loops::evolution::{Atom, InductionVariable, Polynomial, Recurrence};
use crate::analysis::memory::ReachingDefinition;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::OpLoad;
use crate::ir::{Instruction, Position, opcodes};

/// In how many of the loops around an expression its recurrences are folded.
const MAX_FOLDED_LOOPS: usize = 3;
/// How far to look for the end of a block's phis.
const MAX_PHIS: usize = 64;

/// Only the largest trees are offered, which keeps the list linear.
pub(super) fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let mut builder = TreeBuilder::new(snapshot);
    let mut gains = Vec::new();

    for root in snapshot.scheduled() {
        let Some(tree) = builder.grow(root) else { continue };
        if let Some(form) = shortest_form(snapshot, root, &tree) {
            gains.push((root, form));
        }
        builder.offer(root.id(), tree);
    }

    let mut removed = FxHashSet::default();
    let mut largest = Vec::new();
    for (root, form) in gains.into_iter().rev() {
        if !removed.contains(&root.position) {
            largest.extend(replace_tree(snapshot, root, &form, &mut removed));
        }
    }

    largest.reverse();
    largest
}

/// The better of the tree alone and of all that is known about its value, if that is a gain.
fn shortest_form(
    snapshot: &Snapshot,
    root: Instruction<'_>,
    tree: &ExpressionTree,
) -> Option<Polynomial> {
    if is_plain_load(snapshot, root)
        || !snapshot.is_used(root.id())
        || !snapshot.is_replaceable(root.id())
    {
        return None;
    }

    let size_if_smaller = |form: &Polynomial| {
        let (code, _) = expand(snapshot, root, form)?;
        // Saving loads alone is the job of `local-load-store`.
        let saves_operations = root.op == Op::Load || code.operations() < tree.operations;
        let is_smaller = code.size() < tree.operations + tree.loads;
        (saves_operations && is_smaller).then(|| code.size())
    };

    let forms = equal_forms(snapshot, root, tree)?.into_iter();
    let gains = forms.filter_map(|form| Some((size_if_smaller(&form)?, form)));
    gains.min_by_key(|&(size, _)| size).map(|(_, form)| form)
}

/// A load that at best could be forwarded, which is the job of `local-load-store`.
fn is_plain_load(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    OpLoad::of(instruction).is_some_and(|load| {
        matches!(snapshot.definition_reaching(load), None | Some(ReachingDefinition::Stored { .. }))
    })
}

fn equal_forms(
    snapshot: &Snapshot,
    root: Instruction<'_>,
    tree: &ExpressionTree,
) -> Option<Vec<Polynomial>> {
    let mut forms = vec![tree.value.clone()];
    let mut current = snapshot.scalar_evolution().value_at(root.id(), root.position)?;

    let loops = snapshot.loops().outwards_from(snapshot.loop_around(root.position));
    for index in loops.take(MAX_FOLDED_LOOPS) {
        let folded = by_one_induction_variable(snapshot, &current, index, Atom::Value(root.id()));
        forms.extend(folded.iter().cloned());

        if let Some(simplest) = folded.into_iter().min_by_key(|form| form.atoms().count()) {
            forms.push(current);
            current = simplest;
        }
    }

    forms.push(current);
    forms.dedup();
    Some(forms)
}

/// The ways to write a recurrence with at most one induction variable, which is not `except`.
fn by_one_induction_variable(
    snapshot: &Snapshot,
    value: &Polynomial,
    index: LoopIndex,
    except: Atom,
) -> Vec<Polynomial> {
    let evolution = snapshot.scalar_evolution();
    let recurrence = evolution
        .in_iterations(value, index)
        .and_then(|value| value.recurrence(index));
    let Some(Recurrence { start, step }) = recurrence else { return Vec::new() };
    if step.is_zero() {
        return vec![start];
    }

    let in_terms_of = |variable: &InductionVariable| {
        let progress =
            Polynomial::atom(variable.initial.width, variable.atom).minus(&variable.initial)?;
        let scale = step.divided(variable.step)?;
        start.plus(&scale.times(&progress)?)
    };

    let variables = evolution.induction_variables(index).iter();
    variables
        .filter(|variable| variable.atom != except)
        .filter_map(in_terms_of)
        .collect()
}

/// The code that computes the form where the root stands, and its result.
fn expand<'a>(
    snapshot: &'a Snapshot,
    root: Instruction<'_>,
    form: &Polynomial,
) -> Option<(Expander<'a>, Term)> {
    if form.atoms().any(|atom| atom == Atom::Value(root.id())) {
        return None;
    }

    let mut from_root = Span::new(root.position, snapshot.positions().end).iter().take(MAX_PHIS);
    let first_non_phi = from_root.find(|&position| {
        let op = snapshot.op_at(position);
        op != Op::Phi && !opcodes::is_line(op)
    })?;

    let mut code = Expander::new(snapshot, first_non_phi);
    let value = code.expand(form, root.type_id())?;
    Some((code, value))
}

fn replace_tree(
    snapshot: &Snapshot,
    root: Instruction<'_>,
    form: &Polynomial,
    removed: &mut FxHashSet<Position>,
) -> Option<Opportunity> {
    let (code, value) = expand(snapshot, root, form)?;
    let is_in_tree = |&operand: &Instruction<'_>| {
        trees::goes_with_its_user(snapshot, operand) && !code.needs.contains(&operand.position)
    };

    let mut removals = Vec::new();
    let mut pending = vec![root];
    while let Some(instruction) = pending.pop() {
        if removed.insert(instruction.position) {
            removals.push(Edit::Remove(instruction.position));
            pending.extend(snapshot.operand_definitions(instruction).filter(is_in_tree));
        }
    }

    let mut edits = code.into_edits();
    edits.push(Edit::replace_uses(root.id(), value));
    edits.extend(removals);
    Some(Opportunity::new(root.position, edits))
}
