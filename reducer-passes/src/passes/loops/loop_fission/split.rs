//! Puts a copy of a loop's control before the loop, and moves some groups into it.

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::Groups;
use crate::analysis::{Block, BlockIndex, Effect, LoopIndex, Snapshot, Source};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Id, Instruction, opcodes};

/// The label of the block between the two loops.
const BETWEEN: Term = Term::Fresh(0);

/// Moves the groups before `cut`; `None` if the loop may not be split.
pub fn split(
    snapshot: &Snapshot,
    index: LoopIndex,
    groups: &Groups<'_>,
    cut: usize,
) -> Option<Opportunity> {
    let found = &snapshot.loops().all[index];
    let after = snapshot.schedule().only_exit(index)?.to?;
    let is_simple = found.merge.is_none_or(|merge| merge == after)
        && found.latch.is_some_and(|latch| snapshot.dominators().is_reachable(latch))
        && snapshot.cfg().predecessors(found.header).len() == 2;
    let is_ordered = |&i: &Instruction<'_>| snapshot.effect(i) == Effect::Ordered;
    if !is_simple || groups.has_aliasing || groups.code.iter().any(is_ordered) {
        return None;
    }
    let results = groups.control.iter().filter_map(|instruction| instruction.result());
    let mut split = Split {
        snapshot,
        index,
        header: &snapshot.blocks()[found.header],
        entrance: &snapshot.blocks()[snapshot.only_entrance(index)?],
        copies: results.zip(1..).map(|(id, number)| (id, Term::Fresh(number))).collect(),
        edits: groups.code.iter().map(|instruction| Edit::Reserve(instruction.position)).collect(),
    };
    split.copies.insert(snapshot.blocks()[after].label, BETWEEN);
    split.add_first_loop(groups, cut);
    split.insert(Template::new(Op::Label, [BETWEEN]));
    split.restore_counters(&groups.control)?;
    split.insert(Template::branch(Term::Id(split.header.label)));
    split.redirect_entrance(found.header);
    Some(Opportunity::new(split.header.tail(), split.edits))
}

struct Split<'a> {
    snapshot: &'a Snapshot,
    index: LoopIndex,
    header: &'a Block,
    entrance: &'a Block,
    /// The first loop's ids for what controls it. What moves there keeps its id.
    copies: FxHashMap<Id, Term>,
    edits: Vec<Edit>,
}

impl Split<'_> {
    fn insert(&mut self, new: Template) {
        self.edits.push(Edit::Insert { before: self.header.span.start, new });
    }

    fn renamed(&self, instruction: Instruction<'_>) -> Template {
        Template::renamed(instruction, |id| self.copies.get(&id).cloned())
    }

    fn add_first_loop(&mut self, groups: &Groups<'_>, cut: usize) {
        let moved = groups.groups[..cut].iter().flatten();
        self.edits.extend(moved.clone().map(|instruction| Edit::Remove(instruction.position)));
        let mut code: Vec<_> = moved.chain(&groups.control).copied().collect();
        code.sort_unstable_by_key(|instruction| instruction.position);
        for instruction in code {
            self.insert(self.renamed(instruction));
        }
        // With another precision, the copy might run another number of times.
        for id in groups.control.iter().filter_map(|instruction| instruction.result()) {
            let mentions = self.snapshot.mentions(id).map(|(mention, _)| mention);
            for decoration in mentions.filter(|mention| opcodes::is_id_decoration(mention.op)) {
                self.edits.push(Edit::Insert {
                    before: decoration.position,
                    new: self.renamed(decoration),
                });
            }
        }
    }

    /// Gives the second loop the variables that the first began with. Control that depends on any
    /// other write of the loop cannot run twice.
    fn restore_counters(&mut self, control: &[Instruction<'_>]) -> Option<()> {
        let (snapshot, mut seen) = (self.snapshot, FxHashSet::default());
        let accesses = control.iter().flat_map(|&instruction| snapshot.accesses(instruction));
        for (variable, _) in accesses.filter(|(_, action)| action.writes()) {
            snapshot.variables().get(variable)?;
            if seen.insert(variable) && snapshot.is_read_on_entry(variable, self.index) {
                let saved = Term::Fresh((self.copies.len() + seen.len()) as u32);
                let value = self.value_on_entry(variable, saved)?;
                self.insert(Template::new(Op::Store, [Term::Id(variable), value]));
            }
        }
        Some(())
    }

    fn value_on_entry(&mut self, variable: Id, saved: Term) -> Option<Term> {
        let (snapshot, before) = (self.snapshot, self.entrance.tail());
        if let Source::Stored { value, .. } = snapshot.source(variable, before)? {
            return Some(Term::Id(value));
        }
        // The variable may be uninitialised on paths where the loop did not read it.
        (!snapshot.policy().keep_defined).then_some(())?;
        let of_type = Term::Id(snapshot.pointee(snapshot.type_of(variable)?)?);
        let new = Template::new(Op::Load, [of_type, saved.clone(), Term::Id(variable)]);
        self.edits.push(Edit::Insert { before, new });
        Some(saved)
    }

    /// What led to the loop leads to the first loop, and the second is entered from between them.
    fn redirect_entrance(&mut self, header: BlockIndex) {
        let snapshot = self.snapshot;
        for (user, word) in snapshot.users(self.header.label) {
            if user.op != Op::Phi && !snapshot.is_in_loop(self.index, user.position) {
                let to = self.copies[&self.header.label].clone();
                self.edits.push(Edit::SetWord { at: user.position, word, to });
            }
        }
        for phi in snapshot.phis(header) {
            let labels = phi.operands().filter(|&(_, id)| id == self.entrance.label);
            self.edits.extend(labels.map(|(word, _)| Edit::SetWord {
                at: phi.position,
                word,
                to: BETWEEN,
            }));
        }
    }
}
