//! Removes members of a struct and whatever reaches into them, or merges two of one type.

use std::rc::Rc;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::values::StepsByComposite;
use crate::edit::{Edit, Opportunity, Term, composites};
use crate::ir::views::{AnyMemberAttachment, OpComposite, OpCopyLogical, OpTypeStruct};
use crate::ir::{Tag, WordIndex};

const RISK_IF_USED: f32 = 0.4;
const RISK_IF_UNUSED: f32 = 0.08;

/// Removals from one struct clash, and a candidate has room for only so many that do.
const MEMBERS_IN_A_RUN: usize = 16;

/// Only a struct this short has its members merged.
const FEW_MEMBERS: usize = 8;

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

/// The unused members: all together, the undecorated ones, and in runs. Then each member alone.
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
    let (users, attachments) = references(snapshot, &steps, &group);

    // Renumbering the later members can take new constants, which removing several at once saves.
    let unused: Vec<_> = (0..count).filter(|member| !users.contains_key(member)).collect();
    let bare: Vec<_> = unused
        .iter()
        .copied()
        .filter(|member| !attachments.contains_key(member))
        .collect();
    let runs = unused
        .rchunks(MEMBERS_IN_A_RUN)
        .filter(|_| unused.len() > MEMBERS_IN_A_RUN);

    let mut sets = vec![(Choice::Unused, unused.clone())];
    sets.extend((bare != unused).then_some((Choice::Bare, bare)));

    // A member's number changes as others go, and what refers to it does not.
    let name = |member: usize| match attachments.get(&member).or(users.get(&member)) {
        Some(&tag) => Name::Tag(tag),
        None => Name::Place { member, count },
    };
    sets.extend(runs.map(|run| (Choice::Run(name(run[0])), run.to_vec())));
    sets.retain(|(_, members)| members.len() > 1);
    sets.extend(
        (0..count)
            .rev()
            .map(|member| (Choice::Alone(name(member)), vec![member])),
    );

    // The bug may need the accesses, and not that they go to different members.
    let twins = (0..count)
        .rev()
        .filter(|member| count <= FEW_MEMBERS && users.contains_key(member));
    for (member, twin) in twins.filter_map(|member| Some((member, earlier_twin(group[0], member)?)))
    {
        sets.push((Choice::Merged(name(member), twin), vec![member]));
    }

    sets.into_iter().map(move |(choice, members)| {
        let heir = if let Choice::Merged(_, twin) = choice {
            Some(twin as u64)
        } else {
            None
        };
        let edits = group
            .iter()
            .flat_map(|&structure| remove_members(snapshot, &steps, structure, &members, heir));
        let risk = match choice {
            _ if users.contains_key(&members[0]) => RISK_IF_USED,
            Choice::Run(_) => RISK_IF_UNUSED * MEMBERS_IN_A_RUN as f32 / 4.0,
            _ => RISK_IF_UNUSED,
        };

        Opportunity::new(group[0].position, edits)
            .variant((group.len(), choice))
            .risk(risk)
    })
}

#[derive(Hash)]
enum Choice {
    Unused,
    Bare,
    Run(Name),
    Alone(Name),
    /// Into the member of this number.
    Merged(Name, usize),
}

#[derive(Hash)]
enum Name {
    Tag(Tag),
    Place { member: usize, count: usize },
}

/// The first member of the same type, if that is another.
fn earlier_twin(structure: OpTypeStruct<'_>, member: usize) -> Option<usize> {
    let of_type = structure.members().iter().nth(member)?;
    structure
        .members()
        .iter()
        .take(member)
        .position(|other| other == of_type)
}

/// For each member, an instruction that reaches into it, and one that names or decorates it.
fn references(
    snapshot: &Snapshot,
    steps: &StepsByComposite<'_>,
    group: &[OpTypeStruct<'_>],
) -> (FxHashMap<usize, Tag>, FxHashMap<usize, Tag>) {
    let users = (group.iter().flat_map(|structure| steps.of(structure.id())))
        .filter_map(|(access, step)| Some((step.index? as usize, access.tag)));
    let attachments = (group.iter().flat_map(|structure| snapshot.mentions(structure.id())))
        .filter_map(AnyMemberAttachment::of)
        .map(|attachment| (attachment.member() as usize, attachment.tag));

    (users.collect(), attachments.collect())
}

/// `members` is sorted. What reached into them goes to the `heir`, if there is one.
fn remove_members(
    snapshot: &Snapshot,
    steps: &StepsByComposite<'_>,
    structure: OpTypeStruct<'_>,
    members: &[usize],
    heir: Option<u64>,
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
        match new_number(old).or(heir) {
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
