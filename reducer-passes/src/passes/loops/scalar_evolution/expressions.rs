//! Replaces a tree of integer instructions by its simplified form, where that is shorter.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use crate::analysis::evolution::{self, Atom, Polynomial};
use crate::analysis::{LoopIndex, Snapshot, Source};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Id, Instruction, Position, opcodes};

/// In how many of the loops around an expression its recurrences are folded.
const MAX_NEST: usize = 3;
/// How far to look for the end of a block's phis.
const MAX_PHIS: usize = 64;

/// An instruction with the operands that nothing else uses, and theirs.
struct Tree {
    value: Polynomial,
    operations: usize,
    loads: usize,
}

/// Only the largest trees are offered, which keeps the list linear.
pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    std::iter::once_with(move || {
        let (mut trees, mut gains) = (FxHashMap::default(), Vec::new());
        for root in snapshot.scheduled() {
            let Some(tree) = grow(snapshot, root, &mut trees) else { continue };
            gains.extend(shortest_form(snapshot, root, &tree).map(|form| (root, form)));
            if snapshot.only_user(root.word(2)).is_some() {
                trees.insert(root.word(2), tree);
            }
        }
        let mut covered = FxHashSet::default();
        let largest = gains.iter().rev().filter_map(|(root, form)| {
            (!covered.contains(&root.position))
                .then(|| rewrite(snapshot, *root, form, &mut covered))?
        });
        largest.collect::<Vec<_>>().into_iter().rev()
    })
    .flatten()
}

fn grow(
    snapshot: &Snapshot,
    root: Instruction<'_>,
    trees: &mut FxHashMap<Id, Tree>,
) -> Option<Tree> {
    let unknown = snapshot.leaf(root.result()?)?;
    if root.op == Op::Phi {
        // A counter takes its increment with it.
        let is_increment = |id| snapshot.position_of(id) > Some(root.position);
        let inputs = root
            .phi_inputs()
            .filter(|&(id, _)| is_increment(id) && snapshot.only_user(id).is_some());
        return Some(Tree { value: unknown, operations: 1 + inputs.count(), loads: 0 });
    }
    if root.op == Op::Load {
        return Some(Tree { value: loaded(snapshot, root)?, operations: 0, loads: 1 });
    }
    let (mut operations, mut loads) = (1, 0);
    let value = evolution::arithmetic(root, |id| {
        let is_inner = snapshot.op_of(id) != Op::Phi
            && snapshot.position_of(id).map(|at| snapshot.loop_around(at))
                == Some(snapshot.loop_around(root.position));
        match trees.get(&id).filter(|_| is_inner) {
            Some(tree) => {
                let share = usize::from(root.word(3) != root.word(4) || operations + loads == 1);
                (operations, loads) =
                    (operations + share * tree.operations, loads + share * tree.loads);
                Some(tree.value.clone())
            }
            None => snapshot.leaf(id),
        }
    });
    root.operands().for_each(|(_, id)| drop(trees.remove(&id)));
    Some(Tree { value: value.filter(|value| value.width == unknown.width)?, operations, loads })
}

/// What a load yields, without looking into the expression that was stored.
fn loaded(snapshot: &Snapshot, load: Instruction<'_>) -> Option<Polynomial> {
    let own = snapshot.leaf(load.word(2))?;
    match snapshot.source_of_load(load) {
        Some(Source::Stored { value, .. }) => snapshot.leaf(value),
        Some(source) => Some(Polynomial::atom(own.width, snapshot.held_atom(load.word(3), source))),
        None => {
            snapshot.evolution().value_at(load.word(2), load.position).filter(|value| *value != own)
        }
    }
}

