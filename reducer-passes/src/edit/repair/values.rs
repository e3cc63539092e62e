//! Mends uses of what is gone or no longer dominates: with a stand-in, or by deleting the user.

use std::collections::VecDeque;

use rspirv::spirv::Op;

use super::phis::Predecessors;
use crate::analysis::{Snapshot, operands, steering};
use crate::edit::patch::Patch;
use crate::edit::{Edit, Template, Term};
use crate::ir::{Id, Instruction, Position, Role, opcodes};

pub(super) fn mend(
    before: &Snapshot,
    after: &Snapshot,
    dead_blocks: &[bool],
    patch: &mut Patch<'_>,
) {
    let mut gone = vec![false; after.instruction_count()];
    for (block, _) in after.blocks().iter().zip(dead_blocks).filter(|(_, dead)| **dead) {
        gone[block.span.clone()].fill(true);
    }
    let mut mender =
        Mender { before, after, gone, predecessors: Predecessors::new(before, after, dead_blocks) };
    let mut mended = Vec::new();
    let mut pending: VecDeque<Position> = (0..after.instruction_count()).collect();
    let mut is_pending = vec![true; pending.len()];
    while let Some(position) = pending.pop_front() {
        is_pending[position] = false;
        if mender.gone[position] {
            continue;
        }
        match mender.edits_for(after.at(position)) {
            Some(edits) if edits.is_empty() => {}
            Some(_) => mended.push(position),
            None => {
                mender.gone[position] = true;
                let id = after.at(position).result().unwrap_or(0);
                let affected =
                    after.users(id).chain(after.mentions(id)).map(|(user, _)| user.position);
                pending.extend(
                    affected.filter(|&user| !std::mem::replace(&mut is_pending[user], true)),
                );
            }
        }
    }
    mended.sort_unstable();
    mended.dedup();
    for position in mended.into_iter().filter(|&position| !mender.gone[position]) {
        mender.edits_for(after.at(position)).into_iter().flatten().for_each(|edit| patch.add(edit));
    }
    (0..mender.gone.len())
        .filter(|&position| mender.gone[position])
        .for_each(|position| patch.remove(position));
}

struct Mender<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    gone: Vec<bool>,
    predecessors: Predecessors<'a>,
}

impl Mender<'_> {
    /// What mends the instruction; `None` if it has to go.
    fn edits_for(&self, user: Instruction<'_>) -> Option<Vec<Edit>> {
        let was_broken = self.before.context().broken_in_input.contains(&user.tag);
        if let (Op::Phi, false, Some(block)) =
            (user.op, was_broken, self.after.layout().block_of(user.position))
        {
            return self.edits_for_phi(user, block);
        }
        let mut edits = Vec::new();
        for (word, id) in user.references() {
            let is_certain = !was_broken && user.roles[word] != Role::Unknown;
            let is_broken = match self.after.position_of(id) {
                Some(definition) => {
                    self.gone[definition]
                        || is_certain && !self.after.may_use(user, word, definition)
                }
                None => is_certain || self.before.position_of(id).is_some(),
            };
            if is_broken {
                edits.push(self.edit_for_word(user, word)?);
            }
        }
        Some(edits)
    }

    fn edit_for_word(&self, user: Instruction<'_>, word: usize) -> Option<Edit> {
        let at = user.position;
        match user.op {
            Op::EntryPoint | Op::GroupDecorate if user.only_mentions(word) => {
                Some(Edit::DropWords { at, words: word..word + 1 })
            }
            Op::GroupMemberDecorate if user.only_mentions(word) => {
                Some(Edit::DropWords { at, words: word..word + 2 })
            }
            Op::Variable if word == 4 => Some(Edit::DropWords { at, words: 4..5 }),
            _ => match self.stand_in(user, word) {
                Some(to) => Some(Edit::SetWord { at, word, to }),
                None => opcodes::is_terminator(user.op)
                    .then(|| Edit::Rewrite { at, to: Template::new(Op::Unreachable, []) }),
            },
        }
    }

    fn stand_in(&self, user: Instruction<'_>, word: usize) -> Option<Term> {
        let after = self.after;
        let block = after.layout().block_of(user.position)?;
        let definition = after
            .definition(user.word(word))
            .or_else(|| self.before.definition(user.word(word)))?;
        if user.roles[word] != Role::Id
            || definition.op == Op::Function
            || after.is_descriptive(user)
        {
            return None;
        }
        let of_type = definition.result_type().filter(|&id| self.stays(id))?;
        if user.op == Op::BranchConditional {
            // Leaving a loop cannot hang, and a `then` arm that runs keeps its code alive.
            Some(Term::boolean(steering::leaving_condition(after, block).unwrap_or(true)))
        } else if operands::is_divisor(user, word) {
            Term::one(after, of_type)
        } else {
            Term::zero(after, of_type)
        }
    }

    fn edits_for_phi(&self, phi: Instruction<'_>, block: usize) -> Option<Vec<Edit>> {
        let (after, of_type) = (self.after, Some(phi.word(1)).filter(|&id| self.stays(id))?);
        let mut template = Template::redefining(phi, Op::Phi, []);
        for (value, from) in self.predecessors.inputs(phi, block) {
            let reaches = |definition| {
                !after.dominators().is_reachable(from)
                    || after.strictly_dominates(definition, after.blocks()[from].terminator)
            };
            let value =
                value.filter(|&id| self.stays(id) && after.position_of(id).is_some_and(reaches));
            let value = value.map(Term::Id).or_else(|| Term::zero(after, of_type))?;
            template.operands.extend([value, Term::Id(after.blocks()[from].label)]);
        }
        if template == Template::copy(phi) {
            return Some(Vec::new());
        }
        (template.operands.len() > 2)
            .then(|| vec![Edit::Rewrite { at: phi.position, to: template }])
    }

    fn stays(&self, id: Id) -> bool {
        self.after.position_of(id).is_some_and(|position| !self.gone[position])
    }
}
