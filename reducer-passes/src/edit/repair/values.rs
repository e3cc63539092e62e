//! Gives a placeholder to uses of what is gone or no longer dominates, or else deletes the user.

use std::collections::VecDeque;

use rspirv::spirv::Op;

use super::phis::{MatchedInput, PhiMatcher};
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::{IndexSet, Span};
use crate::edit::change::Edit;
use crate::edit::patch::Patch;
use crate::edit::term::{Template, Term};
use crate::ir::views::{OpGroupMemberDecorate, OpPhi, OpVariable};
use crate::ir::{Id, Instruction, Position, Role, WordIndex, opcodes};
use crate::semantics::undefined;

pub(super) fn repair(
    before: &Snapshot,
    after: &Snapshot,
    dead_blocks: &IndexSet<BlockIndex>,
    patch: &mut Patch<'_>,
) {
    let mut repairer = UseRepairer {
        before,
        after,
        deleted: IndexSet::new(after.instruction_count()),
        phis: PhiMatcher::new(before, after, dead_blocks),
    };
    for block in dead_blocks.iter() {
        repairer.deleted.extend(after.block(block).span);
    }

    // How an instruction is repaired depends on what is deleted, so that is settled first.
    for position in repairer.delete_the_irreparable() {
        patch.extend(repairer.edits_for(after.at(position)).unwrap_or_default());
    }
    for position in repairer.deleted.iter() {
        patch.remove(position);
    }
}

struct UseRepairer<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    deleted: IndexSet<Position>,
    phis: PhiMatcher<'a>,
}

impl UseRepairer<'_> {
    /// Returns the broken instructions that stay, in the order of the module.
    fn delete_the_irreparable(&mut self) -> Vec<Position> {
        let after = self.after;
        let mut broken = Vec::new();
        let mut checked = IndexSet::new(after.instruction_count());
        let mut pending: VecDeque<Position> = after.positions().iter().collect();

        while let Some(position) = pending.pop_front() {
            checked.insert(position);
            if self.deleted.contains(position) {
                continue;
            }

            let instruction = after.at(position);
            match self.edits_for(instruction) {
                Some(edits) if edits.is_empty() => {}
                Some(_) => broken.push(position),
                None => {
                    self.deleted.insert(position);
                    let affected =
                        after.users(instruction.id()).chain(after.mentions(instruction.id()));
                    pending.extend(
                        affected.map(|user| user.position).filter(|&user| checked.remove(user)),
                    );
                }
            }
        }

        broken.retain(|&position| !self.deleted.contains(position));
        broken.sort_unstable();
        broken.dedup();
        broken
    }

    /// What repairs the instruction; `None` if it has to go.
    fn edits_for(&self, user: Instruction<'_>) -> Option<Vec<Edit>> {
        let was_sound = !self.after.input().broken.contains(&user.tag);

        if let Some(phi) = OpPhi::of(user)
            && let Some(block) = self.after.block_of(user.position)
            && was_sound
        {
            return self.edits_for_phi(phi, block);
        }

        let mut edits = Vec::new();
        for (word, id) in user.references() {
            let must_be_valid = was_sound && user.role(word) != Role::Unknown;
            let is_broken = match self.after.position_of(id) {
                Some(definition) if self.deleted.contains(definition) => true,
                Some(definition) => must_be_valid && !self.after.may_use(user, word, definition),
                None => must_be_valid || self.before.position_of(id).is_some(),
            };

            if is_broken {
                edits.push(self.edit_for_word(user, word)?);
            }
        }
        Some(edits)
    }

    fn edit_for_word(&self, user: Instruction<'_>, word: WordIndex) -> Option<Edit> {
        let at = user.position;

        match user.op {
            Op::EntryPoint | Op::GroupDecorate if user.only_mentions(word) => {
                Some(Edit::drop_word(at, word))
            }
            Op::GroupMemberDecorate if user.only_mentions(word) => {
                let words = Span::with_len(word, OpGroupMemberDecorate::WORDS_PER_TARGET);
                Some(Edit::DropWords { at, words })
            }
            Op::Variable if word == OpVariable::INITIALIZER => Some(Edit::drop_word(at, word)),
            op => match self.placeholder(user, word) {
                Some(placeholder) => Some(Edit::set(at, word, placeholder)),
                None if opcodes::is_terminator(op) => {
                    Some(Edit::rewrite(at, Template::new(Op::Unreachable, [])))
                }
                None => None,
            },
        }
    }

    fn placeholder(&self, user: Instruction<'_>, word: WordIndex) -> Option<Term> {
        let after = self.after;
        let block = after.block_of(user.position)?;

        let id = user.id_at(word);
        let definition = after.definition(id).or_else(|| self.before.definition(id))?;
        if user.role(word) != Role::Id
            || definition.op == Op::Function
            || after.is_non_semantic(user)
        {
            return None;
        }

        let of_type = definition.result_type().filter(|&of_type| self.stays(of_type))?;
        if user.op == Op::BranchConditional {
            // Leaving a loop cannot hang, and a `then` arm that runs keeps its code alive.
            Some(Term::boolean(after.leaving_condition(block).unwrap_or(true)))
        } else if undefined::is_divisor(user, word) {
            Term::one(after, of_type)
        } else {
            Term::zero(after, of_type)
        }
    }

    fn edits_for_phi(&self, phi: OpPhi<'_>, block: BlockIndex) -> Option<Vec<Edit>> {
        let after = self.after;
        if !self.stays(phi.type_id()) {
            return None;
        }

        let mut pairs = Vec::new();
        for MatchedInput { value, from } in self.phis.inputs(phi, block) {
            pairs.push(match value {
                Some(value) if self.is_usable_from(value, from) => Term::Id(value),
                _ => Term::zero(after, phi.type_id())?,
            });
            pairs.push(Term::Id(after.label(from)));
        }

        if pairs.iter().cloned().eq(phi.pairs().iter().map(Term::Id)) {
            return Some(Vec::new());
        }
        if pairs.is_empty() {
            return None;
        }
        Some(vec![Edit::rewrite(phi.position, Template::redefining(*phi, Op::Phi, pairs))])
    }

    fn is_usable_from(&self, value: Id, from: BlockIndex) -> bool {
        let definition = self.after.position_of(value);
        self.stays(value)
            && definition.is_some_and(|definition| self.after.is_available_at_end(definition, from))
    }

    fn stays(&self, id: Id) -> bool {
        self.after
            .position_of(id)
            .is_some_and(|position| !self.deleted.contains(position))
    }
}