/// The better of the tree alone and of all that is known about its value, if that is a gain.
fn shortest_form(snapshot: &Snapshot, root: Instruction<'_>, tree: &Tree) -> Option<Polynomial> {
    let is_forwarding = root.op == Op::Load
        && matches!(snapshot.source_of_load(root), None | Some(Source::Stored { .. }));
    let id = root.word(2);
    if is_forwarding || !snapshot.is_used(id) || snapshot.is_decorated(id, Decoration::NonUniform) {
        return None;
    }
    let size = |form: &Polynomial| {
        let (code, _) = compute(snapshot, root, form)?;
        // Saving loads alone is the job of `local-load-store`.
        let saves_operations = root.op == Op::Load || code.operations() < tree.operations;
        (saves_operations && code.size() < tree.operations + tree.loads).then(|| code.size())
    };
    let mut forms = vec![tree.value.clone()];
    let mut deep = snapshot.evolution().value_at(id, root.position)?;
    let parent = |&index: &LoopIndex| snapshot.loops().all[index].parent;
    for index in std::iter::successors(snapshot.loop_around(root.position), parent).take(MAX_NEST) {
        let folded = by_one_counter(snapshot, &deep, index, Atom::Value(id));
        forms.extend(folded.iter().cloned());
        if let Some(best) = folded.into_iter().min_by_key(|form| form.atoms().count()) {
            forms.push(std::mem::replace(&mut deep, best));
        }
    }
    forms.push(deep);
    forms.dedup();
    let sized = forms.into_iter().filter_map(|form| Some((size(&form)?, form)));
    sized.min_by_key(|(size, _)| *size).map(|(_, form)| form)
}

/// The ways to write a recurrence with none or one of the loop's counters, other than `except`.
fn by_one_counter(
    snapshot: &Snapshot,
    value: &Polynomial,
    index: LoopIndex,
    except: Atom,
) -> Vec<Polynomial> {
    let evolution = snapshot.evolution();
    let Some((offset, step)) =
        evolution.in_iterations(value, index).and_then(|v| v.recurrence(index))
    else {
        return Vec::new();
    };
    if step.as_constant() == Some(0) {
        return vec![offset];
    }
    let counters = evolution.counters(index).iter().filter(|counter| counter.atom != except);
    let forms = counters.filter_map(|counter| {
        let progress =
            Polynomial::atom(counter.initial.width, counter.atom).minus(&counter.initial)?;
        offset.plus(&step.divided(counter.step)?.times(&progress)?)
    });
    forms.collect()
}

fn compute<'a>(
    snapshot: &'a Snapshot,
    root: Instruction<'_>,
    form: &Polynomial,
) -> Option<(Code<'a>, Term)> {
    if form.atoms().any(|atom| atom == Atom::Value(root.word(2))) {
        return None;
    }
    let before = match root.op {
        Op::Phi => {
            let mut rest =
                snapshot.range(root.position..snapshot.instruction_count()).take(MAX_PHIS);
            rest.find(|next| next.op != Op::Phi && !opcodes::is_line(next.op))?.position
        }
        _ => root.position,
    };
    let mut code = Code::new(snapshot, before);
    let value = code.compute(form, root.word(1))?;
    Some((code, value))
}

fn rewrite(
    snapshot: &Snapshot,
    root: Instruction<'_>,
    form: &Polynomial,
    covered: &mut FxHashSet<Position>,
) -> Option<Opportunity> {
    let (code, with) = compute(snapshot, root, form)?;
    let (mut removed, mut pending) = (Vec::new(), vec![root]);
    while let Some(instruction) = pending.pop() {
        if covered.insert(instruction.position) {
            removed.push(Edit::Remove(instruction.position));
            let operands = instruction.operands().filter_map(|(_, id)| snapshot.definition(id));
            pending.extend(operands.filter(|&operand| {
                goes_with_its_user(snapshot, operand) && !code.needs.contains(&operand.position)
            }));
        }
    }
    let replace = Edit::ReplaceUses { of: root.word(2), with };
    Some(Opportunity::new(root.position, code.into_edits().chain([replace]).chain(removed)))
}

/// The instruction has one user and no effect.
pub(super) fn goes_with_its_user(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let is_plain = opcodes::is_arithmetic(instruction.op)
        || opcodes::is_access_chain(instruction.op)
        || instruction.op == Op::Load && !snapshot.is_volatile(instruction);
    is_plain && snapshot.only_user(instruction.word(2)).is_some()
}
