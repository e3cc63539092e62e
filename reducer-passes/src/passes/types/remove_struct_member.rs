//! Removes members of a struct, and whatever reaches into them.

use std::rc::Rc;

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::analysis::values::StepsByComposite;
use crate::edit::{Edit, Opportunity, Term, composites};
use crate::ir::WordIndex;
use crate::ir::views::{AnyMemberAttachment, OpComposite, OpCopyLogical, OpTypeStruct};

const RISK_IF_USED: f32 = 0.4;
const RISK_IF_UNUSED: f32 = 0.08;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let steps = Rc::new(StepsByComposite::new(snapshot));

    let alone = snapshot.every::<OpTypeStruct>().map(|structure| vec![structure]);
    // The two sides of a logical copy have to lose a member together.
    let pairs = snapshot.every().filter_map(|copy| sides_of(snapshot, copy));

    alone
        .chain(pairs)
        .filter(|group| !group.iter().any(|&structure| has_group_decoration(snapshot, structure)))
        .flat_map(move |group| shrink(snapshot, steps.clone(), group))
}

fn sides_of<'a>(snapshot: &'a Snapshot, copy: OpCopyLogical<'a>) -> Option<Vec<OpTypeStruct<'a>>> {
    let result = snapshot.defined_by(copy.type_id())?;
    let operand = snapshot.defined_by(snapshot.type_of(copy.operand())?)?;
    Some(vec![result, operand])
}

fn has_group_decoration(snapshot: &Snapshot, structure: OpTypeStruct<'_>) -> bool {
    snapshot
        .mentions(structure.id())
        .any(|mention| mention.op == Op::GroupMemberDecorate)
}

/// All unused members together, and then each member alone.
fn shrink<'a>(
    snapshot: &'a Snapshot,
    steps: Rc<StepsByComposite<'a>>,
    group: Vec<OpTypeStruct<'a>>,
) -> impl Iterator<Item = Opportunity> {
    let count = group
        .iter()
        .map(|structure| structure.members().len())
        .min()
        .unwrap_or(0);
    let used: FxHashSet<u64> = group
        .iter()
        .flat_map(|structure| steps.of(structure.id()))
        .filter_map(|(_, step)| step.index)
        .collect();
    let is_used = move |member: usize| used.contains(&(member as u64));

    // Renumbering the later members can take new constants, which removing several at once saves.
    let unused: Vec<usize> = (0..count).filter(|&member| !is_used(member)).collect();
    let together = (unused.len() > 1).then_some(unused);
    let each_alone = (0..count).rev().map(|member| vec![member]);

    together.into_iter().chain(each_alone).map(move |members| {
        let edits = group
            .iter()
            .flat_map(|&structure| remove_members(snapshot, &steps, structure, &members));
        let risk = if is_used(members[0]) { RISK_IF_USED } else { RISK_IF_UNUSED };

        Opportunity::new(group[0].position, edits)
            .variant((count, group.len(), members))
            .risk(risk)
    })
}

/// `members` is sorted.
fn remove_members(
    snapshot: &Snapshot,
    steps: &StepsByComposite<'_>,
    structure: OpTypeStruct<'_>,
    members: &[usize],
) -> Vec<Edit> {
    let drop_members = |at, first: WordIndex| {
        members.iter().map(move |&member| Edit::drop_word(at, first + member))
    };
    let new_number = |old: u64| {
        let removed_before = members.binary_search(&(old as usize)).err()?;
        Some(old - removed_before as u64)
    };

    let mut edits: Vec<_> = drop_members(structure.position, OpTypeStruct::MEMBERS).collect();
    for constructor in composites::constructors_of(snapshot, structure.id()) {
        edits.extend(drop_members(constructor.position, OpComposite::CONSTITUENTS));
    }

    for &(access, step) in steps.of(structure.id()) {
        let Some(old) = step.index else { continue };
        match new_number(old) {
            None => edits.push(Edit::Remove(access.position)),
            Some(new) if new != old => {
                edits.extend(composites::set_index(snapshot, access, step, new))
            }
            Some(_) => {}
        }
    }

    for attachment in snapshot.mentions(structure.id()).filter_map(AnyMemberAttachment::of) {
        edits.push(match new_number(attachment.member().into()) {
            Some(new) => Edit::set(
                attachment.position,
                AnyMemberAttachment::MEMBER,
                Term::Literal(new as u32),
            ),
            None => Edit::Remove(attachment.position),
        });
    }
    edits
}
